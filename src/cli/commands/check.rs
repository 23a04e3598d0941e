//! `check`: runs skills now and records the runs. It sends no alert and repairs nothing.

use std::path::PathBuf;

use futures::StreamExt;

use crate::cli::args::{ApproveArgs, BrowserArgs, SelectionArgs};
use crate::cli::context::Context;
use crate::cli::exit::CommandResult;
use crate::cli::output::progress::Progress;
use crate::cli::output::terminal::{self, DIM, Format, Line};
use crate::cli::output::{junit, runs};
use crate::diagnostic::Diagnostic;
use crate::outcome::{Verdict, exit_code};
use crate::records::RunRecord;
use crate::services::checks::Commits;
use crate::services::{ServiceError, Services, run_concurrently};
use crate::skills::Skill;
use crate::workspace::Workspace;
use crate::{clock, git};

const EXAMPLES: &str = "Examples:
  skillkeeper check
  skillkeeper check shop/find-price --headed
  skillkeeper check 'shop/*' --junit report.xml
  skillkeeper check --env staging --tag checkout
  skillkeeper check --site https://pr-41.preview.example.com";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    selection: SelectionArgs,

    /// Check only the skills whose files, or the routes they use, differ from this git commit
    #[arg(long, value_name = "COMMIT")]
    changed_since: Option<String>,

    /// Stop before any irreversible step, even where the contract allows one
    #[arg(long)]
    preview: bool,

    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    #[command(flatten)]
    approve: ApproveArgs,

    #[command(flatten)]
    browser: BrowserArgs,
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let workspace = context.workspace().await?;
    let ids = select_skills(&workspace, &args).await?;
    let services = context.services_for(args.selection.deploy(workspace, &ids)?, args.browser)?;
    start_browser_if_needed(&services, &ids);
    let commits = if args.preview {
        Commits::Forbidden
    } else {
        Commits::Allowed
    };

    let progress = Progress::start();
    let services = services.with_approvals(args.approve.approvals(&progress));
    let records = check_all(&services, &ids, commits, &progress, context.format).await?;
    progress.clear();

    if records.len() > 1 && !context.format.is_json() {
        print_totals(&records);
    }
    if let Some(path) = &args.junit {
        junit::write_report(path, &records)?;
    }

    let causes = records.iter().filter_map(|record| record.run.cause);
    Ok(exit_code(causes))
}

/// Returns the ids of the skills that the arguments ask for.
async fn select_skills(workspace: &Workspace, args: &Args) -> Result<Vec<String>, Diagnostic> {
    let mut ids = args.selection.ids(workspace)?;

    if let Some(commit) = &args.changed_since {
        let changed_paths = git::changed_since(&workspace.root, commit)
            .await
            .map_err(|error| {
                Diagnostic::new(format!("cannot compare with {commit}: {error}"))
                    .help("name a commit that has been fetched")
            })?;
        ids.retain(|id| workspace.is_affected_by(id, &changed_paths));

        let count = format!("skills that changed since {commit}: {}", ids.len());
        Line::new(DIM, count).eprint();
    }

    if args.preview && args.selection.skills.is_empty() {
        ids = keep_previewable(workspace, ids);
    }
    Ok(ids)
}

/// Lets the browser start while the store is being opened.
fn start_browser_if_needed(services: &Services, ids: &[String]) {
    let mut skills = ids.iter().filter_map(|id| services.workspace().skill(id));
    if skills.any(Skill::needs_browser) {
        let run_context = services.run_context();
        run_context
            .browsers
            .start_in_background(&run_context.browser);
    }
}

/// Leaves out, with a warning, each command skill that might not stop before an irreversible step.
fn keep_previewable(workspace: &Workspace, ids: Vec<String>) -> Vec<String> {
    let mut previewable = Vec::new();
    for id in ids {
        if let Some(skill) = workspace.skill(&id)
            && let Err(reason) = skill.ensure_previewable()
        {
            terminal::eprint_warning(&reason);
        } else {
            previewable.push(id);
        }
    }
    previewable
}

/// Checks the skills concurrently, and prints each result as it arrives.
async fn check_all(
    services: &Services,
    ids: &[String],
    commits: Commits,
    progress: &Progress,
    format: Format,
) -> Result<Vec<RunRecord>, ServiceError> {
    let checks = services.checks();
    let asked_at = clock::now();
    let mut results = run_concurrently(services.workspace(), ids, |id| {
        checks.check_in_batch(id, commits, asked_at)
    });

    let mut records = Vec::new();
    progress.set_message(format!("0 of {} checked", ids.len()));
    while let Some(result) = results.next().await {
        let record = result?;
        progress.suspend(|| runs::print_check(&record, format));
        records.push(record);
        progress.set_message(format!("{} of {} checked", records.len(), ids.len()));
    }
    Ok(records)
}

/// Prints a line such as `3 skills: 2 pass, 1 fail`.
fn print_totals(records: &[RunRecord]) {
    let mut totals = Vec::new();
    for verdict in [Verdict::Pass, Verdict::Flaky, Verdict::Fail, Verdict::Error] {
        let count = records
            .iter()
            .filter(|record| record.run.verdict == verdict)
            .count();
        if count > 0 {
            totals.push(format!("{count} {}", verdict.name()));
        }
    }

    let line = format!("{} skills: {}", records.len(), totals.join(", "));
    Line::new(DIM, line).eprint();
}
