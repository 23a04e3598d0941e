//! The whole store as lines of JSON: a header, each record with its key and version, and a count.

use std::io::{self, BufRead, Write};

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use super::embedded::Embedded;
use super::protocol::{self, Entry, Operation, Order, StoreError};
use super::{FileLock, StateDir, Store};
use crate::clock;
use crate::diagnostic::Diagnostic;

const FORMAT: &str = "skillkeeper-backup";
const VERSION: u32 = 1;
const PAGE: usize = 1000;

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct Line {
    key: String,
    record: Box<RawValue>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Trailer {
    records: usize,
}

impl Store {
    /// Gives the number of records. The kinds in `logs` are large and never change, so they are read a page at a time,
    /// after all the rest has been read at one instant.
    pub async fn back_up(&self, logs: &[&str], out: &mut impl Write) -> Result<usize, StoreError> {
        writeln!(out, "{}", json!({"format": FORMAT, "version": VERSION, "created_at": clock::now()}))?;
        let prefixes: Vec<String> = logs.iter().map(|kind| format!("{kind}/")).collect();
        let mut count = write(out, self.call(Operation::AllBut(prefixes.clone())).await?)?;
        for prefix in prefixes {
            let mut after = None;
            loop {
                let page = self
                    .call(Operation::Scan {
                        prefix: prefix.clone(),
                        after,
                        order: Order::Ascending,
                        limit: PAGE,
                    })
                    .await?;
                let Some(last) = page.last() else { break };
                after = Some(last.key.clone());
                count += write(out, page)?;
            }
        }
        writeln!(out, "{}", json!({"records": count}))?;
        Ok(count)
    }
}

fn write(out: &mut impl Write, entries: Vec<Entry>) -> Result<usize, StoreError> {
    let count = entries.len();
    for Entry { key, json, .. } in entries {
        writeln!(out, "{}", serde_json::to_string(&Line { key, record: RawValue::from_string(json)? })?)?;
    }
    Ok(count)
}

#[derive(Debug)]
pub struct Restored {
    pub records: usize,
    /// Where the store that was there has been moved to.
    pub replaced: Option<std::path::PathBuf>,
}

/// Builds a new store beside the old one, and swaps them only once the whole backup has been read.
pub fn restore(
    state: &StateDir,
    name: &str,
    backup: impl BufRead,
) -> Result<Result<Restored, Diagnostic>, StoreError> {
    let _daemon = FileLock::try_take(&state.lock("daemon")?)?.ok_or(StoreError::DaemonRunning)?;
    let _store = FileLock::try_take(&state.lock("store")?)?.ok_or(StoreError::Busy)?;
    let scratch = tempfile::tempdir_in(state.path())?;
    let new = StateDir::of(scratch.path());
    let records = match fill(&Embedded::try_open(&new)?.ok_or(StoreError::Busy)?, backup)? {
        Ok(records) => records,
        Err((line, why)) => {
            let error = Diagnostic::new(format!("{name}:{line}: {why}"));
            return Ok(Err(
                error.help("nothing was changed; use a whole file that `skillkeeper backup` wrote")
            ));
        }
    };
    let (store, aside) =
        (state.path().join("store"), format!("store-before-{}", clock::now().format("%Y%m%dT%H%M%S%3fZ")));
    let replaced = store.exists().then(|| state.path().join(aside));
    replaced.iter().try_for_each(|aside| std::fs::rename(&store, aside))?;
    std::fs::rename(new.path().join("store"), store)?;
    Ok(Ok(Restored { records, replaced }))
}

/// Gives the number of records, or a line's number and what is wrong with it.
fn fill(store: &Embedded, backup: impl BufRead) -> Result<Result<usize, (usize, &'static str)>, StoreError> {
    let text = |line: io::Result<String>| line.unwrap_or_default().trim_start_matches('\u{feff}').to_owned();
    let mut lines = backup.lines().map(text).zip(1..);
    match lines.next().and_then(|(line, _)| serde_json::from_str(&line).ok()) {
        Some(Header { format, version: VERSION }) if format == FORMAT => {}
        Some(Header { format, .. }) if format == FORMAT => {
            return Ok(Err((1, "a newer skillkeeper wrote this backup")));
        }
        _ => return Ok(Err((1, "this is not a backup"))),
    }
    let (mut page, mut count) = (Vec::new(), 0);
    for (line, number) in lines {
        match (serde_json::from_str(&line), serde_json::from_str(&line)) {
            (Ok(Line { key, record }), _) => {
                page.push(protocol::Write { key, expect: None, json: Some(record.get().to_owned()) })
            }
            (_, Ok(Trailer { records })) if records == count => {
                return store.apply(&Operation::Commit(page)).map(|_| Ok(count));
            }
            (_, Ok(_)) => return Ok(Err((number, "records are missing before this line"))),
            _ => return Ok(Err((number, "this line is damaged"))),
        }
        count += 1;
        if page.len() == PAGE {
            store.apply(&Operation::Commit(std::mem::take(&mut page)))?;
        }
    }
    Ok(Err((count + 1, "the backup is cut short after this line")))
}
