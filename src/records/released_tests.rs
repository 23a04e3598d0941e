//! Checks that this build reads every kind of record that a release wrote, and loses nothing.

use std::collections::BTreeSet;
use std::fs;

use regex::Regex;
use serde_json::Value;
use walkdir::WalkDir;

use super::kinds::{KINDS, Kind};
use crate::runner::json_pointer::descendants;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Returns each line of the backup of each release.
fn released_lines() -> Vec<Value> {
    let mut lines = Vec::new();
    for release in fs::read_dir(format!("{ROOT}/tests/released"))
        .unwrap()
        .flatten()
    {
        let backup = fs::read_to_string(release.path().join("backup.jsonl")).unwrap();
        for line in backup.lines() {
            lines.push(serde_json::from_str(line).unwrap());
        }
    }
    lines
}

#[test]
fn every_record_of_every_release_opens_whole() {
    let mut kinds_seen = BTreeSet::new();

    for line in released_lines() {
        let Some(key) = line["key"].as_str() else {
            continue;
        };
        let kind = Kind::of_key(key).unwrap_or_else(|| panic!("{key} is of no known kind"));
        let written = (kind.read)(key, &line["record"].to_string()).unwrap();

        for (place, value) in descendants(&line["record"]["data"]) {
            // An object may have gained fields.
            if !value.is_object() && !value.is_array() {
                assert_eq!(written.pointer(&place), Some(value), "{key} at {place}");
            }
            assert!(written.pointer(&place).is_some(), "{key} at {place}");
        }
        kinds_seen.insert(kind.name);
    }
    assert_eq!(kinds_seen.len(), KINDS.len());
}

/// A kind that is missing from the list would make `restore` refuse every backup that has one.
#[test]
fn every_kind_in_the_source_is_listed() {
    let declaration = Regex::new(r#"const KIND: &'static str = "([\w-]+)""#).unwrap();
    let mut declared = BTreeSet::new();

    for entry in WalkDir::new(format!("{ROOT}/src")).into_iter().flatten() {
        if entry.file_name() != "tests.rs"
            && let Ok(text) = fs::read_to_string(entry.path())
        {
            declared.extend(
                declaration
                    .captures_iter(&text)
                    .map(|found| found[1].to_owned()),
            );
        }
    }

    let listed = KINDS.iter().map(|kind| kind.name.to_owned()).collect();
    assert_eq!(declared, listed);
}
