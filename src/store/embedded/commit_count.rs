//! Detects commits that sled has lost.
//!
//! sled takes a damaged part of its log for the end of the log, and silently forgets all that
//! follows. So each commit raises a count inside the store, and the count is then copied to a file
//! beside it. The file can lag behind the store, but is ahead of it only if commits were lost.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

/// The count's key in sled. It is not UTF-8, so it sorts after every record and no scan meets it.
pub const KEY: &[u8] = b"\xffcommits";

const FILE_NAME: &str = "commits";

/// The copy of the count that is outside sled.
///
/// The file holds the count twice, so that damage to the file is not taken for lost commits.
pub struct CommitCountFile(File);

impl CommitCountFile {
    pub fn open(store_folder: &Path) -> io::Result<Self> {
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(store_folder.join(FILE_NAME))?;
        Ok(Self(file))
    }

    /// Returns the count, or 0 if the file is new or damaged.
    pub fn read(&self) -> u64 {
        let mut copies = [[0; size_of::<u64>()]; 2];
        match self.0.read_exact_at(copies.as_flattened_mut(), 0) {
            Ok(()) if copies[0] == copies[1] => u64::from_be_bytes(copies[0]),
            _ => 0,
        }
    }

    pub fn write(&self, count: u64) -> io::Result<()> {
        let copies = [count.to_be_bytes(); 2];
        self.0.write_all_at(copies.as_flattened(), 0)
    }
}
