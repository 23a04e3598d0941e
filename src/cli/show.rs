//! `show`

use std::path::Path;

use super::context::{Context, Exit};
use super::present::{line_of, style_of, took};
use super::terminal::{self, FAINT, Line, PLAIN, STRONG, local_time, say};
use crate::diagnostic::{Diagnostic, one_line};
use crate::outcome::{Finding, Trace, TracedStep, Verdict};
use crate::pipeline::{Checked, RunDetail, add_links, find_run};

#[derive(clap::Args)]
pub struct Args {
    /// A run's id, as `history` lists it
    run: String,
}

pub async fn run(context: &Context, args: Args) -> Exit {
    let unknown = || {
        Diagnostic::new(format!("there is no run `{}`", args.run))
            .help("`skillkeeper history` lists the runs")
    };
    let workspace = context.settings()?;
    let mut checked = find_run(&workspace.store()?, &args.run)
        .await?
        .ok_or_else(unknown)?;
    add_links(
        workspace.bucket()?.as_ref(),
        &mut checked.run,
        &checked.trace.files,
    )
    .await;
    if context.json {
        terminal::json(&RunDetail::from(checked));
        return Ok(0);
    }
    let Checked { run, trace } = checked;
    let Trace {
        report,
        steps,
        page,
        console_errors,
        failed_requests,
        files,
        ..
    } = &*trace;
    let case = run
        .case
        .filter(|&case| case > 0)
        .map(|case| format!(", in case {case}"))
        .unwrap_or_default();
    let line = Line::new(STRONG, &run.skill).then(
        style_of(run.verdict),
        format_args!(" {}", run.verdict.name()),
    );
    line.then(
        FAINT,
        format_args!(
            " on {}, in {}{case}",
            local_time(run.started_at),
            took(run.duration_ms)
        ),
    )
    .print();
    match report {
        Some(report) => Line::report(report, run.verdict.name()).print(),
        None => run.message.iter().for_each(say),
    }
    let step = |step: &TracedStep| {
        let remark = step
            .remark
            .as_ref()
            .map(|remark| format!("  ({remark})"))
            .unwrap_or_default();
        format!(
            "{:>2}  {:>6}  {}{remark}",
            step.number,
            took(step.duration_ms),
            one_line(&step.text)
        )
    };
    let folder = run.evidence.as_ref().map_or("", |evidence| &evidence.path);
    let found = |Finding {
                     location,
                     verdict,
                     run,
                     ..
                 }: &Finding| {
        format!(
            "{location}: {}  {}",
            verdict.map_or("no result", Verdict::name),
            run.as_deref().unwrap_or_default()
        )
    };
    section("Locations", run.locations.iter().map(found));
    section("Steps", steps.iter().map(step));
    section("Last page", page.iter().cloned());
    section(
        "Outputs",
        run.outputs
            .iter()
            .map(|(name, value)| format!("{name} = {}", line_of(value))),
    );
    section(
        "Console errors",
        console_errors.iter().map(|line| one_line(line)),
    );
    section("Failed requests", failed_requests.iter().cloned());
    section(
        "Files",
        files
            .iter()
            .map(|name| format!("{folder}/{name}"))
            .filter(|path| Path::new(path).exists()),
    );
    section(
        "Links that expire",
        run.evidence
            .iter()
            .flat_map(|evidence| evidence.links.values().cloned()),
    );
    Ok(0)
}

fn section(heading: &str, lines: impl Iterator<Item = String>) {
    for (at, line) in lines.enumerate() {
        if at == 0 {
            Line::new(STRONG, format_args!("\n{heading}")).print();
        }
        Line::new(PLAIN, format_args!("  {line}")).print();
    }
}
