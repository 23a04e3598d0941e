//! Prints the result of a search for a change: the diff, and the proof that it works.

use std::path::Path;

use super::terminal::{self, BAD, DIM, GOOD, Line, PLAIN, WARNING};
use super::values::format_duration;
use crate::diagnostic::quoted;
use crate::outcome::{Proof, Repair, RepairOutcome, Suggestion};
use crate::responses::ChangeResponse;

/// Lines up text under what follows `proof: ` or `model: `.
const INDENT: &str = "       ";

/// Prints a heading, the change or the reason why there is none, and what the model cost.
pub fn print_outcome(response: &ChangeResponse, outcome: &RepairOutcome, evidence_root: &Path) {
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
    if let Some(suggestion) = response.suggestion {
        print_suggestion(suggestion, evidence_root);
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
    for reason in &repair.proof.reasons {
        terminal::print(format_args!("  - {reason}"));
    }
    for step in repair.steps.iter() {
        terminal::print(format_args!("  - {}", step.why));
        if let Some(witness) = &step.witness {
            Line::new(DIM, format_args!("    {witness}")).print();
        }
    }
    terminal::print("");

    print_diff(&repair.diff());
    print_proof(&repair.proof);
}

/// Prints what a person could start from. The reason above it has said where the search stopped.
fn print_suggestion(suggestion: &Suggestion, evidence_root: &Path) {
    if !suggestion.has_leads() {
        return;
    }
    Line::new(WARNING, "\nsuggestion")
        .append(DIM, " (not proven, and not applied)")
        .print();

    for edit in &suggestion.edits {
        let old = edit.before.iter().map(|step| (BAD, format!("  - {step}")));
        let new = edit.after.iter().map(|step| (GOOD, format!("  + {step}")));
        for (style, line) in old.chain(new) {
            Line::new(style, line).print();
        }
    }
    if let Some(text) = &suggestion.closest_text {
        terminal::print(format_args!(
            "  The closest text on the page is {}.",
            quoted(text)
        ));
    }
    if let Some(step) = &suggestion.step
        && !suggestion.candidates.is_empty()
    {
        terminal::print(format_args!("  The nearest elements for `{step}`:"));
    }
    for (number, candidate) in (1..).zip(&suggestion.candidates) {
        terminal::print(format_args!("  {number}. {}", candidate.element));
        if let Some((folder, picture)) =
            suggestion.evidence.as_ref().zip(candidate.picture.as_ref())
        {
            let path = evidence_root.join(folder).join(picture);
            Line::new(DIM, format_args!("     {}", path.display())).print();
        }
    }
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
            "{INDENT}{skill} has the changed steps too, and passed with them"
        ));
    }
    for caveat in &proof.caveats {
        Line::new(WARNING, " note: ").append(PLAIN, caveat).print();
    }
}
