//! Runs and repairs, as a person reads them.

use std::time::Duration;

use anstyle::Style;

use super::terminal::{self, BAD, FAINT, GOOD, Line, PLAIN, WARY, say};
use crate::clock::brief;
use crate::diagnostic::{one_line, shortened, text_of};
use crate::health::State;
use crate::outcome::{Repair, Run, Verdict};
use crate::pipeline::Checked;

const LONGEST_OUTPUTS: usize = 100;

pub fn style_of(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Pass => GOOD,
        Verdict::Flaky => WARY,
        Verdict::Fail | Verdict::Error => BAD,
    }
}

pub fn style_of_state(state: State) -> Style {
    match state {
        State::Up => GOOD,
        State::Down => BAD,
        State::Stale | State::Paused => WARY,
        State::New | State::Draft => FAINT,
    }
}

pub fn took(milliseconds: u64) -> String {
    brief(Duration::from_millis(milliseconds))
}

pub fn line_of(value: &serde_json::Value) -> String {
    one_line(&text_of(value))
}

/// The outputs of a pass, or the cause of a failure, on one line.
pub fn gist(run: &Run) -> String {
    let outputs: Vec<String> = run
        .outputs
        .iter()
        .map(|(name, value)| format!("{name} = {}", line_of(value)))
        .collect();
    match run.cause {
        Some(cause) => {
            cause.headline().to_owned()
                + &run
                    .step
                    .map(|step| format!(" (step {step})"))
                    .unwrap_or_default()
        }
        None => shortened(&outputs.join(", "), LONGEST_OUTPUTS),
    }
}

/// With `json`, a failure's report still goes to standard error.
pub fn check(Checked { run, trace }: &Checked, json: bool) {
    let report = trace
        .report
        .as_ref()
        .filter(|_| !run.verdict.passed())
        .map(|report| {
            let evidence = run
                .evidence
                .as_ref()
                .map(|_| format!("skillkeeper show {}", run.run));
            Line::report(
                &evidence
                    .into_iter()
                    .fold(report.clone(), |report, command| {
                        report.note("evidence", command)
                    }),
                run.verdict.name(),
            )
        });
    match report {
        _ if json => {
            report.iter().for_each(Line::aside);
            terminal::json(run);
        }
        Some(report) => report.print(),
        None => {
            let line = Line::new(style_of(run.verdict).bold(), run.verdict.name())
                .then(PLAIN, format_args!(": {}", run.skill));
            line.then(FAINT, format_args!(" in {}", took(run.duration_ms)))
                .then(PLAIN, format!("  {}", gist(run)).trim_end())
                .print();
            run.message.iter().for_each(|message| {
                Line::new(WARY, format_args!("  {}", one_line(message))).print()
            });
        }
    }
}

pub fn repair(repair: &Repair) {
    repair
        .steps
        .iter()
        .for_each(|step| say(format_args!("  - {}", step.why)));
    say("");
    for line in repair.diff().lines() {
        let style = match line.chars().next() {
            Some('+') => GOOD,
            Some('-') => BAD,
            _ => FAINT,
        };
        Line::new(style, line).print();
    }
    let proof = &repair.proof;
    say(format_args!(
        "\nproof: {}",
        proof.sentences().join("\n       ")
    ));
    proof.gains.iter().for_each(|gain| {
        say(format_args!(
            "       {}: {} before, and {} now",
            gain.what, gain.before, gain.after
        ))
    });
    for reading in &proof.readings {
        let before = reading
            .before
            .as_ref()
            .map(|before| format!("{before} before, and "))
            .unwrap_or_default();
        say(format_args!(
            "       {} read {before}{} now",
            reading.output, reading.after
        ));
    }
    proof.also_proven.iter().for_each(|skill| {
        say(format_args!(
            "       {skill} uses this route, and passed with it too"
        ))
    });
    proof
        .caveats
        .iter()
        .for_each(|caveat| Line::new(WARY, " note: ").then(PLAIN, caveat).print());
}
