//! Runs each entry of the YAML tables in this folder as a test named `TABLE::ENTRY`.
//!
//! `cargo test --test cases banner` runs the entries whose names contain "banner", and
//! `cargo test --test cases -- --list` lists them all. `case.rs` describes an entry's keys.

mod case;
mod expectations;
mod run;
#[allow(dead_code, unused_imports, reason = "the other tests use the rest")]
#[path = "../it/support/mod.rs"]
mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use indexmap::IndexMap;
use libtest_mimic::{Arguments, Trial};

use crate::case::Case;
use crate::support::model::WireFormat;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases");

/// An entry spends most of its time waiting for a step to time out.
const ENTRIES_PER_CORE: usize = 2;

/// Files in the folder that have another format. The tests in `tests/it/` read them.
const NOT_TABLES: [&str; 4] = [
    "dashboard",
    "dashboard_behind_proxy",
    "dashboard_of_many",
    "exported",
];

/// Each entry of this table runs once for each of `WIRE_FORMATS`.
const TABLE_FOR_EVERY_WIRE_FORMAT: &str = "learning";

const WIRE_FORMATS: [(&str, WireFormat); 5] = [
    ("anthropic", WireFormat::Anthropic),
    ("openai", WireFormat::Openai),
    ("responses", WireFormat::Responses),
    ("gemini", WireFormat::Gemini),
    ("ollama", WireFormat::Ollama),
];

fn main() -> ExitCode {
    let mut arguments = Arguments::from_args();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    arguments
        .test_threads
        .get_or_insert(ENTRIES_PER_CORE * cores);

    let trials: Vec<Trial> = yaml_files()
        .iter()
        .flat_map(|file| trials_in(file))
        .collect();

    if let Some(filter) = &arguments.filter
        && trials.iter().all(|trial| arguments.is_filtered_out(trial))
        && cargo_was_asked_for_this_target()
    {
        eprintln!("error: no entry in tests/cases/ matches `{filter}`");
        eprintln!("help: `cargo test --test cases -- --list` lists the entries");
        return ExitCode::FAILURE;
    }

    libtest_mimic::run(&arguments, trials).exit_code()
}

/// Returns whether the command that started this program contains `--test cases`.
///
/// `cargo test NAME` passes its filter to every target, so a filter that matches nothing here is a
/// mistake only if this target was named. Only Cargo's own command line shows the difference.
fn cargo_was_asked_for_this_target() -> bool {
    let parent = std::os::unix::process::parent_id();
    let command_line = match fs::read(format!("/proc/{parent}/cmdline")) {
        Ok(command_line) => command_line,
        // macOS has no `/proc`.
        Err(_) => {
            let mut ps = Command::new("ps");
            ps.args(["-ww", "-o", "args=", "-p", &parent.to_string()]);
            ps.output().expect("`ps` is installed").stdout
        }
    };

    String::from_utf8_lossy(&command_line)
        .replace(['\0', '='], " ")
        .contains("--test cases")
}

fn yaml_files() -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(FOLDER).unwrap() {
        let path = entry.unwrap().path();
        let extension = path.extension().unwrap_or_default();
        if extension == "yaml" || extension == "yml" {
            files.push(path);
        }
    }
    files.sort();
    files
}

/// Returns a test for each entry of a table.
fn trials_in(file: &Path) -> Vec<Trial> {
    let table = file.file_stem().unwrap().to_str().unwrap();
    if NOT_TABLES.contains(&table) {
        return Vec::new();
    }

    let text = fs::read_to_string(file).unwrap();
    let cases: IndexMap<String, Case> =
        serde_saphyr::from_str(&text).unwrap_or_else(|error| panic!("{}: {error}", file.display()));

    let mut trials = Vec::new();
    for (entry, case) in cases {
        let name = format!("{table}::{entry}");
        if table == TABLE_FOR_EVERY_WIRE_FORMAT {
            for (format_name, format) in WIRE_FORMATS {
                trials.push(trial(
                    format!("{name}::{format_name}"),
                    case.clone(),
                    format,
                ));
            }
        } else {
            trials.push(trial(name, case, WireFormat::default()));
        }
    }
    trials
}

fn trial(name: String, case: Case, format: WireFormat) -> Trial {
    Trial::test(name, move || {
        let outcome = run::run_case(&case, format)?;
        expectations::verify(&case, &outcome)
    })
}
