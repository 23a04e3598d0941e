//! `inspect`: shows a page with a target for each of its elements, and tries steps on it.

use std::io::IsTerminal;
use std::sync::Arc;

use serde_json::json;

use crate::cli::args::BrowserArgs;
use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::inspection::{Prompt, print_elements, print_matches, to_diagnostic};
use crate::cli::output::terminal;
use crate::diagnostic::Diagnostic;
use crate::locator::syntax::Target;
use crate::outcome::Cause;
use crate::recorder::Inspector;
use crate::skills::{Mode, Skill, SkillBuilder, SkillSources};
use crate::workspace::Workspace;

const EXAMPLES: &str = "Examples:
  skillkeeper inspect --site https://shop.example.com
  skillkeeper inspect shop/find-price --step 3 --target 'button \"Search\"'";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(required_unless_present = "site", conflicts_with = "site")]
    skill: Option<String>,

    /// Stop before this step of the route; by default at its end
    #[arg(long, value_name = "N", conflicts_with = "site", value_parser = clap::value_parser!(u16).range(1..))]
    step: Option<u16>,

    /// Open this address, with no skill
    #[arg(long, value_name = "URL")]
    site: Option<String>,

    /// Print what this target matches, in place of the outline
    #[arg(long)]
    target: Option<String>,

    #[command(flatten)]
    browser: BrowserArgs,
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let target: Option<Target> = args.target.as_deref().map(str::parse).transpose()?;
    let workspace = context.workspace().await?;
    let mut run_context = context.run_context(&workspace)?;
    run_context.browser.headed = args.browser.headed;

    let new_skill = args.site.as_deref().map(draft_for_site).transpose()?;
    let skill = match &new_skill {
        Some(builder) => link_draft(builder, &workspace)?,
        None => route_skill(&workspace, args.skill.as_deref().unwrap_or_default())?,
    };
    let stop = args.step.map(usize::from);
    check_step_exists(&skill, stop)?;

    let mut inspector = Inspector::start(&run_context, &skill)
        .await
        .map_err(to_diagnostic)?;
    let mut code = SUCCESS;
    while inspector
        .next_step_number()
        .is_some_and(|next| Some(next) != stop)
    {
        // The page on which a step fails is the one worth looking at.
        if let Err(error) = inspector.take_next_step().await {
            terminal::eprint_diagnostic(&error, "stopped");
            code = Cause::WrongResult.exit_code();
            break;
        }
    }

    let mut shown = show(context, &mut inspector, target.as_ref()).await;
    if shown.is_ok()
        && target.is_none()
        && !context.format.is_json()
        && std::io::stdin().is_terminal()
    {
        let prompt = Prompt {
            inspector: &mut inspector,
            workspace: &workspace,
            skill: &skill,
            new_skill,
        };
        shown = prompt.run().await;
    }
    inspector.finish().await;
    shown?;
    Ok(code)
}

async fn show(
    context: &Context,
    inspector: &mut Inspector<'_>,
    target: Option<&Target>,
) -> Result<(), Diagnostic> {
    let is_json = context.format.is_json();
    let mut result = json!({"url": inspector.url(), "step": inspector.next_step_number()});

    if let Some(target) = target {
        let matches = inspector.matches(target).await.map_err(to_diagnostic)?;
        result["matches"] = json!(matches);
        if !is_json {
            print_matches(&matches);
        }
    } else {
        let elements = inspector.elements().await.map_err(to_diagnostic)?;
        result["elements"] = json!(elements);
        if !is_json {
            print_elements(&inspector.url(), &elements);
        }
    }

    if is_json {
        terminal::print_json(&result);
    }
    Ok(())
}

/// Returns a new skill whose one step opens `site`.
fn draft_for_site(site: &str) -> Result<SkillBuilder, Diagnostic> {
    let not_an_address =
        || Diagnostic::new(format!("`{site}` is not a web address")).help("write https://…");
    let url = site.parse().map_err(|_| not_an_address())?;

    let mut builder = SkillBuilder::default();
    builder.add_open_step(&url).map_err(|_| not_an_address())?;
    Ok(builder)
}

fn link_draft(builder: &SkillBuilder, workspace: &Workspace) -> Result<Arc<Skill>, Diagnostic> {
    let files = builder
        .contract
        .apply_to(SkillSources::parse("inspect", None, None)?)?;
    Ok(Arc::new(
        Skill::link(&files, &workspace.skill_index)?.with_steps(&builder.steps),
    ))
}

fn route_skill(workspace: &Workspace, name: &str) -> Result<Arc<Skill>, Diagnostic> {
    if name.contains("://") {
        let error = Diagnostic::new("this is an address, and not the name of a skill");
        return Err(error.help("put --site before it"));
    }

    let skill = workspace.skills[workspace.id(name)?].clone()?;
    if skill.mode() != Mode::Route {
        let error = Diagnostic::new(format!("{} has no route to follow", skill.id()));
        return Err(error.help("give its address with --site"));
    }
    Ok(skill)
}

fn check_step_exists(skill: &Skill, step: Option<usize>) -> Result<(), Diagnostic> {
    let last = skill.steps.last().map_or(0, |planned| planned.number);
    if step.is_some_and(|step| step > last + 1) {
        let error = Diagnostic::new(format!("the route of {} ends with step {last}", skill.id()));
        return Err(error.help("leave out --step to see the page at its end"));
    }
    Ok(())
}
