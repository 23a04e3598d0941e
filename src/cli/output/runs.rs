//! Prints the results of runs.

use itertools::Itertools;

use super::terminal::{self, DIM, Format, Line, PLAIN, WARNING};
use super::values::{format_duration, format_value, verdict_style};
use crate::diagnostic::{one_line, shortened};
use crate::outcome::Run;
use crate::records::RunRecord;

/// The most characters of outputs that a summary shows.
const MAX_OUTPUTS_LENGTH: usize = 100;

/// Returns the cause of a failure, or the outputs of a pass, on one line.
pub fn summary(run: &Run) -> String {
    let Some(cause) = run.cause else {
        return shortened(&output_lines(run).join(", "), MAX_OUTPUTS_LENGTH);
    };
    match run.step {
        Some(step) => format!("{} (step {step})", cause.headline()),
        None => cause.headline().to_owned(),
    }
}

/// Returns each output as `name = value`.
pub fn output_lines(run: &Run) -> impl Iterator<Item = String> {
    run.outputs
        .iter()
        .map(|(name, value)| format!("{name} = {}", format_value(value)))
}

/// Prints the result of a check. With JSON, a failure's report still goes to standard error.
pub fn print_check(record: &RunRecord, format: Format) {
    let report = failure_report(record);

    if format.is_json() {
        if let Some(report) = report {
            report.eprint();
        }
        terminal::print_json(&record.run);
    } else if let Some(report) = report {
        report.print();
    } else {
        print_verdict(&record.run);
    }
}

/// Renders the report of a check that did not pass, with the command that shows its evidence.
fn failure_report(RunRecord { run, trace }: &RunRecord) -> Option<Line> {
    if run.verdict.passed() {
        return None;
    }

    let mut report = trace.report.clone()?;
    if run.evidence.is_some() {
        report = report.note("evidence", format!("skillkeeper show {}", run.run));
    }
    Some(Line::from_diagnostic(&report, run.verdict.name()))
}

fn print_verdict(run: &Run) {
    let duration = format_duration(run.duration_ms);
    Line::new(verdict_style(run.verdict).bold(), run.verdict.name())
        .append(PLAIN, format_args!(": {}", run.skill))
        .append(DIM, format_args!(" in {duration}"))
        .append(PLAIN, format!("  {}", summary(run)).trim_end())
        .print();

    if let Some(message) = &run.message {
        Line::new(WARNING, format_args!("  {}", one_line(message))).print();
    }
}
