//! Runs one search of the `repair` module, and lists it in the skill's history.

use super::elsewhere::{hold_refused_credentials, in_other_environments, other_environments};
use super::not_attempted::NotAttempted;
use super::pictures::save_pictures;
use crate::agent::AgentContext;
use crate::clock::{self, Time};
use crate::formats::playwright::{TestSubject, with_recorded_calls};
use crate::formats::route::RouteSubject;
use crate::outcome::{Aim, RepairReport, new_run_id};
use crate::playwright::RecordedCall;
use crate::records::{EvidenceFiles, Records, RepairRecord};
use crate::repair::{self, KnownRepair, RepairContext, RepairRequest, Subject, Watcher};
use crate::runner::{Baseline, RunContext};
use crate::services::environments::{Environment, Environments};
use crate::services::error::ServiceError;
use crate::services::scheduling::Scheduling;
use crate::skills::Skill;
use crate::workspace::Workspace;

/// Gives the `repair` module the baselines and the related skills that a search needs.
#[derive(Clone, Copy)]
pub struct RepairEngine<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) records: Records<'a>,
    pub(in crate::services) run_context: &'a RunContext,
    pub(in crate::services) evidence: EvidenceFiles<'a>,
    pub(in crate::services) scheduling: Scheduling<'a>,
    pub(in crate::services) environments: Environments<'a>,
}

impl<'a> RepairEngine<'a> {
    pub(super) fn in_environment(self, environment: Environment<'a>) -> Self {
        let Environment {
            workspace,
            records,
            run_context,
            scheduling,
            ..
        } = environment;
        Self {
            workspace,
            records,
            run_context,
            scheduling,
            ..self
        }
    }

    /// Searches for a change and proves it. It changes none of the user's files.
    #[tracing::instrument(name = "repair", skip_all, fields(skill = skill.id()))]
    pub(super) async fn search(
        &self,
        skill: &Skill,
        request: RepairRequest<'_>,
        watcher: &dyn Watcher,
    ) -> Result<RepairReport, ServiceError> {
        let RepairRequest {
            aim,
            agent_context,
            earlier,
            shared_fix,
            ..
        } = request;
        let started_at = clock::now();
        let mut report = if aim == Aim::Repair && skill.may_make_calls() {
            self.search_in_test(skill, request, watcher).await?
        } else {
            self.search_in_route(skill, request, watcher).await?
        };

        // A fix that does not fit is no search, and the skill gets one of its own.
        let changes = report.result.repair().map(|repair| &repair.changes);
        let only_confirms_earlier =
            earlier.is_some() && changes == earlier.map(|repair| &repair.changes);
        if !only_confirms_earlier && (shared_fix.is_none() || changes.is_some()) {
            self.record(
                search_id(agent_context, started_at),
                started_at,
                skill,
                aim,
                &mut report,
            )
            .await;
        }

        let repairs = metrics::counter!(
            "skillkeeper_repairs_total",
            "skill" => skill.id().to_owned(),
            "result" => report.result.name(aim),
        );
        repairs.increment(1);
        Ok(report)
    }

    async fn search_in_route(
        &self,
        skill: &Skill,
        request: RepairRequest<'_>,
        watcher: &dyn Watcher,
    ) -> Result<RepairReport, ServiceError> {
        let baselines = self.records.baselines();
        let baseline = baselines.get_with_snapshots(skill.id()).await?;

        // A change to a shared route must be proven for every skill that uses it.
        let mut related = Vec::new();
        let mut suspended = Vec::new();
        for other in self.skills_sharing_a_route(skill) {
            if self.scheduling.may_visit(other.id(), clock::now()).await? {
                related.push((other, baselines.get_with_snapshots(other.id()).await?));
            } else {
                suspended.push(other);
            }
        }

        let subject = RouteSubject::new(skill, baseline.as_ref());
        let related: Vec<RouteSubject> = related
            .iter()
            .map(|(skill, baseline)| RouteSubject::new(skill, baseline.as_ref()))
            .collect();
        let elsewhere =
            in_other_environments(self.environments, self.workspace, skill.id(), &related).await?;
        let subjects_elsewhere: Vec<RouteSubject> = elsewhere
            .iter()
            .map(|other| RouteSubject::new(other.skill, Some(&other.baseline)))
            .collect();

        let mut known_repairs = Vec::new();
        if request.shared_fix.is_none() {
            known_repairs = self.known_repairs(skill).await?;
        }
        let context = RepairContext {
            suspended,
            known_repairs,
            other_environments: other_environments(&elsewhere, &subjects_elsewhere),
            ..self.context_for(&subject, &related, watcher)?
        };
        let report = Box::pin(repair::run(request, context)).await;
        hold_refused_credentials(&elsewhere).await?;
        Ok(report)
    }

