//! Reads a backup, and checks every line of it.

use std::collections::HashSet;
use std::io::{self, BufRead};

use sha2::{Digest, Sha256};

use super::format::{FORMAT_NAME, FORMAT_VERSION, Header, PAGE_SIZE, RecordLine, Trailer};

/// Checks that the JSON under a key is a record that this build can read.
pub type RecordCheck = fn(key: &str, json: &str) -> Result<(), RecordError>;

/// Why a record in a backup cannot be restored.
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
    /// The line's number, from 1.
    pub line: usize,

    pub problem: Problem,
}

/// What is wrong with a line of a backup.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("this is not a backup")]
    NotABackup,

    #[error("a newer skillkeeper wrote this backup")]
    Newer,

    #[error("the backup is cut short after this line")]
    Truncated,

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
    AfterTrailer,
}

/// A backup that is being read, and checked as it goes.
pub struct BackupReader<R> {
    lines: io::Lines<R>,

    /// The number of the line that was read last.
    line_number: usize,

    check_record: RecordCheck,
    keys: HashSet<String>,
    checksum: Sha256,
    has_ended: bool,
}

impl<R: BufRead> BackupReader<R> {
    /// Reads and checks the header.
    pub fn new(backup: R, check_record: RecordCheck) -> Result<Self, Damage> {
        let mut lines = backup.lines();
        let first_line = lines.next().and_then(Result::ok).unwrap_or_default();
        check_header(&first_line).map_err(|problem| Damage { line: 1, problem })?;

        Ok(Self {
            lines,
            line_number: 1,
            check_record,
            keys: HashSet::new(),
            checksum: Sha256::new(),
            has_ended: false,
        })
    }

    /// Returns the number of records that have been read.
    pub fn record_count(&self) -> usize {
        self.keys.len()
    }

    /// Returns the next records, or `None` once the whole backup has been read and found sound.
    pub fn next_page(&mut self) -> Result<Option<Vec<RecordLine>>, Damage> {
        let mut page = Vec::new();
        while !self.has_ended && page.len() < PAGE_SIZE {
            match self.next_record() {
                Ok(Some(record)) => page.push(record),
                Ok(None) => self.has_ended = true,
                Err(problem) => {
                    return Err(Damage {
                        line: self.line_number,
                        problem,
                    });
                }
            }
        }

        if page.is_empty() {
            return Ok(None);
        }
        Ok(Some(page))
    }

    /// Returns the next record, or `None` if the next line is a trailer that ends the backup.
    fn next_record(&mut self) -> Result<Option<RecordLine>, Problem> {
        let line = self.lines.next().ok_or(Problem::Truncated)?;
        self.line_number += 1;
        let line = line.map_err(|_| Problem::DamagedLine)?;

        let Ok(parsed) = serde_json::from_str::<RecordLine>(&line) else {
            let trailer = serde_json::from_str(&line).map_err(|_| Problem::DamagedLine)?;
            self.check_trailer(&trailer)?;
            self.check_nothing_follows()?;
            return Ok(None);
        };

        (self.check_record)(&parsed.key, parsed.record.get())?;
        if !self.keys.insert(parsed.key.clone()) {
            return Err(Problem::RepeatedKey);
        }
        self.checksum.update(&line);
        Ok(Some(parsed))
    }

    fn check_trailer(&mut self, trailer: &Trailer) -> Result<(), Problem> {
        if trailer.records != self.record_count() {
            return Err(Problem::MissingRecords);
        }

        let checksum = hex::encode(self.checksum.finalize_reset());
        if let Some(expected) = &trailer.sha256
            && *expected != checksum
        {
            return Err(Problem::WrongChecksum);
        }
        Ok(())
    }

    /// Checks that only blank lines are left.
    fn check_nothing_follows(&mut self) -> Result<(), Problem> {
        for line in self.lines.by_ref() {
            self.line_number += 1;
            let is_blank = line.is_ok_and(|line| line.trim().is_empty());
            if !is_blank {
                return Err(Problem::AfterTrailer);
            }
        }
        Ok(())
    }
}

fn check_header(line: &str) -> Result<(), Problem> {
    // An editor may have added a byte order mark.
    let line = line.trim_start_matches('\u{feff}');
    let header: Header = serde_json::from_str(line).map_err(|_| Problem::NotABackup)?;

    if header.format != FORMAT_NAME {
        return Err(Problem::NotABackup);
    }
    if header.version != FORMAT_VERSION {
        return Err(Problem::Newer);
    }
    Ok(())
}
