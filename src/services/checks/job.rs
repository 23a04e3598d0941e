//! Runs a skill for a caller, with the caller's inputs.

use std::time::Duration;

use indexmap::IndexMap;

use super::locks::SkillLocks;
use super::skill_runner::{Fallback, SkillRunner, config_error_run};
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::health::Health;
use crate::outcome::{Cause, Outputs, Proposal, Run, Verdict, Warning};
use crate::records::{EvidenceFiles, Records, RunRecord, Runs};
use crate::runner::RunPurpose;
use crate::secret::{Scrubbed, scrub};
use crate::services::proposals::Proposals;
use crate::skills::{Irreversible, Skill};
use crate::store::{Batch, StoreError};
use crate::workspace::Workspace;

/// How far a caller's job may go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JobMode {
    /// Nothing may be committed, so a command runs only if it supports previews.
    Preview,

    /// A route stops before an irreversible step. A command runs as it does in a check.
    Run,

    /// Irreversible steps are taken.
    Commit,
}

impl JobMode {
    /// Refuses a skill that might commit something in a mode that does not allow it.
    fn ensure_allows(self, skill: &Skill) -> Result<(), Diagnostic> {
        // Under `allow`, the contract itself says that the job cannot be undone.
        let is_known_to_commit = skill.contract().irreversible == Irreversible::Allow;

        match self {
            Self::Preview => skill.ensure_previewable(),
            Self::Run if is_known_to_commit => skill.ensure_previewable(),
            Self::Run | Self::Commit => Ok(()),
        }
    }
}

/// What a job came to.
pub struct JobResult {
    /// The run as it is stored, with tokens hidden.
    pub record: RunRecord,

    /// The outputs with the tokens that the caller asked for.
    pub outputs_for_caller: Scrubbed<Outputs>,
}

/// Runs callers' jobs.
#[derive(Clone, Copy)]
pub struct Jobs<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) records: Records<'a>,
    pub(in crate::services) evidence: EvidenceFiles<'a>,
    pub(in crate::services) locks: SkillLocks<'a>,
    pub(in crate::services) runner: SkillRunner<'a>,
    pub(in crate::services) proposals: Proposals<'a>,
}

impl Jobs<'_> {
    /// Does a skill's job once.
    ///
    /// The skill's health does not change. A failure is kept for `show`, and asks a running daemon
    /// to check the skill.
    pub async fn run(
        &self,
        id: &str,
        inputs: IndexMap<String, String>,
        mode: JobMode,
        fallback: Fallback,
    ) -> Result<JobResult, StoreError> {
        let finished = match self.runnable_skill(id, mode) {
            Ok(skill) => {
                let _running = self.locks.mark_job(id).await;
                let purpose = RunPurpose::Job {
                    inputs,
                    commit: mode == JobMode::Commit,
                };
                let mut waiting = None;
                if fallback == Fallback::Repair {
                    waiting = self.proposals.waiting_repair(skill).await?;
                }

                let skill = waiting.as_ref().map_or(skill, |(repaired, _)| repaired);
                let mut finished = self
                    .runner
                    .run(skill, purpose, Duration::ZERO, fallback)
                    .await?;
                if let Some((_, proposal)) = &waiting {
                    note_repair_was_used(&mut finished.run, proposal);
                }
                finished
            }
            Err(error) => config_error_run(id, &error),
        };
        let mut record = RunRecord {
            run: Run {
                environment: self.workspace.environment().map(String::from),
                ..finished.run
            },
            trace: finished.trace,
        };

        // The job may have been done, so its caller must get the result even if the store fails.
        let model_took_over =
            fallback == Fallback::Agent && record.run.warnings.contains(&Warning::Fallback);
        let route_failed = record.run.verdict == Verdict::Fail || model_took_over;
        if route_failed && let Err(error) = self.report_failure(&record).await {
            tracing::warn!("the failure was not recorded: {error}");
        }

        self.evidence
            .add_links(&mut record.run, &record.trace.files)
            .await;
        Ok(JobResult {
            record,
            outputs_for_caller: finished.outputs_for_caller,
        })
    }

    fn runnable_skill(&self, id: &str, mode: JobMode) -> Result<&Skill, Diagnostic> {
        let skill = self.workspace.skills[id].as_ref().map_err(Clone::clone)?;
        mode.ensure_allows(skill)?;
        Ok(skill)
    }

    /// Keeps a failed job, and asks a running daemon for a check if that can do no harm.
    async fn report_failure(&self, record: &RunRecord) -> Result<(), StoreError> {
        if self.workspace.is_preview_deployment {
            return Ok(());
        }

        let run = &record.run;
        let mut batch = Batch::default();
        Runs::add(&mut batch, run, &record.trace);
        self.records.commit(batch).await?;

        let was_turned_away = run.cause.is_some_and(Cause::risks_lockout);
        if self.records.has_daemon().await? && !run.committed && !was_turned_away {
            let request_check =
                |health: &mut Health| health.check_requested_at = Some(clock::now());
            self.records
                .health()
                .upsert(&run.skill, request_check)
                .await?;
        }
        Ok(())
    }
}

fn note_repair_was_used(run: &mut Run, proposal: &Proposal) {
    let note = format!(
        "the skill is down, so the repair in {} was used",
        proposal.location
    );
    run.warnings.push(Warning::Fallback);
    run.message = Some(scrub(match &run.message {
        Some(message) => format!("{message}; {note}"),
        None => note,
    }));
}
