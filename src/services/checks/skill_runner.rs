//! Runs one skill, with the baseline, the model and the evidence storage that it needs.

use std::time::Duration;

use chrono::TimeDelta;

use super::agent_budget::AgentBudget;
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::outcome::{Cause, Run, Trace, Verdict, new_run_id};
use crate::records::{EvidenceFiles, Records, ReferenceScreenshots};
use crate::runner::{self, Driver, FinishedRun, RunContext, RunOptions, RunPurpose};
use crate::secret::{Scrubbed, scrub};
use crate::services::models::Models;
use crate::skills::{Mode, Skill};
use crate::store::StoreError;
use crate::workspace::Workspace;

/// A screenshot after every step slows a check, so the reference screenshots are taken only this
/// often, and when the skill's files change.
const REFERENCE_SCREENSHOTS_LIFETIME: TimeDelta = TimeDelta::days(7);

/// Who finishes a caller's job when its route breaks.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fallback {
    /// Nobody: the run fails
    None,
    /// A model, unless an irreversible step may have been sent
    Agent,
    /// The repair that waits for review, if the skill is down and has one
    Repair,
}

/// Whether a check may take new reference screenshots.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Screenshots {
    RefreshIfOutdated,
    Keep,
}

/// Runs skills. It records neither the run nor the skill's health.
#[derive(Clone, Copy)]
pub struct SkillRunner<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) records: Records<'a>,
    pub(in crate::services) run_context: &'a RunContext,
    pub(in crate::services) evidence: EvidenceFiles<'a>,
    pub(in crate::services) models: Models<'a>,
}

impl SkillRunner<'_> {
    /// Runs a skill against its contract, and confirms a failure after `confirm_after`.
    pub async fn run_check(
        &self,
        skill: &Skill,
        screenshots: Screenshots,
        confirm_after: Duration,
    ) -> Result<FinishedRun, StoreError> {
        let takes_screenshots =
            screenshots == Screenshots::RefreshIfOutdated && self.needs_screenshots(skill).await?;

        let mut run_context = self.run_context.clone();
        run_context.debug |= takes_screenshots;
        run_context.saves_element_pictures = takes_screenshots;
        let runner = SkillRunner {
            run_context: &run_context,
            ..*self
        };
        let finished = runner
            .run(skill, RunPurpose::Check, confirm_after, Fallback::None)
            .await?;

        if takes_screenshots && finished.run.verdict == Verdict::Pass {
            self.replace_screenshots(&finished).await?;
        }
        Ok(finished)
    }

    /// Runs a skill by its own route or command, or by a model.
    #[tracing::instrument(name = "run", skip_all, fields(skill = skill.id(), run))]
    pub(super) async fn run(
        &self,
        skill: &Skill,
        purpose: RunPurpose,
        confirm_after: Duration,
        fallback: Fallback,
    ) -> Result<FinishedRun, StoreError> {
        let run_id = match purpose {
            RunPurpose::Check => self.records.runs().new_check_id(clock::now()).await?,
            RunPurpose::Job { .. } => new_run_id(clock::now()),
        };
        tracing::Span::current().record("run", &run_id);

        // A model does not take over from a test, or from another agent.
        let fallback = if skill.mode() == Mode::Playwright || skill.own_agent().is_some() {
            Fallback::None
        } else {
            fallback
        };
        let config_error = |error: &Diagnostic| {
            let mut finished = config_error_run(skill.id(), error);
            finished.run.run.clone_from(&run_id);
            finished.run.hash = Some(skill.hash.clone());
            finished
        };

        let agent_budget = AgentBudget::for_skill(self.workspace, &self.run_context.store, skill);
        if let Some(budget) = &agent_budget
            && let Err(error) = budget.ensure_some_is_left().await
        {
            return Ok(config_error(&Diagnostic::new(error.to_string())));
        }

        // A policy that does not load may name a model or an agent, so its error is the one to give.
        let may_have_model = self.workspace.has_model() || self.workspace.policy.is_err();
        let is_run_by_model = skill.is_run_by_doer() && may_have_model;
        let mut agent_context = None;
        if is_run_by_model || fallback == Fallback::Agent {
            match self.models.context_for_run(&run_id) {
                Ok(context) => agent_context = Some(context),
                Err(error) => return Ok(config_error(&error)),
            }
        }

        // A job of HTTP requests alone needs nothing from the store, which is slow to open.
        let mut baseline = None;
        if skill.needs_browser() || matches!(purpose, RunPurpose::Check) {
            baseline = self.records.baselines().get(skill.id()).await?;
        }

        let options = RunOptions {
            id: run_id,
            purpose,
            baseline: baseline.as_ref(),
            confirm_after,
            driver: agent_context.as_ref().map(|context| context as &dyn Driver),
        };
        let mut finished = Box::pin(runner::run(self.run_context, skill, options)).await;

        let run = &mut finished.run;
        if let Some(evidence) = &mut run.evidence {
            evidence.url = self.workspace.link_to(&run.run);
            evidence.in_bucket = self.evidence.upload(&run.run).await;
        }
        if let (Some(budget), Some(spend)) = (&agent_budget, &run.spend) {
            budget.charge(spend).await;
        }
        if let Some(context) = agent_context {
            run.spend = Some(context.meter.spend()).filter(|spend| spend.calls > 0);
        }
        Ok(finished)
    }

    /// Returns whether a skill that may pass has no current reference screenshots.
    async fn needs_screenshots(&self, skill: &Skill) -> Result<bool, StoreError> {
        if skill.mode() != Mode::Route || !skill.needs_browser() {
            return Ok(false);
        }
        if let Some(reference) = self.records.reference_screenshots().get(skill.id()).await?
            && reference.hash.as_ref() == Some(&skill.hash)
            && clock::now() - reference.at < REFERENCE_SCREENSHOTS_LIFETIME
        {
            return Ok(false);
        }

        // Files that have changed since a failure may well be its repair.
        let health = self.records.health().of(skill.id()).await?;
        let files_have_changed = health
            .last_run
            .is_some_and(|last| last.hash.as_ref() != Some(&skill.hash));
        Ok(health.runs_since_pass == 0 || files_have_changed)
    }

    async fn replace_screenshots(&self, passed: &FinishedRun) -> Result<(), StoreError> {
        let table = self.records.reference_screenshots();
        let skill = &passed.run.skill;

        let earlier = table.get(skill).await?;
        table
            .put(
                skill,
                &ReferenceScreenshots::new(&passed.run, &passed.trace.files),
            )
            .await?;
        if let Some(earlier) = earlier {
            self.evidence
                .remove_files(&earlier.run, &earlier.files)
                .await;
        }
        Ok(())
    }
}

/// Returns the run of a skill that could not start, because of a mistake in files or settings.
pub fn config_error_run(id: &str, error: &Diagnostic) -> FinishedRun {
    let run = Run {
        verdict: Verdict::Error,
        cause: Some(Cause::Config),
        message: Some(scrub(error.to_string())),
        ..Run::blank(id, clock::now())
    };
    let trace = Trace {
        report: Some(error.clone()),
        ..Trace::default()
    };
    FinishedRun::unattempted(run, Scrubbed::new(&trace))
}
