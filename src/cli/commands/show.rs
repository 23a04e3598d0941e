//! `show`: prints one run with its evidence.

use std::fmt::Display;
use std::path::Path;

use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::output::runs::output_lines;
use crate::cli::output::terminal::{self, BOLD, DIM, Line};
use crate::cli::output::values::{format_duration, format_time, verdict_style};
use crate::diagnostic::{Diagnostic, one_line};
use crate::outcome::{LocationResult, Run, Trace, TracedStep, Verdict};
use crate::records::{EvidenceFiles, Records, RunRecord};
use crate::responses::RunDetail;
use crate::services::ServiceError;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// A run's id, as `history` lists it
    run: String,
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let workspace = context.workspace_without_skills()?;
    let Some(mut record) = find_run(&workspace, &args.run).await? else {
        let error = Diagnostic::new(format!("there is no run `{}`", args.run))
            .help("`skillkeeper history` lists the runs");
        return Err(error.into());
    };

    let bucket = workspace.bucket()?;
    EvidenceFiles::new(&workspace.state, bucket.as_ref())
        .add_links(&mut record.run, &record.trace.files)
        .await;

    if context.format.is_json() {
        terminal::print_json(&RunDetail::from(record));
    } else {
        print_run(&record.run, &record.trace);
    }
    Ok(SUCCESS)
}

/// Finds a run in any environment, since an alert names it by its id alone.
async fn find_run(workspace: &Workspace, id: &str) -> Result<Option<RunRecord>, ServiceError> {
    let store = workspace.store()?;
    let others = workspace.environment_names().into_iter().skip(1).map(Some);

    for environment in [None].into_iter().chain(others) {
        let store = store.in_environment(environment);
        if let Some(record) = Records::new(&store).runs().find(id).await? {
            return Ok(Some(record));
        }
    }
    Ok(None)
}

fn print_run(run: &Run, trace: &Trace) {
    print_heading(run);
    if let Some(report) = &trace.report {
        Line::from_diagnostic(report, run.verdict.name()).print();
    } else if let Some(message) = &run.message {
        terminal::print(message);
    }

    let console_errors = trace.console_errors.iter().map(|error| one_line(error));
    print_section("Locations", run.locations.iter().map(format_location));
    print_section("Steps", trace.steps.iter().map(format_step));
    print_section("Last page", &trace.page);
    print_section("Outputs", output_lines(run));
    print_section("Console errors", console_errors);
    print_section("Failed requests", &trace.failed_requests);
    print_section("Files", local_evidence_paths(run, trace));
    if let Some(evidence) = &run.evidence {
        print_section("Links that expire", evidence.links.values());
    }
}

fn print_heading(run: &Run) {
    let mut details = format!(
        " on {}, in {}",
        format_time(run.started_at),
        format_duration(run.duration_ms)
    );
    if let Some(environment) = &run.environment {
        details.push_str(&format!(", on {environment}"));
    }
    if let Some(case) = run.case
        && case > 0
    {
        details.push_str(&format!(", in case {case}"));
    }

    let verdict = format!(" {}", run.verdict.name());
    Line::new(BOLD, &run.skill)
        .append(verdict_style(run.verdict), verdict)
        .append(DIM, details)
        .print();
}

/// Prints the lines under a heading, or nothing if there are none.
fn print_section(heading: &str, lines: impl IntoIterator<Item = impl Display>) {
    let mut lines = lines.into_iter().peekable();
    if lines.peek().is_some() {
        Line::new(BOLD, format_args!("\n{heading}")).print();
    }
    for line in lines {
        terminal::print(format_args!("  {line}"));
    }
}

fn format_location(result: &LocationResult) -> String {
    let verdict = result.verdict.map_or("no result", Verdict::name);
    let run_id = result.run.as_deref().unwrap_or_default();
    format!("{}: {verdict}  {run_id}", result.location)
}

fn format_step(step: &TracedStep) -> String {
    let duration = format_duration(step.duration_ms);
    let line = format!(
        "{:>2}  {duration:>6}  {}",
        step.number,
        one_line(&step.text)
    );
    match &step.remark {
        Some(remark) => format!("{line}  ({remark})"),
        None => line,
    }
}

/// Returns the paths of the run's evidence files that are still on this machine.
fn local_evidence_paths(run: &Run, trace: &Trace) -> Vec<String> {
    let folder = run.evidence.as_ref().map_or("", |evidence| &evidence.path);
    trace
        .files
        .iter()
        .map(|name| format!("{folder}/{name}"))
        .filter(|path| Path::new(path).exists())
        .collect()
}
