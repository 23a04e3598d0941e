//! Screenshots of a run that passed, to show beside a later failure.

use serde::{Deserialize, Serialize};

use super::runs::RunRecord;
use super::table::Table;
use crate::clock::Time;
use crate::outcome::Run;
use crate::store::{Record, StoreError};

/// The names of the screenshots that were taken after each step of a passing run, and of its elements.
///
/// They are kept under the skill's id. The files are in that run's evidence folder.
#[derive(Serialize, Deserialize)]
pub struct ReferenceScreenshots {
    pub run: String,
    pub at: Time,

    /// The hash of the skill's files at that run.
    pub hash: Option<String>,

    pub files: Vec<String>,
}

impl Record for ReferenceScreenshots {
    const KIND: &'static str = "album";
}

impl ReferenceScreenshots {
    /// Picks the screenshots of steps from a run's evidence files.
    pub fn new(run: &Run, evidence_files: &[String]) -> Self {
        let frames = evidence_files
            .iter()
            .filter(|name| name.contains("frame-") || name.contains("element-"));
        Self {
            run: run.run.clone(),
            at: run.started_at,
            hash: run.hash.clone(),
            files: frames.cloned().collect(),
        }
    }

    /// Returns the screenshot that follows this many steps, in the case in which `failed` ended.
    fn after_step(&self, failed: &Run, number: usize) -> Option<ReferenceScreenshot> {
        let prefix = match failed.case {
            None | Some(0) => format!("frame-{number:03}"),
            Some(case) => format!("case-{case}-frame-{number:03}"),
        };
        let name = self.files.iter().find(|name| name.starts_with(&prefix))?;
        Some(ReferenceScreenshot {
            run: self.run.clone(),
            at: self.at,
            name: name.clone(),
        })
    }
}

/// One file of [`ReferenceScreenshots`].
#[derive(Serialize)]
pub struct ReferenceScreenshot {
    run: String,
    at: Time,
    name: String,
}

impl Table<'_, ReferenceScreenshots> {
    /// Returns, for each step of a run that failed, the page after it when the skill last passed.
    pub async fn for_steps(
        &self,
        failure: &RunRecord,
    ) -> Result<Vec<Option<ReferenceScreenshot>>, StoreError> {
        let Some(reference) = self.before(&failure.run).await? else {
            return Ok(Vec::new());
        };
        let numbers = 1..=failure.trace.steps.len();
        Ok(numbers
            .map(|number| reference.after_step(&failure.run, number))
            .collect())
    }

    /// Returns how the page at which a run failed looked when the skill last passed.
    ///
    /// For a failed step, that is the page on which the step began. For a failed contract, it is
    /// the last page.
    pub async fn matching(
        &self,
        failure: &RunRecord,
    ) -> Result<Option<ReferenceScreenshot>, StoreError> {
        let mut steps_completed = failure.trace.steps.len();
        if failure.run.step.is_some() {
            steps_completed = steps_completed.saturating_sub(1);
        }
        let reference = self.before(&failure.run).await?;
        Ok(reference
            .and_then(|reference| reference.after_step(&failure.run, steps_completed.max(1))))
    }

    /// Returns the screenshots of an earlier run of the same files.
    async fn before(&self, run: &Run) -> Result<Option<ReferenceScreenshots>, StoreError> {
        let reference = self.get(&run.skill).await?;
        Ok(reference
            .filter(|reference| reference.hash == run.hash && reference.at < run.started_at))
    }
}
