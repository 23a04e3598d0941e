//! Has a model find a first route for a skill, or a better one.

use indexmap::IndexMap;

use super::engine::RepairEngine;
use super::not_attempted::NotAttempted;
use super::progress::ProgressLog;
use crate::agent::{AgentContext, RecordedStep};
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::health::{Event, Improvement, Notice};
use crate::outcome::{Aim, FileChange, Objective, Repair, RepairOutcome, RepairReport, Run};
use crate::records::Records;
use crate::repair::{RepairRequest, Watcher};
use crate::runner::{NotRepairable, job_case};
use crate::services::error::ServiceError;
use crate::services::models::Models;
use crate::services::proposals::Proposals;
use crate::services::scheduling::Scheduling;
use crate::skills::{ContractDraft, Mode, Skill};
use crate::store::StoreError;
use crate::workspace::Workspace;

/// Further sets of inputs that a new route must work with.
pub type OtherInputs = Vec<IndexMap<String, String>>;

/// Learns and optimises routes. It changes no file.
#[derive(Clone, Copy)]
pub struct Learning<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) records: Records<'a>,
    pub(in crate::services) scheduling: Scheduling<'a>,
    pub(in crate::services) models: Models<'a>,
    pub(in crate::services) engine: RepairEngine<'a>,
    pub(in crate::services) proposals: Proposals<'a>,
}

