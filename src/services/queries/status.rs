//! The status of each skill, as `status` and the dashboard show it.

use schemars::JsonSchema;
use serde::Serialize;

use crate::clock::Time;
use crate::health::{CommonCause, Health, HealthState, Improvement, Incident, Uptime};
use crate::outcome::{Cause, Proposal};
use crate::records::Records;
use crate::secret::{Scrubbed, scrub};
use crate::services::credentials::Credentials;
use crate::services::scheduling::Scheduling;
use crate::store::StoreError;
use crate::workspace::Workspace;

/// The present state of one skill.
#[derive(Serialize, JsonSchema)]
pub struct Status {
    pub skill: String,
    /// The environment, if the workspace defines any.
    pub environment: Option<String>,
    pub state: HealthState,
    pub since: Option<Time>,
    /// Since when the skill has been failing, even if it is paused or stale now.
    pub down_since: Option<Time>,
    pub last_run: Option<Time>,
    pub next_run: Option<Time>,
    pub proposal: Option<Proposal>,
    pub last_run_id: Option<String>,
    /// Why the last run did not pass.
    pub cause: Option<Cause>,
    /// The daemon is not trying the skill's credentials, because the site refused them.
    pub held: bool,
    pub uptime: Uptime,
    pub goal: Scrubbed,
    pub tags: Vec<String>,
    /// The message of the last run.
    pub message: Option<Scrubbed>,
    /// A daemon is looking for a repair.
    pub is_repairing: bool,
    /// What the failure may have in common with those of other skills.
    #[serde(skip)]
    pub common_cause: Option<CommonCause>,
}

impl Status {
    pub fn is_paused_while_down(&self) -> bool {
        self.state == HealthState::Paused && self.down_since.is_some()
    }

    /// Returns whether a person should look at the skill.
    pub fn needs_attention(&self) -> bool {
        match self.state {
            HealthState::Paused | HealthState::Draft => false,
            HealthState::Down | HealthState::Stale => true,
            HealthState::New | HealthState::Up => self.cause.is_some() || self.proposal.is_some(),
        }
    }
}

/// The stored facts from which one skill's status follows.
struct SkillRecords<'a> {
    health: Health,
    incident: Option<&'a Incident>,
    improvement: Option<&'a Improvement>,
    is_held: bool,
    has_daemon: bool,
}

/// Works out the status of skills.
#[derive(Clone, Copy)]
pub struct StatusQuery<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) records: Records<'a>,
    pub(in crate::services) credentials: Credentials<'a>,
    pub(in crate::services) scheduling: Scheduling<'a>,
}

impl StatusQuery<'_> {
    /// Returns the status of every skill, in the order of their ids.
    pub async fn all(&self, now: Time) -> Result<Vec<Status>, StoreError> {
        let mut health_by_skill = self.records.health().by_id().await?;
        let incidents = self.records.incidents().by_id().await?;
        let improvements = self.records.improvements().by_id().await?;
        let has_any_hold = self.credentials.has_any_hold().await?;
        let has_daemon = !incidents.is_empty() && self.records.has_daemon().await?;

        let mut statuses = Vec::new();
        for id in self.workspace.skills.keys() {
            let health = health_by_skill.remove(id).unwrap_or_default();
            let records = SkillRecords {
                incident: health.incident.as_ref().and_then(|id| incidents.get(id)),
                improvement: improvements.get(id),
                is_held: has_any_hold && self.credentials.is_held(id).await?,
                has_daemon,
                health,
            };
            statuses.push(self.status_from(id, &records, now));
        }
        Ok(statuses)
    }

    /// Returns the status of one skill.
    pub async fn of(&self, id: &str, now: Time) -> Result<Status, StoreError> {
        let health = self.records.health().of(id).await?;
        let incident = self.records.incidents().open_for(id).await?;
        let improvement = self.records.improvements().get(id).await?;

        let records = SkillRecords {
            health,
            incident: incident.as_ref().map(|stored| &stored.value),
            improvement: improvement.as_ref(),
            is_held: self.credentials.is_held(id).await?,
            has_daemon: incident.is_some() && self.records.has_daemon().await?,
        };
        Ok(self.status_from(id, &records, now))
    }

    fn status_from(&self, id: &str, records: &SkillRecords, now: Time) -> Status {
        let SkillRecords {
            health,
            incident,
            improvement,
            ..
        } = records;
        let terms = self.scheduling.terms_of(id);
        let last_run = health.last_run.as_ref();
        let load_error = self
            .workspace
            .skills
            .get(id)
            .and_then(|skill| skill.as_ref().err());

        let (mut state, mut since) = health.state(&terms.timetable, now);
        let mut next_run = health.next_run(&terms, now);
        let has_broken_files = load_error.is_some()
            || incident.is_some_and(|incident| incident.run.cause == Some(Cause::Config));
        if !self.workspace.is_watched(id) {
            state = HealthState::Draft;
            since = None;
            next_run = None;
        } else if has_broken_files && matches!(state, HealthState::Up | HealthState::New) {
            // The skill is not being checked, so its last pass says nothing about today.
            state = HealthState::Stale;
            since = None;
        }

        let mut cause = last_run.and_then(|last| last.cause);
        let mut message = last_run.and_then(|last| last.message.clone());
        if let Some(error) = load_error {
            cause = Some(Cause::Config);
            message = Some(scrub(error.to_string()));
        }

        let proposed_repair = incident.and_then(Incident::proposal);
        let proposed_improvement =
            improvement.and_then(|improvement| improvement.proposal_state.as_ref()?.proposal());
        let goal = self
            .workspace
            .skill(id)
            .map(|skill| scrub(&skill.contract().goal));

        Status {
            skill: id.to_owned(),
            environment: self.workspace.environment().map(String::from),
            state,
            since,
            down_since: health
                .last_known
                .filter(|known| !known.up)
                .map(|known| known.since),
            common_cause: incident.and_then(|incident| incident.common_cause.clone()),
            last_run: last_run.map(|last| last.at),
            next_run,
            proposal: proposed_repair.or(proposed_improvement).cloned(),
            last_run_id: last_run.map(|last| last.id.clone()),
            cause,
            held: records.is_held,
            uptime: health.uptime(&terms.timetable, now),
            goal: goal.unwrap_or_default(),
            tags: self.workspace.tags_of(id).to_vec(),
            message,
            is_repairing: records.has_daemon && incident.is_some_and(Incident::is_repairing),
        }
    }
}
