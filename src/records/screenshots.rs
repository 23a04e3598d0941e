//! Screenshots of a run that passed, to show beside a later failure.

use serde::{Deserialize, Serialize};

use super::runs::RunRecord;
use super::table::Table;
use crate::clock::Time;
use crate::outcome::Run;
use crate::store::{Record, StoreError};

/// The names of the screenshots that were taken after each step of a passing run.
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
        let frames = evidence_files.iter().filter(|name| name.contains("frame-"));
        Self {
            run: run.run.clone(),
            at: run.started_at,
            hash: run.hash.clone(),
            files: frames.cloned().collect(),
        }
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
    /// Returns how the page at which a run failed looked when the skill last passed.
    ///
    /// For a failed step, that is the page on which the step began. For a failed contract, it is
    /// the last page.
    pub async fn matching(
        &self,
        failure: &RunRecord,
    ) -> Result<Option<ReferenceScreenshot>, StoreError> {
        let run = &failure.run;
        let Some(reference) = self.get(&run.skill).await? else {
            return Ok(None);
        };
        if reference.hash != run.hash || reference.at >= run.started_at {
            return Ok(None);
        }

        let prefix = frame_prefix(failure);
        let name = reference
            .files
            .into_iter()
            .find(|name| name.starts_with(&prefix));
        Ok(name.map(|name| ReferenceScreenshot {
            run: reference.run,
            at: reference.at,
            name,
        }))
    }
}

/// Returns the start of the name of the screenshot that follows the last step that succeeded.
fn frame_prefix(failure: &RunRecord) -> String {
    let mut steps_completed = failure.trace.steps.len();
    if failure.run.step.is_some() {
        steps_completed = steps_completed.saturating_sub(1);
    }
    let number = steps_completed.max(1);

    match failure.run.case {
        None | Some(0) => format!("frame-{number:03}"),
        Some(case) => format!("case-{case}-frame-{number:03}"),
    }
}
