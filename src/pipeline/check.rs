//! Runs a skill, as a check or as a caller's job.

use std::time::Duration;

use indexmap::IndexMap;

use super::{Error, Pipeline};
use crate::clock::{self, Time};
use crate::diagnostic::Diagnostic;
use crate::health::Health;
use crate::outcome::{Cause, Outputs, Run, Trace, Verdict, Warning, new_run_id};
use crate::runner::{self, Baseline, Driver, Finished, Purpose, RunOptions};
use crate::secret::{Scrubbed, scrub};
use crate::skills::{Irreversible, Mode, Skill};
use crate::store::{Batch, Lock, StoreError};

#[derive(Clone, Copy)]
pub enum Occasion {
    Asked,
    /// It serves every slot up to now.
    Slot {
        confirm_after: Duration,
    },
}

/// Who finishes a caller's job when its route breaks.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fallback {
    /// Nobody: the run fails
    None,
    /// A model, unless an irreversible step may have been sent
    Agent,
}

/// How far a caller's job may go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JobMode {
    /// The caller was promised that nothing is committed, so a command runs only if it supports previews.
    Preview,
    /// It stops before an irreversible step. A command runs as it does in a check.
    Run,
    Commit,
}

pub struct JobResult {
    /// With tokens hidden, as it is stored.
    pub checked: Checked,
    pub outputs_for_caller: Scrubbed<Outputs>,
}

/// Shows that no other check of a skill is under way, and keeps any from starting.
pub struct SkillLock {
    _lock: Lock,
}

pub struct Checked {
    pub run: Run,
    pub trace: Scrubbed<Trace>,
}

impl Pipeline {
    /// Runs a skill and records the run. A skill that does not load gives a run too, with the cause `config`.
    ///
    /// If another check of the skill is under way, this one waits for it.
    pub async fn check(&self, id: &str, occasion: Occasion) -> Result<Checked, Error> {
        let lock = self.lock_skill(id, None).await?;
        self.check_locked(id, occasion, lock).await
    }

    pub async fn check_locked(
        &self,
        id: &str,
        occasion: Occasion,
        _lock: SkillLock,
    ) -> Result<Checked, Error> {
        let now = clock::now();
        let (served, slot, confirm_after) = match occasion {
            Occasion::Asked => (None, None, Duration::ZERO),
            Occasion::Slot { confirm_after } => {
                let health = self.store.get_or_default::<Health>(id).await?.value;
                (
                    Some(now),
                    health.slot_due(&self.workspace.timetable(id), now),
                    confirm_after,
                )
            }
        };
        let mut finished = match &self.workspace.skills[id] {
            Err(error) => unloadable(id, error),
            Ok(skill) => {
                if skill.check_commits() {
                    self.record_intent(id, served).await?;
                }
                self.examine(skill, served.is_some(), confirm_after).await?
            }
        };
        finished.run.slot = slot;
        self.update_holds(&finished.run).await?;
        self.record(&finished, served).await?;
        count(&finished.run);
        Ok(self
            .with_links(Checked {
                run: finished.run,
                trace: finished.trace,
            })
            .await)
    }

    /// Without `may_commit`, a skill whose check could take an irreversible step gets a preview in its place.
    pub async fn check_or_preview(&self, id: &str, may_commit: bool) -> Result<Checked, Error> {
        let could_commit =
            |skill: &Skill| skill.check_commits() || skill.ensure_previewable().is_err();
        if may_commit || !self.workspace.skill(id).is_some_and(could_commit) {
            return self.check(id, Occasion::Asked).await;
        }
        let checked = self
            .job(id, IndexMap::new(), JobMode::Preview, Fallback::None)
            .await?
            .checked;
        self.update_holds(&checked.run).await?;
        Ok(checked)
    }

