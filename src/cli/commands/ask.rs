//! `ask`: has a model do a one-off job, and can save that job as a skill.

use serde::Serialize;

use crate::agent::TaskReport;
use crate::cli::args::{ApproveArgs, BrowserArgs, ContractDraftArgs};
use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::output::progress::Progress;
use crate::cli::output::terminal::{self, DIM, Line, PLAIN};
use crate::cli::output::values::format_value;
use crate::diagnostic::Diagnostic;
use crate::outcome::{Cause, RepairReport};
use crate::services::checks::Commits;
use crate::workspace::Workspace;

const EXAMPLES: &str = r#"Examples:
  skillkeeper ask "Which kettle is the cheapest?" --site https://shop.example.com
  skillkeeper ask "Find a product's price" --site https://shop.example.com -i product=Anvil --save shop/price"#;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A job, or a question
    goal: String,

    /// Keep it as a draft skill, with a proven route
    #[arg(long, value_name = "ID", requires = "site")]
    save: Option<String>,

    /// Take steps that pay, send or delete; without this the job stops before the first
    #[arg(long, requires = "site")]
    commit: bool,

    #[command(flatten)]
    approve: ApproveArgs,

    #[command(flatten)]
    browser: BrowserArgs,

    #[command(flatten)]
    contract_draft: ContractDraftArgs,
}

#[derive(Serialize)]
struct AskResponse<'a> {
    #[serde(flatten)]
    task: &'a TaskReport,

    model_calls: u64,

    /// The files of the new skill.
    saved: &'a [String],
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let services = context.services_for(context.workspace().await?, args.browser)?;
    let progress = Progress::start();
    let services = services.with_approvals(args.approve.approvals(&progress));

    let contract_draft = args.contract_draft.into_draft(args.goal);
    let commits = if args.commit {
        Commits::Allowed
    } else {
        Commits::Forbidden
    };
    let (task, learned) = services
        .one_off_tasks()
        .run(&contract_draft, commits, args.save.as_deref(), &progress)
        .await?;
    progress.clear();

    // The task's result is printed even if the skill cannot be saved.
    let saved = match &learned {
        Some(report) => save_skill(services.workspace(), report),
        None => Ok(Vec::new()),
    };

    // If a route was learned, its spend includes the task's.
    let study = learned.as_ref().and_then(|report| report.study.as_ref());
    let spend = study.map_or(&task.spend, |study| &study.spend);

    let response = AskResponse {
        task: &task,
        model_calls: spend.calls,
        saved: saved.as_deref().unwrap_or_default(),
    };
    if context.format.is_json() {
        terminal::print_json(&response);
    } else {
        print_response(&response);
    }
    let cost = format!("model: {spend}; each turn is in {}", task.evidence);
    Line::new(DIM, cost).eprint();

    if let Err(error) = &saved {
        terminal::eprint_error(error);
        return Ok(task.cause.unwrap_or(Cause::WrongResult).exit_code());
    }
    Ok(task.cause.map_or(SUCCESS, Cause::exit_code))
}

/// Writes the skill that was learned, and returns the paths of its files.
fn save_skill(workspace: &Workspace, report: &RepairReport) -> Result<Vec<String>, Diagnostic> {
    if let Some(new_skill) = report.result.repair() {
        new_skill.apply(&workspace.root)?;
        let paths = new_skill.changes.iter().map(|change| change.path.clone());
        return Ok(paths.collect());
    }

    match report.result.reason() {
        Some(reason) => Err(Diagnostic::new(format!(
            "it was not saved as a skill: {reason}"
        ))),
        None => Ok(Vec::new()),
    }
}

fn print_response(response: &AskResponse) {
    let task = response.task;
    if let Some(answer) = &task.answer {
        terminal::print(answer);
    }
    if let Some(message) = &task.message {
        let heading = task.cause.map_or("warning", |cause| cause.verdict().name());
        terminal::eprint_diagnostic(&Diagnostic::new(message.as_str()), heading);
    }

    for (name, value) in task.outputs.iter() {
        print_detail(&format!("{name} ="), &format_value(value));
    }
    for url in &task.sources {
        print_detail("source:", url);
    }
    for path in &task.files {
        print_detail("file:", path);
    }
    for path in response.saved {
        terminal::print(format_args!("wrote {path}"));
    }
}

fn print_detail(label: &str, text: &str) {
    Line::new(DIM, format_args!("  {label} "))
        .append(PLAIN, text)
        .print();
}
