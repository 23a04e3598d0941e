//! Decides which incidents are repaired next, and how.
//!
//! A fix is searched for once. Each other skill with the same cause then only tries that fix.

use std::time::Duration;

use tokio::time::Instant;

use crate::clock;
use crate::health::{CauseDetail, CommonCause, FixOrigin, Incident};
use crate::outcome::{Repair, RepairOutcome};
use crate::services::environments::{Environment, Environments, LocatedIncident};
use crate::store::StoreError;
use crate::workspace::ConcurrencyLimits;

const MAX_PARALLEL_SEARCHES: usize = 3;

/// Searches on one site take turns for their trials. So the next one starts only if this is slow.
const SLOW_SEARCH: Duration = Duration::from_secs(20);

/// After this many searches have not got past an element, the other skills that need it wait.
const MAX_SEARCHES_IN_VAIN: usize = 3;

/// How an incident is to be repaired.
pub(super) enum Approach {
    /// Another incident's repair of a shared route has been proven for this skill already.
    TakeOver(Fix),

    /// Another incident's repair is made to this skill's route, and proven.
    TryFix(Fix),

    Search,

    /// Several searches have just failed at the same element.
    GiveUp,
}

/// The repair of another incident.
pub(super) struct Fix {
    pub origin: FixOrigin,
    pub repair: Repair,

    /// The skill that had failed.
    pub skill: String,

    /// The place of that incident's environment.
    pub environment: usize,
}

/// An incident whose repair is due.
pub struct DueRepair {
    pub(super) id: String,
    pub(super) incident: Incident,
    pub(super) approach: Approach,
    site: String,
}

/// What decides whether another repair may run beside one.
pub struct RunningRepair {
    id: String,
    site: String,
    cause: Option<CommonCause>,
    is_search: bool,
    started: Instant,
}

impl DueRepair {
    pub fn may_start(&self, running: &[&RunningRepair], limits: ConcurrencyLimits) -> bool {
        if running.iter().any(|other| other.id == self.id) {
            return false;
        }
        let (searches, fixes): (Vec<&RunningRepair>, Vec<&RunningRepair>) =
            running.iter().partition(|other| other.is_search);
        let fixes_on_site = fixes.iter().filter(|other| other.site == self.site).count();

        match self.approach {
            Approach::TakeOver(_) | Approach::GiveUp => true,
            Approach::TryFix(_) => fixes_on_site < limits.per_host && fixes.len() < limits.total,
            Approach::Search => {
                let is_in_the_way = |other: &&RunningRepair| {
                    let is_for_same_cause = match (&other.cause, &self.incident.common_cause) {
                        (Some(other), Some(own)) => other == own,
                        _ => false,
                    };
                    is_for_same_cause
                        || (other.site == self.site && other.started.elapsed() < SLOW_SEARCH)
                };
                let max_searches = MAX_PARALLEL_SEARCHES.min(limits.total.max(2));
                searches.len() < max_searches
                    && fixes_on_site == 0
                    && !searches.iter().any(is_in_the_way)
            }
        }
    }

    pub fn started_at(&self, started: Instant) -> RunningRepair {
        RunningRepair {
            id: self.id.clone(),
            site: self.site.clone(),
            cause: self.incident.common_cause.clone(),
            is_search: matches!(self.approach, Approach::Search),
            started,
        }
    }
}

/// Lists the repairs that are due in one environment.
#[derive(Clone, Copy)]
pub struct RepairQueue<'a> {
    pub(in crate::services) environment: Environment<'a>,
    pub(in crate::services) environments: Environments<'a>,
}

/// An open incident that has a repair.
struct Repaired<'a> {
    located: &'a LocatedIncident<'a>,
    repair: &'a Repair,
    origin: FixOrigin,
}

impl Repaired<'_> {
    fn to_fix(&self) -> Fix {
        Fix {
            origin: self.origin.clone(),
            repair: self.repair.clone(),
            skill: self.located.incident.run.skill.clone(),
            environment: self.located.environment.place,
        }
    }
}

