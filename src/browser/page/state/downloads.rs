//! The downloads that a context's pages have started.

use crate::browser::cdp::events::{DownloadProgress, DownloadWillBegin};

/// A download is canceled once it is larger than this many MiB.
pub const MAX_DOWNLOAD_MIB: u64 = 100;

/// A file that the browser is saving, or has saved.
#[derive(Clone)]
pub struct Download {
    /// The browser's id for the download, which is also the file's name on disk.
    pub id: String,

    /// The name that the site suggests.
    pub name: String,

    pub status: DownloadStatus,
    pub is_too_large: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DownloadStatus {
    InProgress,
    Completed,
    Canceled,
}

/// The downloads since the last [`Downloads::clear`], in the order that they began.
#[derive(Default)]
pub struct Downloads(Vec<Download>);

impl Downloads {
    pub fn add(&mut self, event: &DownloadWillBegin) {
        self.0.push(Download {
            id: event.guid.clone(),
            name: event.suggested_filename.clone(),
            status: DownloadStatus::InProgress,
            is_too_large: false,
        });
    }

    /// Records a download's progress, and returns whether that download is one of these.
    pub fn update(&mut self, progress: &DownloadProgress) -> bool {
        let Some(download) = self.0.iter_mut().find(|known| known.id == progress.guid) else {
            return false;
        };
        download.is_too_large |= is_past_limit(progress);
        download.status = match progress.state.as_str() {
            "inProgress" => DownloadStatus::InProgress,
            "completed" => DownloadStatus::Completed,
            _ => DownloadStatus::Canceled,
        };
        true
    }

    /// Returns the first download, once it has completed or been canceled.
    pub fn first_if_ended(&self) -> Option<&Download> {
        self.0
            .first()
            .filter(|download| download.status != DownloadStatus::InProgress)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

pub fn is_past_limit(progress: &DownloadProgress) -> bool {
    progress.received_bytes > (MAX_DOWNLOAD_MIB << 20) as f64
}
