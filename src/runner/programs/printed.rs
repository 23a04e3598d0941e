//! What a user's program has printed: its outputs, and the last lines for a person.

use itertools::Itertools;

use crate::diagnostic::{printable, shortened};
use crate::outcome::Outputs;
use crate::outcome::evidence_files::PRINTED_OUTPUT;
use crate::process::ProgramOutput;
use crate::runner::evidence::EvidenceWriter;
use crate::runner::fault::Fault;
use crate::runner::json_numbers::parse_keeping_digits;
use crate::runner::triage::failure::Failure;
use crate::secret::{remember_tokens_in_json, scrub};

/// How many of the last lines of each stream the evidence keeps, and how many of those a report shows.
const KEPT_LINES: usize = 500;
const REPORTED_LINES: usize = 10;

const MAX_REPORTED_LINE_CHARS: usize = 200;

/// Returns the last line that is a JSON object, which is how a program gives its outputs. The
/// scrubber learns the tokens among them.
pub fn outputs_in(stdout: &str) -> Outputs {
    let mut lines = stdout.lines().rev();
    let outputs: Outputs = lines.find_map(parse_keeping_digits).unwrap_or_default();
    remember_tokens_in_json("", &outputs.clone().into());
    outputs
}

/// Returns the last lines that are not blank, scrubbed and without a terminal's colours.
pub fn last_lines(text: &str, count: usize) -> Vec<String> {
    let plain = anstream::adapter::strip_str(text).to_string();
    printable(&scrub(plain))
        .lines()
        .filter(|line| !line.trim().is_empty())
        .tail(count)
        .map(String::from)
        .collect()
}

/// Puts the end of what a program that failed has printed in its evidence and its report.
pub fn keep_what_was_printed(
    output: &ProgramOutput,
    failure: &mut Failure,
    evidence: &mut EvidenceWriter<'_>,
) -> Result<(), Fault> {
    let mut kept = String::new();
    for (stream, text) in [("stdout", &output.stdout), ("stderr", &output.stderr)] {
        let lines = last_lines(text, KEPT_LINES);
        if lines.is_empty() {
            continue;
        }
        kept += &format!("--- {stream} ---\n{}\n", lines.join("\n"));

        let reported = lines.iter().tail(REPORTED_LINES);
        let reported = reported
            .map(|line| shortened(line, MAX_REPORTED_LINE_CHARS))
            .join("\n");
        failure.report.notes.push((stream.to_owned(), reported));
    }

    if !kept.is_empty() {
        evidence.save_file(PRINTED_OUTPUT, kept.as_bytes())?;
    }
    Ok(())
}
