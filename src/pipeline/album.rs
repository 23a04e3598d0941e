//! Pictures of a run that passed, to set beside a later failure.
//!
//! A picture after every step slows a check, so the daemon takes them only once a week, and when the files change.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::{Checked, Pipeline};
use crate::clock::{self, Time};
use crate::health::Health;
use crate::outcome::{Run, Verdict};
use crate::skills::{Mode, Skill};
use crate::store::{Record, StoreError};

const RETAKE: TimeDelta = TimeDelta::days(7);

/// Kept under the skill's id.
#[derive(Serialize, Deserialize)]
pub(super) struct ReferenceScreenshots {
    pub run: String,
    at: Time,
    hash: Option<String>,
    files: Vec<String>,
}

impl Record for ReferenceScreenshots {
    const KIND: &'static str = "album";
}

#[derive(Serialize)]
pub struct Picture {
    run: String,
    at: Time,
    name: String,
}

impl Pipeline {
    pub(super) async fn wants_album(&self, skill: &Skill) -> Result<bool, StoreError> {
        let is_current = |album: ReferenceScreenshots| {
            album.hash.as_ref() == Some(&skill.hash) && clock::now() - album.at < RETAKE
        };
        Ok(skill.mode() == Mode::Route
            && skill.needs_browser()
            && !self.store.value(skill.id()).await?.is_some_and(is_current)
            && self
                .store
                .get_or_default::<Health>(skill.id())
                .await?
                .value
                .troubles
                == 0)
    }

    pub(super) async fn keep_album(&self, run: &Run, files: &[String]) -> Result<(), StoreError> {
        if run.verdict != Verdict::Pass {
            return Ok(());
        }
        let files = files
            .iter()
            .filter(|name| name.contains("frame-"))
            .cloned()
            .collect();
        let earlier = self.store.value::<ReferenceScreenshots>(&run.skill).await?;
        self.store
            .put(
                &run.skill,
                &ReferenceScreenshots {
                    run: run.run.clone(),
                    at: run.started_at,
                    hash: run.hash.clone(),
                    files,
                },
            )
            .await?;
        for ReferenceScreenshots { run, files, .. } in earlier.iter() {
            files.iter().for_each(|name| {
                _ = std::fs::remove_file(self.run_context.evidence_folder(run).join(name))
            });
            let _ = std::fs::remove_dir(self.run_context.evidence_folder(run));
            self.unshare_evidence(run, |name| files.contains(name))
                .await;
        }
        Ok(())
    }

    /// The page on which the step that failed began, or for a contract that failed the last one.
    pub async fn last_good_picture(
        &self,
        Checked { run, trace }: &Checked,
    ) -> Result<Option<Picture>, StoreError> {
        let album = self
            .store
            .value::<ReferenceScreenshots>(&run.skill)
            .await?
            .filter(|album| album.hash == run.hash && album.at < run.started_at);
        let number = trace
            .steps
            .len()
            .saturating_sub(run.step.map_or(0, |_| 1))
            .max(1);
        let case = run
            .case
            .filter(|case| *case > 0)
            .map(|case| format!("case-{case}-"))
            .unwrap_or_default();
        Ok(
            album.and_then(|ReferenceScreenshots { run, at, files, .. }| {
                Some(Picture {
                    run,
                    at,
                    name: files
                        .into_iter()
                        .find(|name| name.starts_with(&format!("{case}frame-{number:03}")))?,
                })
            }),
        )
    }
}
