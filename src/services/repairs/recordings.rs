//! Replays a recording, and makes a skill of it only if it passes.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::engine::RepairEngine;
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::outcome::{Aim, Cause, Repair, new_run_id};
use crate::records::RunRecord;
use crate::repair::{RepairRequest, Watcher};
use crate::runner::{self, FinishedRun, RunContext, RunOptions, RunPurpose};
use crate::services::checks::results::CheckResults;
use crate::services::error::ServiceError;
use crate::skills::{FolderContents, Skill, SkillSources};
use crate::store::StoreError;
use crate::workspace::Workspace;

/// What came of replaying a recording.
pub struct VerifiedRecording {
    /// The last replay.
    pub record: RunRecord,

    /// What search added to make the route pass, such as a hover that opens a menu.
    pub repair: Option<Repair>,

    /// Where the files are: in `skills/` if the replay passed, and otherwise among the evidence.
    pub folder: PathBuf,
}

/// Turns recordings into skills.
#[derive(Clone, Copy)]
pub struct Recordings<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) run_context: &'a RunContext,
    pub(in crate::services) results: CheckResults<'a>,
    pub(in crate::services) engine: RepairEngine<'a>,
}

impl Recordings<'_> {
    /// Replays recorded files in a staging folder, and copies them to `skills/` if they pass.
    pub async fn verify(
        &self,
        id: &str,
        files: &FolderContents,
        watcher: &dyn Watcher,
    ) -> Result<VerifiedRecording, ServiceError> {
        let evidence = self
            .workspace
            .state
            .folder("evidence")
            .map_err(StoreError::from)?;
        let staging_root = evidence.join(new_run_id(clock::now()));
        let mut folder = staging_root.join("skills").join(id);
        files.write_new(&folder)?;

        let skill = self.load(&staging_root, id)?;
        let mut finished = self.replay(&skill).await;

        let mut repair = None;
        if finished.run.cause == Some(Cause::Drift) && !skill.contract().expect.is_empty() {
            let request = RepairRequest::new(Aim::Repair);
            let report = self.engine.search(&skill, request, watcher).await?;
            repair = report.result.repair().cloned();
        }
        if let Some(repair) = &repair {
            repair.apply(&staging_root)?;
            finished = self.replay(&self.load(&staging_root, id)?).await;
        }

        if finished.run.verdict.passed() {
            let destination = self.workspace.new_folder(id)?;
            let (verified_files, _) = FolderContents::read(&folder)?;
            verified_files.write_new(&destination)?;
            self.results.record(&finished, None).await?;
            folder = destination;
        }
        Ok(VerifiedRecording {
            record: finished.into(),
            repair,
            folder,
        })
    }

    fn load(&self, root: &Path, id: &str) -> Result<Skill, Diagnostic> {
        Skill::link(
            &Arc::new(SkillSources::read(root, id)?),
            &self.workspace.skill_index,
        )
    }

    async fn replay(&self, skill: &Skill) -> FinishedRun {
        let options = RunOptions {
            id: new_run_id(clock::now()),
            purpose: RunPurpose::Check,
            baseline: None,
            confirm_after: Duration::ZERO,
            driver: None,
        };
        runner::run(self.run_context, skill, options).await
    }
}
