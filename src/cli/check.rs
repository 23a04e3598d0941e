//! `check`

use std::path::PathBuf;

use futures::StreamExt;

use super::approve::ApproveFlag;
use super::context::{BrowserFlags, Context, Exit};
use super::terminal::{self, FAINT, Line};
use super::{junit, present};
use crate::diagnostic::Diagnostic;
use crate::outcome::{Verdict, exit_code};
use crate::pipeline::Pipeline;
use crate::{clock, git};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillkeeper check\n  skillkeeper check shop/find-price --headed\n  skillkeeper check 'shop/*' --junit report.xml"
)]
pub struct Args {
    /// Ids, folders or globs; by default every skill but the drafts
    #[arg(value_name = "SKILL")]
    skills: Vec<String>,
    /// Only those whose files, or the routes that they use, differ from this git commit's
    #[arg(long, value_name = "COMMIT")]
    changed_since: Option<String>,
    /// Stop before any irreversible step, even where the contract allows one
    #[arg(long)]
    preview: bool,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    approve: ApproveFlag,
    #[command(flatten)]
    browser: BrowserFlags,
}

pub async fn run(context: &Context, args: Args) -> Exit {
    let pipeline = context.pipeline(args.browser).await?;
    let mut ids = pipeline.workspace.select(&args.skills)?;
    if let Some(commit) = &args.changed_since {
        let paths = git::changed_since(&pipeline.workspace.root, commit)
            .await
            .map_err(|why| {
                Diagnostic::new(format!("cannot compare with {commit}: {why}"))
                    .help("name a commit that has been fetched")
            })?;
        ids.retain(|id| pipeline.workspace.is_touched(id, &paths));
        Line::new(
            FAINT,
            format_args!("skills that changed since {commit}: {}", ids.len()),
        )
        .aside();
    }
    if args.preview && args.skills.is_empty() {
        ids.retain(|id| can_be_previewed(&pipeline, id));
    }
    let spinner = terminal::spinner();
    let pipeline = pipeline.with_approvals(args.approve.approvals(&spinner));
    let asked_at = clock::now();
    let mut checks = pipeline.side_by_side(&ids, |id| {
        pipeline.check_in_batch(id, !args.preview, asked_at)
    });
    let mut done = Vec::new();
    spinner.set_message(format!("0 of {} checked", ids.len()));
    while let Some(checked) = checks.next().await {
        let checked = checked?;
        spinner.suspend(|| present::check(&checked, context.json));
        done.push(checked);
        spinner.set_message(format!("{} of {} checked", done.len(), ids.len()));
    }
    spinner.finish_and_clear();
    if done.len() > 1 && !context.json {
        let counts =
            [Verdict::Pass, Verdict::Flaky, Verdict::Fail, Verdict::Error].map(|verdict| {
                (
                    done.iter()
                        .filter(|checked| checked.run.verdict == verdict)
                        .count(),
                    verdict.name(),
                )
            });
        let counts: Vec<String> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, name)| format!("{count} {name}"))
            .collect();
        Line::new(
            FAINT,
            format_args!("{} skills: {}", done.len(), counts.join(", ")),
        )
        .aside();
    }
    if let Some(path) = &args.junit {
        junit::write(path, &done)?;
    }
    Ok(exit_code(
        done.iter().filter_map(|checked| checked.run.cause),
    ))
}

/// A preview of the whole workspace leaves out a command that may not stop, and says so.
fn can_be_previewed(pipeline: &Pipeline, id: &str) -> bool {
    let Some(Err(refusal)) = pipeline
        .workspace
        .skill(id)
        .map(|skill| skill.ensure_previewable())
    else {
        return true;
    };
    terminal::complain(&refusal, "warning");
    false
}
