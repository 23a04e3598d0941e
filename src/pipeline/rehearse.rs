//! Replays a recording, and makes a skill of it only if it passes.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::{Checked, Error, Pipeline, Watcher};
use crate::clock;
use crate::outcome::{Aim, Cause, Repair, new_run_id};
use crate::repair::RepairRequest;
use crate::runner::{self, Finished, Purpose, RunOptions};
use crate::skills::{Bundle, Files, Skill};
use crate::store::StoreError;

pub struct Rehearsal {
    pub checked: Checked,
    /// What search added for the route to pass, such as a hover that opens a menu.
    pub amended: Option<Repair>,
    /// In `skills/` if it passed, and otherwise among the evidence.
    pub folder: PathBuf,
}

impl Pipeline {
    pub async fn rehearse(
        &self,
        id: &str,
        files: &Bundle,
        watcher: &dyn Watcher,
    ) -> Result<Rehearsal, Error> {
        let stage = self.run_context.evidence_folder(&new_run_id(clock::now()));
        let folder = stage.join("skills").join(id);
        self.workspace
            .state
            .folder("evidence")
            .map_err(StoreError::from)?;
        files.write_new(&folder)?;
        let load = || Skill::link(&Arc::new(Files::read(&stage, id)?), &self.workspace.shelf);
        let (skill, mut amended) = (load()?, None);
        let mut finished = self.replay(&skill).await;
        if finished.run.cause == Some(Cause::Drift) && !skill.contract().expect.is_empty() {
            amended = self
                .commission(&skill, RepairRequest::new(Aim::Repair), watcher)
                .await?
                .result
                .repair()
                .cloned();
        }
        if let Some(repair) = &amended {
            repair.apply(&stage)?;
            finished = self.replay(&load()?).await;
        }
        let folder = match finished.run.verdict.passed() {
            false => folder,
            true => {
                let home = self.workspace.new_folder(id)?;
                Bundle::read(&folder)?.0.write_new(&home)?;
                self.record(&finished, None).await?;
                home
            }
        };
        Ok(Rehearsal {
            checked: Checked {
                run: finished.run,
                trace: finished.trace,
            },
            amended,
            folder,
        })
    }

    async fn replay(&self, skill: &Skill) -> Finished {
        let id = new_run_id(clock::now());
        let order = RunOptions {
            id,
            purpose: Purpose::Check,
            baseline: None,
            confirm_after: Duration::ZERO,
            driver: None,
        };
        runner::run(&self.run_context, skill, order).await
    }
}
