//! Prints the result of a search for a change: the diff, and the proof that it works.

use super::terminal::{self, BAD, DIM, GOOD, Line, PLAIN, WARNING};
use super::values::format_duration;
use crate::outcome::{Proof, Repair, RepairOutcome};
use crate::responses::ChangeResponse;

/// Lines up text under what follows `proof: ` or `model: `.
const INDENT: &str = "       ";

/// Prints a heading, the change or the reason why there is none, and what the model cost.
pub fn print_outcome(response: &ChangeResponse, outcome: &RepairOutcome) {
    let style = if outcome.reason().is_some() {
        BAD
    } else {
        GOOD
    };
    let duration = format_duration(response.duration_ms);
    Line::new(style.bold(), response.result.replace('_', " "))
        .append(PLAIN, format_args!(": {}", response.skill))
        .append(DIM, format_args!(" in {duration}"))
        .print();

    if let Some(repair) = outcome.repair() {
        print_repair(repair);
    } else if let Some(reason) = &response.reason {
        terminal::print(format_args!("  {reason}"));
    }

    if let Some(study) = response.study {
        terminal::print(format_args!(
            "model: {}\n{INDENT}each turn is in {}",
            study.spend, study.evidence
        ));
    }
}

/// Prints the reason for each changed step, the diff and the proof.
pub fn print_repair(repair: &Repair) {
    for step in repair.steps.iter() {
        terminal::print(format_args!("  - {}", step.why));
    }
    terminal::print("");

    print_diff(&repair.diff());
    print_proof(&repair.proof);
}

fn print_diff(diff: &str) {
    for line in diff.lines() {
        let style = match line.chars().next() {
            Some('+') => GOOD,
            Some('-') => BAD,
            _ => DIM,
        };
        Line::new(style, line).print();
    }
}

fn print_proof(proof: &Proof) {
    let sentences = proof.sentences().join(&format!("\n{INDENT}"));
    terminal::print(format_args!("\nproof: {sentences}"));

    for gain in &proof.gains {
        terminal::print(format_args!(
            "{INDENT}{}: {} before, and {} now",
            gain.what, gain.before, gain.after
        ));
    }
    for reading in &proof.readings {
        let before = match &reading.before {
            Some(value) => format!("{value} before, and "),
            None => String::new(),
        };
        terminal::print(format_args!(
            "{INDENT}{} read {before}{} now",
            reading.output, reading.after
        ));
    }
    for skill in &proof.also_proven {
        terminal::print(format_args!(
            "{INDENT}{skill} uses this route, and passed with it too"
        ));
    }
    for caveat in &proof.caveats {
        Line::new(WARNING, " note: ").append(PLAIN, caveat).print();
    }
}