impl RepairQueue<'_> {
    /// Returns the due repairs whose sites may be visited. Those that need no search come first.
    pub async fn due(&self) -> Result<Vec<DueRepair>, StoreError> {
        let all = self.environments.active_incidents().await?;
        let Environment {
            workspace,
            scheduling,
            place,
            ..
        } = self.environment;
        let own = all.iter().filter(|located| {
            located.environment.place == place && located.incident.is_repairable()
        });
        let repaired = self.repaired_among(&all);

        let mut due = Vec::new();
        for LocatedIncident { id, incident, .. } in own {
            let skill = &incident.run.skill;
            if let Some(approach) = self.approach_for(incident, &repaired, &all)
                && scheduling.may_visit(skill, clock::now()).await?
            {
                due.push(DueRepair {
                    id: id.clone(),
                    incident: incident.clone(),
                    approach,
                    site: workspace.authority_of(skill),
                });
            }
        }
        due.sort_by_key(|due| matches!(due.approach, Approach::Search));
        Ok(due)
    }

    /// Returns the incidents whose repairs still apply. One that was searched for comes before its
    /// copies, and one from this environment before the others.
    fn repaired_among<'i>(&self, all: &'i [LocatedIncident<'i>]) -> Vec<Repaired<'i>> {
        let mut repaired = Vec::new();
        for located in all {
            if let (Some(repair), Some(origin)) =
                (located.incident.repair(), located.incident.fix())
                && repair.still_applies(&self.environment.workspace.root)
            {
                repaired.push(Repaired {
                    located,
                    repair,
                    origin,
                });
            }
        }
        repaired.sort_by_key(|other| {
            (
                other.located.environment.place != self.environment.place,
                other.repair.proof.shared_with.is_some(),
            )
        });
        repaired
    }

    fn approach_for(
        &self,
        incident: &Incident,
        repaired: &[Repaired],
        all: &[LocatedIncident],
    ) -> Option<Approach> {
        let attempt = incident.last_attempt.as_ref();
        let is_newer = |other: &Repaired| {
            other
                .located
                .incident
                .last_attempt
                .as_ref()
                .map(|attempt| attempt.at)
                > attempt.map(|attempt| attempt.at)
        };

        let is_proven_for_it = |other: &&Repaired| {
            // An incident that has only taken the repair over has proven nothing.
            let also_proven = &other.repair.proof.also_proven;
            other.located.environment.place == self.environment.place
                && also_proven.contains(&incident.run.skill)
                && !also_proven.contains(&other.located.incident.run.skill)
                && is_newer(other)
                && (incident.needs_repair_attempt() || incident.repair() != Some(other.repair))
        };
        if let Some(other) = repaired.iter().find(is_proven_for_it) {
            return Some(Approach::TakeOver(other.to_fix()));
        }

        let own_fix = incident.fix();
        let is_worth_trying = |other: &&Repaired| {
            let is_wanted = match &own_fix {
                None => true,
                Some(own) => {
                    own.proposed_skill == other.origin.proposed_skill
                        && own.digest != other.origin.digest
                        && is_newer(other)
                }
            };
            is_wanted
                && !incident.tried_fixes.contains(&other.origin.digest)
                && self.may_fit(other, incident)
        };
        if let Some(other) = repaired.iter().find(is_worth_trying) {
            return Some(Approach::TryFix(other.to_fix()));
        }

        if incident.needs_repair_attempt() {
            // A person who asks for a repair has the last attempt's signature cleared.
            let was_asked_for = attempt.is_some_and(|attempt| attempt.signature.is_empty());
            let is_hopeless = own_fix.is_none()
                && !was_asked_for
                && searches_in_vain(incident, all) >= MAX_SEARCHES_IN_VAIN;
            return Some(if is_hopeless {
                Approach::GiveUp
            } else {
                Approach::Search
            });
        }
        (own_fix.is_none() && self.have_settings_changed(incident)).then_some(Approach::Search)
    }

    /// Returns whether a repair of a route is for the same failure, here or on another deployment.
    fn may_fit(&self, other: &Repaired, incident: &Incident) -> bool {
        let theirs = &other.located.incident;
        let (Some(their_cause), Some(own_cause)) = (&theirs.common_cause, &incident.common_cause)
        else {
            return false;
        };
        let is_of_route = !other.repair.proof.of_test && !other.repair.proof.of_text;
        is_of_route
            && their_cause.is_same_but_for_host(own_cause)
            && self.environment.workspace.authority_of(&theirs.run.skill) == own_cause.host
    }

    fn have_settings_changed(&self, incident: &Incident) -> bool {
        let Some(attempt) = &incident.last_attempt else {
            return false;
        };
        let current = self.environment.workspace.repair_settings_fingerprint();
        matches!(attempt.result, RepairOutcome::NotRepaired(_))
            && attempt
                .settings
                .as_ref()
                .is_some_and(|earlier| *earlier != current)
    }
}

/// Counts the recent searches that found no way past the element which this incident has lost.
fn searches_in_vain(incident: &Incident, all: &[LocatedIncident]) -> usize {
    if !incident
        .common_cause
        .as_ref()
        .is_some_and(|cause| matches!(cause.detail, CauseDetail::Element(_)))
    {
        return 0;
    }

    let has_searched_in_vain = |other: &&LocatedIncident| {
        let other = &other.incident;
        let found_nothing = other.last_attempt.as_ref().is_some_and(|attempt| {
            let got_past = attempt
                .suggestion
                .as_ref()
                .is_none_or(|suggestion| !suggestion.edits.is_empty());
            matches!(attempt.result, RepairOutcome::NotRepaired(_))
                && attempt.interruptions == 0
                && !got_past
        });
        found_nothing
            && other.is_open()
            && other.has_same_cause(incident)
            && !other.needs_repair_attempt()
    };
    all.iter().filter(has_searched_in_vain).count()
}