    /// Searches for an edit to a test or a script. Its baseline is what says which steps it has.
    async fn search_in_test(
        &self,
        skill: &Skill,
        request: RepairRequest<'_>,
        watcher: &dyn Watcher,
    ) -> Result<RepairReport, ServiceError> {
        let baselines = self.records.baselines();
        let baseline = baselines.get_with_snapshots(skill.id()).await?;
        let Some(baseline) =
            baseline.filter(|baseline| baseline.calls().iter().any(|call| call.is_step))
        else {
            return Ok(NotAttempted::NoRecordedCalls.into());
        };
        if baseline.cases.iter().any(|case| case.asserts_nothing) {
            return Ok(NotAttempted::NoAssertion.into());
        }

        let mut others = Vec::new();
        let mut tried = Vec::new();
        for other in self.tests_of_same_project(skill) {
            let Some(recorded) = baselines.get(other.id()).await? else {
                continue;
            };
            if shares_source(&baseline, &recorded)
                && !other.is_draft()
                && !other.can_commit()
                && self.scheduling.may_visit(other.id(), clock::now()).await?
                && let Some(whole) = baselines.get_with_snapshots(other.id()).await?
            {
                tried.push((with_recorded_calls(other, &whole), whole));
            }
            others.push((other, recorded));
        }

        // A test is proven only after those that must run before it.
        tried
            .sort_by_key(|(other, _)| other.test().map(|test| test.listed.prerequisites().count()));

        let skill = with_recorded_calls(skill, &baseline);
        let others = others
            .iter()
            .map(|(other, recorded)| (*other, recorded))
            .collect();
        let subject = TestSubject::new(&skill, &baseline, others);
        let related: Vec<TestSubject> = tried
            .iter()
            .map(|(other, recorded)| TestSubject::new(other, recorded, Vec::new()))
            .collect();

        let elsewhere =
            in_other_environments(self.environments, self.workspace, skill.id(), &related).await?;
        let skills_elsewhere: Vec<Skill> = elsewhere
            .iter()
            .map(|other| with_recorded_calls(other.skill, &other.baseline))
            .collect();
        let subjects_elsewhere: Vec<TestSubject> = skills_elsewhere
            .iter()
            .zip(&elsewhere)
            .map(|(skill, other)| TestSubject::new(skill, &other.baseline, Vec::new()))
            .collect();

        let context = RepairContext {
            other_environments: other_environments(&elsewhere, &subjects_elsewhere),
            ..self.context_for(&subject, &related, watcher)?
        };
        let report = Box::pin(repair::run(request, context)).await;
        hold_refused_credentials(&elsewhere).await?;
        Ok(report)
    }

    fn context_for<'s>(
        &'s self,
        subject: &'s dyn Subject,
        related: &'s [impl Subject],
        watcher: &'s dyn Watcher,
    ) -> Result<RepairContext<'s>, ServiceError> {
        Ok(RepairContext {
            subject,
            related: related
                .iter()
                .map(|subject| subject as &dyn Subject)
                .collect(),
            suspended: Vec::new(),
            known_repairs: Vec::new(),
            other_environments: Vec::new(),
            run_context: self.run_context,
            budget: &self.workspace.policy.as_ref()?.budget,
            watcher,
        })
    }

    fn tests_of_same_project(&self, skill: &Skill) -> Vec<&Skill> {
        let dir_of = |skill: &Skill| Some(skill.test()?.dir.clone());
        let dir = dir_of(skill);
        self.workspace
            .loaded_skills()
            .filter(|other| other.id() != skill.id() && dir.is_some() && dir_of(other) == dir)
            .collect()
    }

    /// Saves the evidence of a search, and lists it.
    async fn record(
        &self,
        id: String,
        started_at: Time,
        skill: &Skill,
        aim: Aim,
        report: &mut RepairReport,
    ) {
        let reference = self
            .records
            .reference_screenshots()
            .get(skill.id())
            .await
            .unwrap_or_default();
        let reference = reference.filter(|reference| reference.hash.as_ref() == Some(&skill.hash));
        save_pictures(self.evidence, &id, report, reference.as_ref()).await;

        if !self.workspace.is_preview_deployment {
            let record = RepairRecord::new(id, started_at, skill.id(), aim, report);
            if let Err(error) = self
                .records
                .repairs()
                .add_for_all_skills(&record, report.result.repair())
                .await
            {
                tracing::warn!("the repair is not listed: {error}");
            }
        }
    }

    /// Returns the changes that wait to be merged for the other skills of the skill's site.
    async fn known_repairs(&self, skill: &Skill) -> Result<Vec<KnownRepair>, ServiceError> {
        let site_of = |skill: &Skill| {
            skill
                .contract()
                .site
                .as_ref()
                .map(|site| site.value.clone())
        };

        let mut known = Vec::new();
        for other in self.workspace.loaded_skills() {
            if other.id() != skill.id()
                && site_of(other) == site_of(skill)
                && let Some(open) = self.records.incidents().open_for(other.id()).await?
                && let Some(repair) = open.value.repair()
                && repair.still_applies(&self.workspace.root)
                && let Ok(repaired) = RouteSubject::new(other, None).load_skill(&repair.changes)
            {
                known.extend(KnownRepair::between(other, &repaired));
            }
        }
        Ok(known)
    }

    /// Returns the other skills that run the skill's own route or one that it uses.
    fn skills_sharing_a_route(&self, skill: &Skill) -> Vec<&Skill> {
        let mut routes = vec![skill.id()];
        routes.extend(skill.used.keys().map(String::as_str));
        let shares_a_route = |other: &Skill| {
            routes
                .iter()
                .any(|&id| other.id() == id || other.used.contains_key(id))
        };

        self.workspace
            .loaded_skills()
            .filter(|other| other.id() != skill.id() && !other.is_draft() && shares_a_route(other))
            .collect()
    }
}

/// Returns whether two tests have run any of the same calls.
fn shares_source(first: &Baseline, second: &Baseline) -> bool {
    let sites: Vec<_> = first.calls().iter().flat_map(RecordedCall::sites).collect();
    second
        .calls()
        .iter()
        .any(|call| call.is_written_at_any(sites.iter().copied()))
}

/// Returns the id of a search, which names its evidence folder. A model's journal has chosen one.
fn search_id(agent_context: Option<&AgentContext>, started_at: Time) -> String {
    let folder = agent_context.and_then(|context| context.journal.folder.file_name()?.to_str());
    folder.map_or_else(|| new_run_id(started_at), str::to_owned)
}
