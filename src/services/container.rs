//! Owns what the services share, and builds each service from it.

use std::sync::Arc;

use tokio::sync::Notify;

use super::backups::Backups;
use super::checks::check::Checks;
use super::checks::job::Jobs;
use super::checks::locks::SkillLocks;
use super::checks::results::CheckResults;
use super::checks::skill_runner::SkillRunner;
use super::credentials::{Credentials, SignInAttempts};
use super::environments::{Environment, Environments, LoadedEnvironment, run_context_like};
use super::incidents::Incidents;
use super::models::Models;
use super::notifications::channels::AlertChannels;
use super::notifications::compose::OutboxWriter;
use super::notifications::delivery::Delivery;
use super::notifications::notices::Notices;
use super::notifications::store_alarm::StoreAlarm;
use super::proposals::Proposals;
use super::queries::housekeeping::HousekeepingQuery;
use super::queries::status::StatusQuery;
use super::repairs::cleanups::CleanupRepairs;
use super::repairs::engine::RepairEngine;
use super::repairs::failures::Repairs;
use super::repairs::incidents::IncidentRepairs;
use super::repairs::learning::Learning;
use super::repairs::queue::RepairQueue;
use super::repairs::recordings::Recordings;
use super::repairs::requests::SkillRequests;
use super::repairs::reviews::Reviews;
use super::repairs::stale_guides::GuideRepairs;
use super::repairs::tasks::OneOffTasks;
use super::retention::Retention;
use super::scheduling::Scheduling;
use crate::agent::Approvals;
use crate::diagnostic::Diagnostic;
use crate::records::{EvidenceFiles, Records};
use crate::runner::RunContext;
use crate::store::Store;
use crate::workspace::Workspace;

/// The services over one snapshot of a workspace's files. It is cheap to clone.
///
/// It has no logic of its own: each method only builds a service.
#[derive(Clone)]
pub struct Services {
    /// The workspace in each of its environments. The default one comes first.
    environments: Arc<[LoadedEnvironment]>,

    /// The place of the environment that these services work in.
    current: usize,

    /// Whether a daemon leaves the other environments alone, as `--env` asks.
    is_restricted: bool,

    approvals: Approvals,
    github_is_slow: Arc<Notify>,
    sign_in_attempts: SignInAttempts,
}

impl Services {
    pub fn new(workspace: Workspace, run_context: RunContext) -> Result<Self, Diagnostic> {
        let (environments, current) = LoadedEnvironment::all_of(workspace, run_context)?;
        Ok(Self {
            environments: environments.into(),
            current,
            is_restricted: false,
            approvals: Approvals::default(),
            github_is_slow: Arc::default(),
            sign_in_attempts: SignInAttempts::default(),
        })
    }

    /// Has a person approve what a model does.
    pub fn with_approvals(mut self, approvals: Approvals) -> Self {
        self.approvals = approvals;
        self
    }

    /// Has a daemon work in this environment alone.
    pub fn restricted_to_environment(mut self) -> Self {
        self.is_restricted = true;
        self
    }

    /// Uses another handle to the store, as a daemon does that holds it open.
    pub fn with_store(mut self, store: &Store) -> Self {
        let mut environments = self.environments.to_vec();
        for LoadedEnvironment {
            workspace,
            run_context,
        } in &mut environments
        {
            run_context.store = store.in_environment(workspace.environment_in_store());
        }
        self.environments = environments.into();
        self
    }

    /// Returns the services over the skills that a worker's job has brought.
    pub fn with_skills(&self, workspace: Workspace) -> Self {
        let mut run_context = self.run_context().clone();
        run_context.vault = Arc::clone(&workspace.vault);
        run_context.browser.secret_names =
            workspace.vault.secret_names().map(String::from).collect();

        let only = LoadedEnvironment {
            workspace: Arc::new(workspace),
            run_context,
        };
        Self {
            environments: Arc::new([only]),
            current: 0,
            ..self.clone()
        }
    }

    /// Returns the services of the environment with this name. `None` stands for the default one.
    pub fn in_environment(&self, name: Option<&str>) -> Option<Self> {
        self.of_all_environments().find(|services| match name {
            Some(_) => services.workspace().environment() == name,
            None => services.workspace().is_default_environment(),
        })
    }

    /// Returns the services of each environment, the default one first.
    pub fn of_all_environments(&self) -> impl Iterator<Item = Self> + use<> {
        let services = self.clone();
        (0..self.environments.len()).map(move |current| Self {
            current,
            ..services.clone()
        })
    }

