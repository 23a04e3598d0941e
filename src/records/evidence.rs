//! The files that runs and repairs leave: screenshots, page outlines and transcripts.
//!
//! Evidence is written on the machine that does the run. With a bucket, other machines find it
//! there. A failed upload or removal is logged, and never fails a run. A file that cannot be read
//! counts as missing.

use std::fs;
use std::path::PathBuf;

use crate::outcome::Run;
use crate::outcome::evidence_files::{FAILURE_SCREENSHOT, PLAYWRIGHT_TRACE};
use crate::store::{Bucket, StateDir, StoreError, safe_file_name};

/// The evidence folders on this machine and in the bucket. Each is named by the id of its run.
#[derive(Clone, Copy)]
pub struct EvidenceFiles<'a> {
    state: &'a StateDir,
    bucket: Option<&'a Bucket>,
}

impl<'a> EvidenceFiles<'a> {
    pub fn new(state: &'a StateDir, bucket: Option<&'a Bucket>) -> Self {
        Self { state, bucket }
    }

    /// Returns the path of an evidence folder on this machine, which may not exist yet.
    pub fn folder_path(&self, folder: &str) -> PathBuf {
        self.state.evidence_folder(folder)
    }

    /// Reads one file. Neither a name nor a symbolic link can lead out of the evidence.
    pub async fn read(&self, folder: &str, name: &str) -> Option<Vec<u8>> {
        if safe_file_name(folder) != folder || safe_file_name(name) != name {
            return None;
        }

        match self.local_file(folder, name) {
            Some(path) => tokio::fs::read(path).await.ok(),
            None => self.bucket?.read(folder, name).await.ok(),
        }
    }

    /// Returns those of a run's files that retention has not removed.
    pub async fn existing(&self, run: &Run, mut names: Vec<String>) -> Vec<String> {
        let mut in_bucket = Vec::new();
        if let Some(bucket) = self.bucket
            && run.evidence.is_some()
        {
            in_bucket = bucket.list(&run.run).await.unwrap_or_default();
        }

        names.retain(|name| in_bucket.contains(name) || self.local_file(&run.run, name).is_some());
        names
    }

    /// Returns the screenshot of a failure as a file on this machine, and downloads it if needed.
    pub async fn failure_screenshot(&self, run: &Run, files: &[String]) -> Option<PathBuf> {
        let name = files
            .iter()
            .find(|name| name.ends_with(FAILURE_SCREENSHOT))?;
        self.download(&run.run, name).await
    }

    /// Returns the trace of a test as a file on this machine, and downloads it if needed.
    pub async fn playwright_trace(&self, run: &Run, files: &[String]) -> Option<PathBuf> {
        let name = files.iter().find(|name| name.ends_with(PLAYWRIGHT_TRACE))?;
        self.download(&run.run, name).await
    }

    /// Returns the path of a file on this machine, and downloads the file if needed.
    pub async fn download(&self, folder: &str, name: &str) -> Option<PathBuf> {
        if self.local_file(folder, name).is_none() {
            let content = self.read(folder, name).await?;
            self.write(folder, name, &content).await.ok()?;
        }
        self.local_file(folder, name)
    }

    /// Writes a file on this machine. Its content must have been scrubbed or masked.
    pub async fn write(&self, folder: &str, name: &str, content: &[u8]) -> Result<(), StoreError> {
        let path = self.state.folder(&format!("evidence/{folder}"))?.join(name);
        Ok(tokio::fs::write(path, content).await?)
    }

    /// Uploads a folder, and returns whether it is now in the bucket.
    pub async fn upload(&self, folder: &str) -> bool {
        let Some(bucket) = self.bucket else {
            return false;
        };

        if let Err(error) = bucket.upload(&self.folder_path(folder)).await {
            tracing::warn!("the evidence of {folder} stays on this machine: {error}");
            return false;
        }
        true
    }

    /// Gives a run that is about to be shown fresh links to its files in the bucket.
    pub async fn add_links(&self, run: &mut Run, files: &[String]) {
        let (Some(bucket), Some(evidence)) = (self.bucket, &mut run.evidence) else {
            return;
        };
        if !evidence.in_bucket {
            return;
        }

        // The first link stands for the run, so the screenshot of a failure goes first.
        let mut names: Vec<&String> = files.iter().collect();
        names.sort_by_key(|name| !name.ends_with(FAILURE_SCREENSHOT));

        for name in names {
            match bucket.signed_link(&run.run, name).await {
                Ok(link) => {
                    evidence.links.insert(name.clone(), link);
                }
                Err(error) => {
                    tracing::warn!("cannot link to the evidence: {error}");
                    return;
                }
            }
        }
        if let Some(first) = evidence.links.values().next() {
            evidence.url = Some(first.clone());
        }
    }

    /// Removes all the evidence of a run, here and in the bucket.
    pub async fn remove_run(&self, run: &Run) {
        let _ = fs::remove_dir_all(self.folder_path(&run.run));
        if run.evidence.is_some() {
            self.remove_folder_from_bucket(&run.run).await;
        }
    }

    /// Removes some files of a folder, here and in the bucket, and the folder if it is then empty.
    pub async fn remove_files(&self, folder: &str, names: &[String]) {
        let path = self.folder_path(folder);
        for name in names {
            let _ = fs::remove_file(path.join(name));
        }
        let _ = fs::remove_dir(path);

        self.remove_from_bucket(folder, |name| names.contains(name))
            .await;
    }

    pub async fn remove_folder_from_bucket(&self, folder: &str) {
        self.remove_from_bucket(folder, |_| true).await;
    }

    async fn remove_from_bucket(&self, folder: &str, should_remove: impl Fn(&String) -> bool) {
        let Some(bucket) = self.bucket else {
            return;
        };

        let removal = async {
            let mut names = bucket.list(folder).await?;
            names.retain(should_remove);
            bucket.remove(folder, &names).await
        };
        if let Err(error) = removal.await {
            tracing::warn!("the evidence of {folder} stays in the bucket: {error}");
        }
    }

    /// Returns the path of a file, if it exists on this machine and lies within the evidence.
    fn local_file(&self, folder: &str, name: &str) -> Option<PathBuf> {
        let root = self.folder_path("").canonicalize().ok()?;
        let path = root.join(folder).join(name).canonicalize().ok()?;
        path.starts_with(&root).then_some(path)
    }
}