impl Learning<'_> {
    /// Learns a route for a skill that has a contract and no route.
    pub async fn learn(
        &self,
        id: &str,
        other_inputs: OtherInputs,
        watcher: &dyn Watcher,
    ) -> Result<RepairReport, ServiceError> {
        let skill = self.workspace.skills[id].as_ref()?;
        let agent_context = self.models.new_context()?;
        ensure_learnable(skill)?;
        ensure_inputs_exist(skill, &other_inputs)?;

        let request = RepairRequest {
            other_inputs,
            agent_context: Some(&agent_context),
            ..RepairRequest::new(Aim::Learn)
        };
        self.engine.search(skill, request, watcher).await
    }

    /// Learns a route for a new skill, and drafts a contract that expects each of its outputs.
    pub async fn create(
        &self,
        id: &str,
        contract_draft: &ContractDraft,
        other_inputs: OtherInputs,
        watcher: &dyn Watcher,
    ) -> Result<RepairReport, ServiceError> {
        let agent_context = self.models.new_context()?;
        let request = RepairRequest {
            other_inputs,
            agent_context: Some(&agent_context),
            ..RepairRequest::new(Aim::Learn)
        };
        self.learn_new_skill(id, contract_draft, request, watcher)
            .await
    }

    /// Like [`Self::create`], starting from steps that have already done the job once.
    pub(super) async fn create_from_steps(
        &self,
        id: &str,
        contract_draft: &ContractDraft,
        steps: Vec<RecordedStep>,
        agent_context: &AgentContext,
        watcher: &dyn Watcher,
    ) -> Result<RepairReport, ServiceError> {
        let request = RepairRequest {
            seed: steps,
            agent_context: Some(agent_context),
            ..RepairRequest::new(Aim::Learn)
        };
        self.learn_new_skill(id, contract_draft, request, watcher)
            .await
    }

    async fn learn_new_skill(
        &self,
        id: &str,
        contract_draft: &ContractDraft,
        mut request: RepairRequest<'_>,
        watcher: &dyn Watcher,
    ) -> Result<RepairReport, ServiceError> {
        let skill = self.workspace.skill_from_draft(id, contract_draft)?;
        ensure_inputs_exist(&skill, &request.other_inputs)?;
        request.is_drafting = true;
        let mut report = self.engine.search(&skill, request, watcher).await?;

        if let RepairOutcome::Repaired(learned) = &mut report.result {
            let contract = self.draft_contract(&skill, contract_draft, learned)?;
            learned.changes.insert(0, contract);
        }
        Ok(report)
    }

    /// Returns the new `check.yaml` that goes with a learned route.
    fn draft_contract(
        &self,
        skill: &Skill,
        contract_draft: &ContractDraft,
        learned: &Repair,
    ) -> Result<FileChange, Diagnostic> {
        let route = learned
            .changes
            .iter()
            .find(|change| change.path == skill.route_path())
            .expect("learning always writes a route");
        let with_route = skill.with_own_route(&route.after, &self.workspace.skill_index)?;

        let contract = ContractDraft {
            outputs: with_route.outputs().into_iter().collect(),
            ..contract_draft.clone()
        };
        Ok(FileChange {
            path: skill.files.path_of("check.yaml"),
            before: None,
            after: contract.to_yaml(),
        })
    }

    /// Looks for a better route. `run` is the skill's latest check.
    pub async fn optimize(
        &self,
        run: &Run,
        objective: Objective,
        watcher: &dyn Watcher,
    ) -> Result<RepairReport, ServiceError> {
        let skill = self.workspace.skills[&run.skill].as_ref()?;
        if let Err(reason) = ensure_optimizable(skill, run, objective) {
            return Ok(reason.into());
        }

        let agent_context = self.models.new_context()?;
        let request = RepairRequest {
            agent_context: Some(&agent_context),
            ..RepairRequest::new(Aim::Optimize(objective))
        };
        self.engine.search(skill, request, watcher).await
    }

    /// Learns a route for one skill that a model has been running successfully, so that its checks
    /// no longer need the model. Returns whether there was such a skill.
    pub async fn promote_next(&self) -> Result<bool, ServiceError> {
        if !self.workspace.has_model() {
            return Ok(false);
        }

        for skill in self.workspace.loaded_skills() {
            if self.is_due_for_promotion(skill).await? {
                self.promote(skill.id()).await?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn is_due_for_promotion(&self, skill: &Skill) -> Result<bool, StoreError> {
        // Who names an agent wants that agent checked, and not a route.
        let is_eligible = skill.is_run_by_doer()
            && skill.contract().agent.is_none()
            && skill.files.route.is_none()
            && !skill.is_draft()
            && skill.contract().allows_repair();
        if !is_eligible {
            return Ok(false);
        }

        let health = self.records.health().of(skill.id()).await?;
        let earlier = self.records.improvements().get(skill.id()).await?;
        if !Improvement::is_learning_due(earlier.as_ref(), &health, &skill.hash, clock::now()) {
            return Ok(false);
        }
        self.scheduling.may_visit(skill.id(), clock::now()).await
    }

    async fn promote(&self, id: &str) -> Result<(), ServiceError> {
        // The attempt is stored first, so that neither a crash nor a full disk has the model paid
        // again and again.
        self.proposals
            .record_improvement(id, NotAttempted::Interrupted.into())
            .await?;

        let log = ProgressLog { skill: id };
        let outcome = outcome_of(self.learn(id, OtherInputs::new(), &log).await)?;
        log.outcome(&outcome, Aim::Learn);

        if let Some(reason) = outcome.reason() {
            let detail =
                format!("It calls a model on every run, and no route was found for it: {reason}");
            let notice = Notice::new(Event::Improvement, Some(id), &detail, clock::now());
            self.records.notices().raise(notice).await?;
        }
        Ok(self.proposals.record_improvement(id, outcome).await?)
    }
}

/// Returns the outcome of learning in the daemon, where a mistake in the files is an outcome too.
pub(super) fn outcome_of(
    result: Result<RepairReport, ServiceError>,
) -> Result<RepairOutcome, StoreError> {
    match result {
        Ok(report) => Ok(report.result),
        Err(ServiceError::Config(error)) => Ok(NotAttempted::Config(error).into()),
        Err(ServiceError::Store(error)) => Err(error),
    }
}

fn ensure_inputs_exist(skill: &Skill, other_inputs: &OtherInputs) -> Result<(), Diagnostic> {
    for inputs in other_inputs {
        job_case(skill, inputs)?;
    }
    Ok(())
}

fn ensure_learnable(skill: &Skill) -> Result<(), Diagnostic> {
    let id = skill.id();
    if skill.files.route.is_some() {
        return Err(Diagnostic::new(format!("{id} has a route already"))
            .help("`heal` repairs it, and `optimize` looks for a better one"));
    }
    if skill.files.contract_source.is_none() {
        return Err(Diagnostic::new(format!("{id} has no contract"))
            .help("give --goal and --site, and one is drafted"));
    }
    if skill.contract().site.is_none() || skill.contract().expect.is_empty() {
        return Err(
            Diagnostic::new(format!("{id} cannot prove a route")).help(format!(
                "give skills/{id}/check.yaml a `site` and an `expect`"
            )),
        );
    }
    Ok(())
}

fn ensure_optimizable(skill: &Skill, run: &Run, objective: Objective) -> Result<(), NotAttempted> {
    if !run.verdict.passed() {
        return Err(NotAttempted::NotPassing);
    }
    if skill.contract().expect.is_empty() {
        return Err(NotAttempted::NoExpectations);
    }
    match (skill.mode(), objective) {
        (Mode::Command | Mode::Playwright, _) => Err(NotAttempted::IsCommand),
        // An agent cannot be stopped before an irreversible step.
        (Mode::Agent, _) if skill.own_agent().is_some() && skill.check_commits() => {
            Err(NotRepairable::Committed.into())
        }
        (Mode::Agent, Objective::Reliability) => Err(NotAttempted::NeedsRoute),
        _ => Ok(()),
    }
}