    /// Returns the services of each environment that a daemon works in.
    pub fn of_served_environments(&self) -> Vec<Self> {
        if self.is_restricted {
            return vec![self.clone()];
        }
        self.of_all_environments().collect()
    }

    /// Returns the services over the files as they are now, and the mistakes in those files.
    ///
    /// The browser is kept, and so is the last good version of each broken file.
    pub fn reloaded(&self) -> (Self, Vec<Diagnostic>) {
        self.reloaded_if(|_| Ok(()))
    }

    /// Like [`Self::reloaded`], but refuses settings under which no alert could be sent.
    pub fn reloaded_with_working_channels(&self) -> (Self, Vec<Diagnostic>) {
        self.reloaded_if(|services| services.channels().validate())
    }

    fn reloaded_if(
        &self,
        validate: impl Fn(&Self) -> Result<(), Diagnostic>,
    ) -> (Self, Vec<Diagnostic>) {
        let (workspace, mut mistakes) = self.workspace().reloaded();

        let reloaded = self.with_workspace(workspace).and_then(|services| {
            validate(&services)?;
            Ok(services)
        });
        let services = match reloaded {
            Ok(services) => services,
            Err(error) => {
                mistakes.push(error);
                self.clone()
            }
        };

        for mistake in &mistakes {
            tracing::error!("{mistake}");
        }
        (services, mistakes)
    }

    fn with_workspace(&self, workspace: Workspace) -> Result<Self, Diagnostic> {
        let run_context = run_context_like(self.run_context(), &workspace)?;
        let (environments, current) = LoadedEnvironment::all_of(workspace, run_context)?;
        Ok(Self {
            environments: environments.into(),
            current,
            ..self.clone()
        })
    }

    /// Returns whether both were built from one reading of the files.
    pub fn has_same_workspace(&self, other: &Self) -> bool {
        Arc::ptr_eq(
            &self.environments[0].workspace,
            &other.environments[0].workspace,
        )
    }

    pub fn workspace(&self) -> &Workspace {
        &self.environments[self.current].workspace
    }

    pub fn run_context(&self) -> &RunContext {
        &self.environments[self.current].run_context
    }