    /// One of the checks that a command asked for at `asked_at`.
    ///
    /// It is left out if the site has refused its credentials to another of them.
    pub async fn check_in_batch(
        &self,
        id: &str,
        may_commit: bool,
        asked_at: Time,
    ) -> Result<Checked, Error> {
        let turn = self.wait_for_credentials(id).await?;
        if self
            .held_since(id)
            .await?
            .is_some_and(|since| since >= asked_at)
        {
            let error = Diagnostic::new(format!(
                "{id} was not run: the site has just refused its credentials"
            ))
            .help(format!(
                "check the account and its secret, then: skillkeeper check {id}"
            ));
            let Finished { run, trace, .. } = unloadable(id, &error);
            return Ok(Checked {
                run: Run {
                    verdict: Verdict::Fail,
                    cause: Some(Cause::Login),
                    ..run
                },
                trace,
            });
        }
        let checked = self.check_or_preview(id, may_commit).await?;
        turn.end(&checked.run);
        Ok(checked)
    }

    /// Takes the skill's lock at once, unless a check or a job of it is under way.
    pub async fn try_lock_skill(&self, id: &str) -> Result<Option<SkillLock>, StoreError> {
        if self
            .store
            .lock(&job_lock_name(id), Duration::ZERO)
            .await?
            .is_none()
        {
            return Ok(None);
        }
        let lock = self
            .store
            .lock(&lock_name(id, None), Duration::ZERO)
            .await?;
        Ok(lock.map(|_lock| SkillLock { _lock }))
    }

    /// No skill is checked twice at once from one location, whichever processes ask.
    pub(super) async fn lock_skill(
        &self,
        id: &str,
        location: Option<&str>,
    ) -> Result<SkillLock, StoreError> {
        let longest = self
            .workspace
            .skill(id)
            .map_or(Duration::ZERO, longest_check);
        let timeout = longest + self.workspace.settings.confirm_after().0;
        let _lock = self
            .store
            .lock(&lock_name(id, location), timeout)
            .await?
            .ok_or(StoreError::Busy)?;
        Ok(SkillLock { _lock })
    }

    /// A check that is not yet recorded.
    pub(super) async fn examine(
        &self,
        skill: &Skill,
        may_take_album: bool,
        confirm_after: Duration,
    ) -> Result<Finished, Error> {
        let (takes_album, mut own) = (
            may_take_album && self.wants_album(skill).await?,
            self.clone(),
        );
        own.run_context.debug |= takes_album;
        let finished = own
            .run(skill, Purpose::Check, confirm_after, Fallback::None)
            .await?;
        if takes_album {
            self.keep_album(&finished.run, &finished.trace.files)
                .await?;
        }
        Ok(finished)
    }

    /// Does the job once. It changes no state: a failure is kept for `show`, and asks a running daemon for a check.
    pub async fn job(
        &self,
        id: &str,
        inputs: IndexMap<String, String>,
        mode: JobMode,
        fallback: Fallback,
    ) -> Result<JobResult, Error> {
        let skill = self.workspace.skills[id].as_ref().map_err(Clone::clone);
        let runnable = skill.and_then(|skill| mode.permits(skill).map(|()| skill));
        let Finished {
            run,
            trace,
            outputs_for_caller,
            ..
        } = match runnable {
            Err(error) => unloadable(id, &error),
            Ok(skill) => {
                // Jobs run side by side, so this only shows that there is one, and keeps none waiting.
                let _lock = self
                    .store
                    .lock(&job_lock_name(id), Duration::ZERO)
                    .await
                    .ok();
                let purpose = Purpose::Job {
                    inputs,
                    commit: mode == JobMode::Commit,
                };
                self.run(skill, purpose, Duration::ZERO, fallback).await?
            }
        };
        let checked = Checked { run, trace };
        // The job may have been done, so its caller must get the result whatever happens here.
        if (checked.run.verdict == Verdict::Fail
            || checked.run.warnings.contains(&Warning::Fallback))
            && let Err(error) = self.pass_on(&checked).await
        {
            tracing::warn!("the failure was not recorded: {error}");
        }
        Ok(JobResult {
            checked: self.with_links(checked).await,
            outputs_for_caller,
        })
    }

