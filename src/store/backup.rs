//! The whole store as lines of JSON: a header, each record with its key and version, and a count.

use std::io::{self, BufRead, Write};

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use super::Store;
use super::protocol::{Entry, Operation, Order, StoreError};
use crate::clock;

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

/// A line's number, and what is wrong with it.
pub type Damage = (usize, &'static str);

/// A backup that is being read.
pub struct Reader<R> {
    lines: io::Lines<R>,
    /// So far.
    pub records: usize,
    has_ended: bool,
}

impl<R: BufRead> Reader<R> {
    pub fn new(backup: R) -> Result<Self, Damage> {
        let mut lines = backup.lines();
        let first = lines.next().and_then(Result::ok).unwrap_or_default();
        match serde_json::from_str(first.trim_start_matches('\u{feff}')) {
            Ok(Header { format, version: VERSION }) if format == FORMAT => {
                Ok(Self { lines, records: 0, has_ended: false })
            }
            Ok(Header { format, .. }) if format == FORMAT => {
                Err((1, "a newer skillkeeper wrote this backup"))
            }
            _ => Err((1, "this is not a backup")),
        }
    }

    /// Keys with their JSON. There is none once the backup has proved whole.
    pub fn next_page(&mut self) -> Result<Option<Vec<(String, String)>>, Damage> {
        let mut page = Vec::new();
        while !self.has_ended && page.len() < PAGE {
            let number = self.records + 2;
            let line = self.lines.next().ok_or((number - 1, "the backup is cut short after this line"))?;
            let line = line.unwrap_or_default();
            match (serde_json::from_str(&line), serde_json::from_str(&line)) {
                (Ok(Line { key, record }), _) => {
                    page.push((key, record.get().to_owned()));
                    self.records += 1;
                }
                (_, Ok(Trailer { records })) if records == self.records => self.has_ended = true,
                (_, Ok(_)) => return Err((number, "records are missing before this line")),
                _ => return Err((number, "this line is damaged")),
            }
        }
        Ok((!page.is_empty()).then_some(page))
    }
}