    pub fn environments(&self) -> Environments<'_> {
        Environments {
            loaded: &self.environments,
            attempts: &self.sign_in_attempts,
        }
    }

    fn environment(&self) -> Environment<'_> {
        self.environments().get(self.current)
    }

    pub fn store(&self) -> &Store {
        &self.run_context().store
    }

    pub fn records(&self) -> Records<'_> {
        Records::new(self.store())
    }

    pub fn evidence(&self) -> EvidenceFiles<'_> {
        EvidenceFiles::new(&self.workspace().state, self.run_context().bucket.as_ref())
    }

    pub fn models(&self) -> Models<'_> {
        Models {
            workspace: self.workspace(),
            store: self.store(),
            approvals: &self.approvals,
        }
    }

    pub fn credentials(&self) -> Credentials<'_> {
        self.environment().scheduling.credentials
    }

    pub fn scheduling(&self) -> Scheduling<'_> {
        self.environment().scheduling
    }

    pub fn incidents(&self) -> Incidents<'_> {
        self.environment().incidents
    }

    pub fn skill_locks(&self) -> SkillLocks<'_> {
        SkillLocks {
            workspace: self.workspace(),
            records: self.records(),
        }
    }

    pub fn skill_runner(&self) -> SkillRunner<'_> {
        SkillRunner {
            workspace: self.workspace(),
            records: self.records(),
            run_context: self.run_context(),
            evidence: self.evidence(),
            models: self.models(),
        }
    }

    pub fn check_results(&self) -> CheckResults<'_> {
        CheckResults {
            workspace: self.workspace(),
            records: self.records(),
        }
    }

    pub fn jobs(&self) -> Jobs<'_> {
        Jobs {
            workspace: self.workspace(),
            records: self.records(),
            evidence: self.evidence(),
            locks: self.skill_locks(),
            runner: self.skill_runner(),
            proposals: self.proposals(),
        }
    }

    pub fn checks(&self) -> Checks<'_> {
        Checks {
            workspace: self.workspace(),
            records: self.records(),
            evidence: self.evidence(),
            credentials: self.credentials(),
            locks: self.skill_locks(),
            runner: self.skill_runner(),
            results: self.check_results(),
            jobs: self.jobs(),
        }
    }

    fn repair_engine(&self) -> RepairEngine<'_> {
        RepairEngine {
            workspace: self.workspace(),
            records: self.records(),
            run_context: self.run_context(),
            evidence: self.evidence(),
            scheduling: self.scheduling(),
            environments: self.environments(),
        }
    }

    pub fn repair_queue(&self) -> RepairQueue<'_> {
        RepairQueue {
            environment: self.environment(),
            environments: self.environments(),
        }
    }

    pub fn incident_repairs(&self) -> IncidentRepairs<'_> {
        IncidentRepairs {
            environment: self.environment(),
            environments: self.environments(),
            repairs: self.repairs(),
        }
    }

    pub fn repairs(&self) -> Repairs<'_> {
        Repairs {
            workspace: self.workspace(),
            records: self.records(),
            credentials: self.credentials(),
            checks: self.checks(),
            models: self.models(),
            engine: self.repair_engine(),
        }
    }

    pub fn learning(&self) -> Learning<'_> {
        Learning {
            workspace: self.workspace(),
            records: self.records(),
            scheduling: self.scheduling(),
            models: self.models(),
            engine: self.repair_engine(),
            proposals: self.proposals(),
        }
    }

    pub fn cleanup_repairs(&self) -> CleanupRepairs<'_> {
        CleanupRepairs {
            workspace: self.workspace(),
            records: self.records(),
            scheduling: self.scheduling(),
            repairs: self.repairs(),
            proposals: self.proposals(),
        }
    }

    pub fn guide_repairs(&self) -> GuideRepairs<'_> {
        GuideRepairs {
            workspace: self.workspace(),
            records: self.records(),
            scheduling: self.scheduling(),
            repairs: self.repairs(),
            proposals: self.proposals(),
        }
    }

    pub fn skill_requests(&self) -> SkillRequests<'_> {
        SkillRequests {
            workspace: self.workspace(),
            records: self.records(),
            models: self.models(),
            learning: self.learning(),
            proposals: self.proposals(),
        }
    }

    pub fn reviews(&self) -> Reviews<'_> {
        Reviews {
            environment: self.environment(),
            environments: self.environments(),
            records: self.records(),
            models: self.models(),
            engine: self.repair_engine(),
            proposals: self.proposals(),
        }
    }

    pub fn one_off_tasks(&self) -> OneOffTasks<'_> {
        OneOffTasks {
            workspace: self.workspace(),
            records: self.records(),
            run_context: self.run_context(),
            models: self.models(),
            jobs: self.jobs(),
            learning: self.learning(),
        }
    }

    pub fn recordings(&self) -> Recordings<'_> {
        Recordings {
            workspace: self.workspace(),
            run_context: self.run_context(),
            results: self.check_results(),
            engine: self.repair_engine(),
        }
    }

    pub fn proposals(&self) -> Proposals<'_> {
        Proposals {
            workspace: self.workspace(),
            records: self.records(),
            evidence: self.evidence(),
            environments: self.environments(),
            github_is_slow: &self.github_is_slow,
        }
    }

    pub fn channels(&self) -> AlertChannels<'_> {
        AlertChannels {
            workspace: self.workspace(),
            run_context: self.run_context(),
        }
    }

    pub fn notices(&self) -> Notices<'_> {
        Notices {
            workspace: self.workspace(),
            records: self.records(),
        }
    }

    pub fn outbox_writer(&self) -> OutboxWriter<'_> {
        OutboxWriter {
            workspace: self.workspace(),
            records: self.records(),
            evidence: self.evidence(),
            scheduling: self.scheduling(),
            incidents: self.incidents(),
            channels: self.channels(),
            delivery: self.delivery(),
        }
    }

    pub fn delivery(&self) -> Delivery<'_> {
        Delivery {
            workspace: self.workspace(),
            records: self.records(),
            channels: self.channels(),
        }
    }

    pub fn store_alarm(&self) -> StoreAlarm<'_> {
        StoreAlarm {
            state: &self.workspace().state,
            channels: self.channels(),
        }
    }

    pub fn status(&self) -> StatusQuery<'_> {
        StatusQuery {
            workspace: self.workspace(),
            records: self.records(),
            credentials: self.credentials(),
            scheduling: self.scheduling(),
        }
    }

    pub fn housekeeping(&self) -> HousekeepingQuery<'_> {
        HousekeepingQuery {
            workspace: self.workspace(),
            records: self.records(),
            delivery: self.delivery(),
            proposals: self.proposals(),
        }
    }

    pub fn retention(&self) -> Retention<'_> {
        Retention {
            workspace: self.workspace(),
            records: self.records(),
            evidence: self.evidence(),
            incidents: self.incidents(),
            environments: self.environments(),
            channels: self.channels(),
            delivery: self.delivery(),
        }
    }

    pub fn backups(&self) -> Backups<'_> {
        Backups {
            state: &self.workspace().state,
            store: self.store(),
        }
    }
}
