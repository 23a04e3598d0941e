//! Waits for a download, and reads its file.

use std::time::Duration;

use super::context::BrowserContext;
use super::state::downloads::{Download, DownloadStatus, MAX_DOWNLOAD_MIB};
use crate::browser::error::BrowserError;

/// A file that the page had the browser download.
pub struct DownloadedFile {
    /// The name that the site suggested.
    pub name: String,

    pub content: Vec<u8>,
}

/// Why waiting for a download brought no file, although the browser works.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DownloadError {
    #[error("no download began")]
    NeverBegan,

    #[error("the download did not end")]
    Unfinished,

    #[error("the download failed")]
    Interrupted,

    #[error("the download is past the limit of {MAX_DOWNLOAD_MIB} MiB")]
    TooLarge,
}

impl BrowserContext {
    /// Forgets earlier downloads, so that [`Self::wait_for_download`] returns the next one.
    pub fn expect_download(&self) -> Result<(), BrowserError> {
        self.shared.state().downloads.clear();
        if self.shared.download_folder().is_none() {
            return Err(BrowserError::Refused(
                "a remote browser keeps its downloads".into(),
            ));
        }
        Ok(())
    }

    /// Waits for the first download since [`Self::expect_download`] to end, and returns its file.
    pub async fn wait_for_download(
        &self,
        timeout: Duration,
    ) -> Result<Result<DownloadedFile, DownloadError>, BrowserError> {
        let ended = self
            .shared
            .wait_for(timeout, |state| state.downloads.first_if_ended().cloned())
            .await;

        match ended {
            Ok(download) => self.take_downloaded_file(download).await,
            Err(BrowserError::TimedOut) if self.shared.state().downloads.is_empty() => {
                Ok(Err(DownloadError::NeverBegan))
            }
            Err(BrowserError::TimedOut) => Ok(Err(DownloadError::Unfinished)),
            Err(error) => Err(error),
        }
    }

    /// Reads the file of a download that has ended, and removes it from the disk.
    async fn take_downloaded_file(
        &self,
        download: Download,
    ) -> Result<Result<DownloadedFile, DownloadError>, BrowserError> {
        let path = match self.shared.download_folder() {
            Some(folder) if download.status == DownloadStatus::Completed => {
                folder.join(&download.id)
            }
            _ if download.is_too_large => return Ok(Err(DownloadError::TooLarge)),
            _ => return Ok(Err(DownloadError::Interrupted)),
        };

        let content = tokio::fs::read(&path).await;
        let _ = tokio::fs::remove_file(&path).await;

        let content = content.map_err(|error| BrowserError::unexpected("a download", error))?;
        Ok(Ok(DownloadedFile {
            name: download.name,
            content,
        }))
    }
}
