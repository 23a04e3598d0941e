//! Evidence is written on the machine that does the run. With a bucket, every other machine finds it there.
//!
//! Trouble with the bucket is logged, and fails no run.

use std::path::PathBuf;

use super::{Checked, Pipeline};
use crate::outcome::Run;
use crate::store::{Bucket, file_name};

const PICTURE: &str = "failure.png";

impl Pipeline {
    /// A file in the evidence. No name and no link leads out of that folder.
    pub async fn evidence(&self, folder: &str, name: &str) -> Option<Vec<u8>> {
        if file_name(folder) != folder || file_name(name) != name {
            return None;
        }
        match self.local_evidence(folder, name) {
            Some(path) => tokio::fs::read(path).await.ok(),
            None => self
                .run_context
                .bucket
                .as_ref()?
                .read(folder, name)
                .await
                .ok(),
        }
    }

    /// Those of a run's files that retention has left.
    pub async fn surviving_evidence(&self, run: &Run, mut names: Vec<String>) -> Vec<String> {
        let shared = match self
            .run_context
            .bucket
            .as_ref()
            .filter(|_| run.evidence.is_some())
        {
            Some(bucket) => bucket.names(&run.run).await.unwrap_or_default(),
            None => Vec::new(),
        };
        names.retain(|name| shared.contains(name) || self.local_evidence(&run.run, name).is_some());
        names
    }

    /// The picture of a failure, as a file on this machine.
    pub(super) async fn picture_of(&self, run: &Run, files: &[String]) -> Option<PathBuf> {
        let name = files.iter().find(|name| name.ends_with(PICTURE))?;
        if self.local_evidence(&run.run, name).is_none() {
            let content = self.evidence(&run.run, name).await?;
            let folder = self
                .workspace
                .state
                .folder(&format!("evidence/{}", run.run))
                .ok()?;
            tokio::fs::write(folder.join(name), content).await.ok()?;
        }
        self.local_evidence(&run.run, name)
    }

    /// Says whether the folder is now in the bucket.
    pub async fn share_evidence(&self, folder: &str) -> bool {
        let Some(bucket) = &self.run_context.bucket else {
            return false;
        };
        let sent = bucket
            .upload(&self.run_context.evidence_folder(folder))
            .await;
        sent.inspect_err(|error| {
            tracing::warn!("the evidence of {folder} stays on this machine: {error}")
        })
        .is_ok()
    }

    pub(super) async fn unshare_evidence(&self, folder: &str, goes: impl Fn(&String) -> bool) {
        let Some(bucket) = &self.run_context.bucket else {
            return;
        };
        let remove = async {
            let mut names = bucket.names(folder).await?;
            names.retain(goes);
            bucket.remove(folder, &names).await
        };
        remove.await.unwrap_or_else(|error| {
            tracing::warn!("the evidence of {folder} stays in the bucket: {error}")
        });
    }

    pub async fn with_links(&self, mut checked: Checked) -> Checked {
        add_links(
            self.run_context.bucket.as_ref(),
            &mut checked.run,
            &checked.trace.files,
        )
        .await;
        checked
    }

    fn local_evidence(&self, folder: &str, name: &str) -> Option<PathBuf> {
        let top = self.run_context.evidence_folder("").canonicalize().ok()?;
        top.join(folder)
            .join(name)
            .canonicalize()
            .ok()
            .filter(|path| path.starts_with(&top))
    }
}

/// Gives a run that is about to be shown fresh links to its files, the picture of a failure first.
pub async fn add_links(bucket: Option<&Bucket>, run: &mut Run, files: &[String]) {
    let Some((bucket, evidence)) = bucket.zip(run.evidence.as_mut().filter(|it| it.in_bucket))
    else {
        return;
    };
    let (pictures, others): (Vec<_>, Vec<_>) =
        files.iter().partition(|name| name.ends_with(PICTURE));
    for name in pictures.into_iter().chain(others) {
        match bucket.link(&run.run, name).await {
            Ok(link) => drop(evidence.links.insert(name.clone(), link)),
            Err(error) => return tracing::warn!("cannot link to the evidence: {error}"),
        }
    }
    evidence.url = evidence
        .links
        .values()
        .next()
        .cloned()
        .or(evidence.url.take());
}