    /// Picks who drives: the skill's own route or command, or a model.
    async fn run(
        &self,
        skill: &Skill,
        purpose: Purpose,
        confirm_after: Duration,
        fallback: Fallback,
    ) -> Result<Finished, Error> {
        let id = new_run_id(clock::now());
        let needs_model = fallback == Fallback::Agent
            || (skill.mode() == Mode::Agent && self.workspace.has_model());
        let agent_context = match needs_model.then(|| self.agent_context_for(&id)).transpose() {
            Ok(agent_context) => agent_context,
            Err(error) => {
                let unrun = unloadable(skill.id(), &error);
                return Ok(Finished {
                    run: Run {
                        hash: Some(skill.hash.clone()),
                        ..unrun.run
                    },
                    ..unrun
                });
            }
        };
        // A caller's requests need nothing from the store, which is slow to open.
        let needs_baseline = skill.needs_browser() || matches!(purpose, Purpose::Check);
        let baseline = if needs_baseline {
            self.store.value::<Baseline>(skill.id()).await?
        } else {
            None
        };
        let driver = agent_context
            .as_ref()
            .map(|agent_context| agent_context as &dyn Driver);
        let mut finished = runner::run(
            &self.run_context,
            skill,
            RunOptions {
                id,
                purpose,
                baseline: baseline.as_ref(),
                confirm_after,
                driver,
            },
        )
        .await;
        if let Some(evidence) = &mut finished.run.evidence {
            evidence.url = self.workspace.link_to(&finished.run.run);
            evidence.in_bucket = self.share_evidence(&finished.run.run).await;
        }
        finished.run.spend = agent_context
            .map(|agent_context| agent_context.meter.spend())
            .filter(|spend| spend.calls > 0);
        Ok(finished)
    }

    async fn pass_on(&self, Checked { run, trace }: &Checked) -> Result<(), Error> {
        let mut batch = Batch::default();
        super::record::keep(&mut batch, run, trace);
        self.store.commit(batch).await?;
        if self.store.has_daemon().await?
            && !run.committed
            && !run.cause.is_some_and(Cause::turns_us_away)
        {
            let ask = |health: Option<Health>| {
                Some(Health {
                    requested: Some(clock::now()),
                    ..health.unwrap_or_default()
                })
            };
            self.store.update(&run.skill, ask).await?;
        }
        Ok(())
    }

    /// Spends the slot before the run, so that a crash after an irreversible step cannot lead to a second one.
    pub(super) async fn record_intent(&self, id: &str, served: Option<Time>) -> Result<(), Error> {
        let spend = |health: Option<Health>| {
            let health = health.unwrap_or_default();
            Some(Health {
                served: served.or(health.served).or(Some(clock::now())),
                requested: None,
                ..health
            })
        };
        Ok(self.store.update(id, spend).await?)
    }
}

impl JobMode {
    fn permits(self, skill: &Skill) -> Result<(), Diagnostic> {
        // Under `allow`, the contract itself says that the job cannot be taken back.
        let is_known_to_commit = skill.contract().irreversible == Irreversible::Allow;
        match self {
            Self::Preview => skill.ensure_previewable(),
            Self::Run if is_known_to_commit => skill.ensure_previewable(),
            Self::Run | Self::Commit => Ok(()),
        }
    }
}

fn lock_name(id: &str, location: Option<&str>) -> String {
    format!(
        "skill-{}@{}",
        id.replace('/', "--"),
        location.unwrap_or_default()
    )
}

fn job_lock_name(id: &str) -> String {
    format!("job-{}", id.replace('/', "--"))
}

/// Two attempts at each case.
pub(super) fn longest_check(skill: &Skill) -> Duration {
    skill.contract().timeout().0 * 2 * skill.contract().checked_cases().len() as u32
}

pub(super) fn unloadable(id: &str, error: &Diagnostic) -> Finished {
    let run = Run {
        verdict: Verdict::Error,
        cause: Some(Cause::Config),
        message: Some(scrub(error.to_string())),
        ..Run::blank(id, clock::now())
    };
    Finished::unattempted(
        run,
        Scrubbed::new(&Trace {
            report: Some(error.clone()),
            ..Trace::default()
        }),
    )
}

pub(super) fn count(run: &Run) {
    let (skill, cause) = (run.skill.clone(), run.cause.map_or("", Cause::name));
    metrics::counter!("skillkeeper_runs_total", "skill" => skill.clone(), "verdict" => run.verdict.name(), "cause" => cause).increment(1);
    metrics::histogram!("skillkeeper_run_duration_seconds", "skill" => skill)
        .record(Duration::from_millis(run.duration_ms));
}
