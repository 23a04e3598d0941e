//! `learn`: has a model find a skill's first route. With `--goal`, it drafts the contract too.

use indexmap::IndexMap;

use crate::cli::args::{ContractDraftArgs, RepairArgs, parse_input};
use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::output::terminal::{DIM, Line};
use crate::cli::repair_session::RepairSession;
use crate::diagnostic::Diagnostic;
use crate::outcome::{Aim, Cause};
use crate::workspace::Workspace;

const EXAMPLES: &str = r#"Examples:
  skillkeeper learn shop/find-price --also product=Bucket --apply
  skillkeeper learn shop/stock --goal "Find how many of a product are in stock" \
      --site https://shop.example.com --input product=Anvil --apply"#;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    skill: String,

    /// What the job is. With this the skill is new, and its contract is drafted too
    #[arg(long, value_name = "TEXT", requires = "site")]
    goal: Option<String>,

    /// Prove the route with this input too. A name that comes again starts a further set
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_input)]
    also: Vec<(String, String)>,

    #[command(flatten)]
    contract_draft: ContractDraftArgs,

    #[command(flatten)]
    repair: RepairArgs,
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let session = RepairSession::start(context, Aim::Learn, args.repair).await?;
    let workspace = session.services.workspace();
    validate_args(workspace, &args)?;

    let id = if args.goal.is_some() {
        args.skill.as_str()
    } else {
        workspace
            .id(&args.skill)
            .map_err(|error| error.help("for a new skill, give --goal and --site"))?
    };

    let other_inputs = input_sets(args.also);
    let learning = session.services.learning();
    let report = match args.goal {
        Some(goal) => {
            let contract_draft = args.contract_draft.into_draft(goal);
            learning
                .create(id, &contract_draft, other_inputs, &session.progress)
                .await?
        }
        None => learning.learn(id, other_inputs, &session.progress).await?,
    };
    session.finish(id, &report, None).await?;

    if report.result.repair().is_none() {
        return Ok(report.cause.unwrap_or(Cause::WrongResult).exit_code());
    }
    if let Some(skill) = workspace.skill(id)
        && skill.contract().draft
    {
        let reminder =
            format!("It is a draft until you delete `draft: true` from skills/{id}/check.yaml.");
        Line::new(DIM, reminder).eprint();
    }
    Ok(SUCCESS)
}

fn input_sets(inputs: Vec<(String, String)>) -> Vec<IndexMap<String, String>> {
    let mut sets: Vec<IndexMap<String, String>> = Vec::new();
    for (name, value) in inputs {
        match sets.last_mut() {
            Some(set) if !set.contains_key(&name) => {
                set.insert(name, value);
            }
            _ => sets.push(IndexMap::from([(name, value)])),
        }
    }
    sets
}

/// Refuses the options that describe a new skill where they would be ignored.
fn validate_args(workspace: &Workspace, args: &Args) -> Result<(), Diagnostic> {
    let describes_new_skill = args.goal.is_some() || !args.contract_draft.is_empty();
    if !describes_new_skill {
        return Ok(());
    }

    let id = &args.skill;
    if let Some(skill) = workspace.skill(id)
        && skill.files.contract_source.is_some()
    {
        let title = format!("{id} has a contract, which these options do not change");
        let help =
            format!("write them in skills/{id}/check.yaml, and run `skillkeeper learn {id}`");
        return Err(Diagnostic::new(title).help(help));
    }
    if args.goal.is_none() {
        return Err(Diagnostic::new("these options describe a new skill").help("give --goal too"));
    }
    Ok(())
}
