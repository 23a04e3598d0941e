//! Writes the whole store to a file, and restores it from one. Both work with either backend.

mod format;
mod read;
mod restore;
mod write;

pub use read::RecordError;
pub use restore::RestoreError;
