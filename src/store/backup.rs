//! The whole store as lines of JSON: a header, each record with its key and version, and a count with a checksum.

use std::collections::HashSet;
use std::io::{self, BufRead, Write};

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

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
    /// Of the records' lines, without their line endings. Version 0.1.0 wrote none.
    sha256: Option<String>,
}

impl Store {
    /// Gives the number of records. The kinds in `logs` are large and never change, so they are read a page at a time,
    /// after all the rest has been read at one instant.
    pub async fn back_up(&self, logs: &[&str], out: &mut impl Write) -> Result<usize, StoreError> {
        writeln!(
            out,
            "{}",
            json!({"format": FORMAT, "version": VERSION, "created_at": clock::now()})
        )?;
        let prefixes: Vec<String> = logs.iter().map(|kind| format!("{kind}/")).collect();
        let mut checksum = Sha256::new();
        let mut count = write(
            out,
            &mut checksum,
            self.call(Operation::AllBut(prefixes.clone())).await?,
        )?;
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
                count += write(out, &mut checksum, page)?;
            }
        }
        writeln!(
            out,
            "{}",
            json!({"records": count, "sha256": hex::encode(checksum.finalize())})
        )?;
        Ok(count)
    }
}

fn write(
    out: &mut impl Write,
    checksum: &mut Sha256,
    entries: Vec<Entry>,
) -> Result<usize, StoreError> {
    let count = entries.len();
    for Entry { key, json, .. } in entries {
        let line = serde_json::to_string(&Line {
            key,
            record: RawValue::from_string(json)?,
        })?;
        checksum.update(&line);
        writeln!(out, "{line}")?;
    }
    Ok(count)
}

/// Checks that the JSON under a key is a record that this build can read.
pub type RecordCheck = fn(key: &str, json: &str) -> Result<(), RecordError>;

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("this kind of record is unknown: the line is damaged, or a newer skillkeeper wrote it")]
    UnknownKind,
    #[error("a newer skillkeeper wrote this record")]
    Newer,
    #[error("this record is damaged")]
    Unreadable,
}

/// What is wrong with a backup, and at which line.
#[derive(Debug)]
pub struct Damage {
    pub line: usize,
    pub problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("this is not a backup")]
    NoBackup,
    #[error("a newer skillkeeper wrote this backup")]
    Newer,
    #[error("the backup is cut short after this line")]
    CutShort,
    #[error("this line is damaged")]
    DamagedLine,
    #[error(transparent)]
    Record(#[from] RecordError),
    #[error("an earlier line has the same key")]
    RepeatedKey,
    #[error("records are missing before this line")]
    MissingRecords,
    #[error("the checksum does not match, so a line before this one was changed")]
    WrongChecksum,
    #[error("this line follows the end of the backup")]
    PastTheEnd,
}

/// A backup that is being read, and checked as it goes.
pub struct Reader<R> {
    lines: io::Lines<R>,
    line_number: usize,
    check_record: RecordCheck,
    keys: HashSet<String>,
    checksum: Sha256,
    has_ended: bool,
}

impl<R: BufRead> Reader<R> {
    pub fn new(backup: R, check_record: RecordCheck) -> Result<Self, Damage> {
        let mut lines = backup.lines();
        let first = lines.next().and_then(Result::ok).unwrap_or_default();
        let problem = match serde_json::from_str(first.trim_start_matches('\u{feff}')) {
            Ok(Header {
                format,
                version: VERSION,
            }) if format == FORMAT => None,
            Ok(Header { format, .. }) if format == FORMAT => Some(Problem::Newer),
            _ => Some(Problem::NoBackup),
        };
        if let Some(problem) = problem {
            return Err(Damage { line: 1, problem });
        }
        Ok(Self {
            lines,
            line_number: 1,
            check_record,
            keys: HashSet::new(),
            checksum: Sha256::new(),
            has_ended: false,
        })
    }

    /// The number of records that have been read.
    pub fn records(&self) -> usize {
        self.keys.len()
    }

    /// Keys with their JSON. There is none once the backup has proved whole.
    pub fn next_page(&mut self) -> Result<Option<Vec<(String, String)>>, Damage> {
        let mut page = Vec::new();
        while !self.has_ended && page.len() < PAGE {
            let record = self.next_record().map_err(|problem| Damage {
                line: self.line_number,
                problem,
            })?;
            page.extend(record);
        }
        Ok((!page.is_empty()).then_some(page))
    }

    fn next_record(&mut self) -> Result<Option<(String, String)>, Problem> {
        let line = self.lines.next().ok_or(Problem::CutShort)?;
        self.line_number += 1;
        let line = line.map_err(|_| Problem::DamagedLine)?;

        let Ok(Line { key, record }) = serde_json::from_str(&line) else {
            self.end(&serde_json::from_str(&line).map_err(|_| Problem::DamagedLine)?)?;
            return Ok(None);
        };
        (self.check_record)(&key, record.get())?;
        if !self.keys.insert(key.clone()) {
            return Err(Problem::RepeatedKey);
        }
        self.checksum.update(&line);
        Ok(Some((key, record.get().to_owned())))
    }

    fn end(&mut self, trailer: &Trailer) -> Result<(), Problem> {
        if trailer.records != self.records() {
            return Err(Problem::MissingRecords);
        }
        let checksum = hex::encode(self.checksum.finalize_reset());
        if trailer
            .sha256
            .as_ref()
            .is_some_and(|written| *written != checksum)
        {
            return Err(Problem::WrongChecksum);
        }
        for line in self.lines.by_ref() {
            self.line_number += 1;
            if !line.is_ok_and(|line| line.trim().is_empty()) {
                return Err(Problem::PastTheEnd);
            }
        }
        self.has_ended = true;
        Ok(())
    }
}
