//! The time from a confirmed failure to the next pass.

use std::collections::BTreeSet;
use std::time::Duration;

use chrono::TimeDelta;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::clock::{self, LONGEST_BACK_OFF, Time};
use crate::outcome::{Cause, Proposal, Repair, RepairOutcome, RepairReport, Run, Verdict};
use crate::secret::Scrubbed;
use crate::store::Record;

/// A failure that looks the same may hide a further change, so its repair is looked at again after this long.
const REPAIR_AGAIN: TimeDelta = TimeDelta::hours(20);
/// After a try that an outage or trouble of ours cut short. It doubles each time.
const AFTER_INTERRUPTION: TimeDelta = TimeDelta::minutes(10);
/// The first message waits this long for a repair, so that one message can say it all.
pub const WAIT_FOR_REPAIR: Duration = Duration::from_mins(2);
const MOST_NAMED_RUNS: usize = 30;

/// Kept under the id of its first run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Incident {
    pub opened_at: Time,
    pub closed_at: Option<Time>,
    /// The latest failure, or the latest error while there has been no failure.
    pub run: Run,
    pub signature: String,
    /// A skill that this one `needs`, and that is down too.
    pub explained_by: Option<String>,
    pub tried: Option<Tried>,
    /// The skill under whose name a proposal may be open.
    pub offered_for: Option<String>,
    pub offer: Option<ProposalState>,
    pub told: Option<Told>,
    /// A proof has taken an irreversible step, or may have. No later one of this incident does.
    pub has_committed: bool,
    /// Since when its skill has not been in the workspace.
    pub missing_since: Option<Time>,
}

impl Record for Incident {
    const KIND: &'static str = "incident";
}

/// One that owes nothing more.
#[derive(Serialize, Deserialize)]
pub struct PastIncident(pub Incident);

impl Record for PastIncident {
    const KIND: &'static str = "past-incident";
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tried {
    pub signature: String,
    pub at: Time,
    pub result: RepairOutcome,
    /// How many tries in a row were cut short, this one the last.
    pub interruptions: u32,
}

/// What became of proposing the current repair, or of withdrawing it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProposalState {
    Open(Proposal),
    /// For a reason that trying again would not change.
    Declined(Scrubbed),
    Failed {
        error: Scrubbed,
        tries: u32,
        retry_at: Time,
        not_before: Option<Time>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Told {
    /// The `Message-ID` of the first message.
    pub thread: String,
    /// The subject of the first mail. Later ones keep it, or Gmail would start another conversation.
    #[serde(default)]
    pub subject: Option<Scrubbed>,
    pub at: Time,
    /// Each that a message has named.
    pub causes: IndexSet<Cause>,
    pub repair: Option<RepairNews>,
    pub recovery: bool,
    /// The latest runs that messages have named.
    pub runs: Vec<String>,
    /// Skills that were said to be down with it. Whoever heard of it for their sake is owed the all-clear.
    pub dependents: BTreeSet<String>,
}

/// It differs whenever there is something new to say of a repair. With no digest, none was found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RepairNews {
    digest: Option<String>,
    proposal: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Repair,
    Propose,
    Withdraw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum News {
    Failure,
    Repair,
    Reminder,
    Recovery,
}

impl Incident {
    /// The open incident after a run, given the one before it. A pass closes it.
    pub fn after(open: Option<Self>, run: &Run, signature: &str) -> Option<Self> {
        let (run, signature) = (run.clone(), signature.to_owned());
        match open {
            Some(open) if run.verdict.passed() => Some(Self {
                closed_at: Some(run.started_at),
                offer: open.offer.filter(ProposalState::is_open),
                ..open
            }),
            _ if run.verdict.passed() || run.cause == Some(Cause::Busy) => open,
            // Our own trouble says nothing new of a site that is known to be broken.
            Some(open) if run.verdict == Verdict::Error && open.run.verdict == Verdict::Fail => {
                Some(open)
            }
            Some(open) => Some(Self {
                run,
                signature,
                explained_by: None,
                ..open
            }),
            None => Some(Self {
                opened_at: run.started_at,
                closed_at: None,
                run,
                signature,
                explained_by: None,
                tried: None,
                offered_for: None,
                offer: None,
                told: None,
                has_committed: false,
                missing_since: None,
            }),
        }
    }

    pub fn repair(&self) -> Option<&Repair> {
        self.tried.as_ref()?.result.repair()
    }

    pub fn proposal(&self) -> Option<&Proposal> {
        self.offer.as_ref()?.proposal()
    }

    pub fn next_work(&self, now: Time, eager: bool) -> Option<Work> {
        let may_call = self.offer.as_ref().is_none_or(|offer| {
            !matches!(offer, ProposalState::Failed { .. }) || offer.may_be_retried(now, eager)
        });
        let is_unoffered = self.repair().is_some()
            && matches!(self.offer, None | Some(ProposalState::Failed { .. }));
        match () {
            () if self.closed_at.is_none() && self.is_owed_a_repair() => Some(Work::Repair),
            () if !may_call => None,
            () if self.offered_for.is_some() && self.offered_for != self.wants_offer_for() => {
                Some(Work::Withdraw)
            }
            () => (self.closed_at.is_none() && is_unoffered).then_some(Work::Propose),
        }
    }

    /// The skill whose proposal should stand. None should once it has stopped passing, and nothing has taken its place.
    pub fn wants_offer_for(&self) -> Option<String> {
        match self.tried.as_ref().filter(|_| self.closed_at.is_none())? {
            Tried {
                result: RepairOutcome::Repaired(repair),
                ..
            } => Some(repair.skill.clone()),
            Tried {
                result: RepairOutcome::NotRepaired(_),
                interruptions: 0,
                ..
            } => None,
            _ => self.offered_for.clone(),
        }
    }

    /// The skill that explains this failure, given the skills that it `needs` and the other incidents.
    pub fn explanation<'a>(
        &self,
        needs: &[&str],
        mut others: impl Iterator<Item = &'a Self>,
    ) -> Option<&'a str> {
        others.find_map(|other| {
            let is_down = other.closed_at.is_none() && other.run.verdict == Verdict::Fail;
            // Two skills that need each other must not silence each other.
            let root = other.explained_by.as_deref().unwrap_or(&other.run.skill);
            (is_down && root != self.run.skill && needs.contains(&other.run.skill.as_str()))
                .then_some(root)
        })
    }

    /// Ends it with no all-clear, for a skill that is no more.
    pub fn abandon(&mut self, now: Time) {
        self.closed_at = Some(now);
        self.told.iter_mut().for_each(|told| told.recovery = true);
    }

    fn is_owed_a_repair(&self) -> bool {
        let is_current = |tried: &Tried| {
            let sooner = tried
                .interruptions
                .checked_sub(1)
                .map(|times| AFTER_INTERRUPTION * (1 << times.min(10)));
            let wait = sooner.map_or(REPAIR_AGAIN, |sooner| sooner.min(REPAIR_AGAIN));
            tried.signature == self.signature && self.run.started_at - tried.at <= wait
        };
        self.run.cause.is_some_and(Cause::is_repairable)
            && self.explained_by.is_none()
            && !self.tried.as_ref().is_some_and(is_current)
    }

    /// Whether a repair is still being looked for, or proposed for the first time.
    pub fn is_repairing(&self) -> bool {
        self.closed_at.is_none()
            && (self.is_owed_a_repair() || (self.repair().is_some() && self.offer.is_none()))
    }

    /// Why there is no repair, or why it is not proposed.
    pub fn obstacle(&self) -> Option<&Scrubbed> {
        let tried = self.tried.as_ref()?;
        match &tried.result {
            RepairOutcome::Repaired(_) => self.offer.as_ref()?.obstacle(),
            other => other.reason().filter(|_| tried.signature == self.signature),
        }
    }

    pub fn record_repair(
        &mut self,
        signature: &str,
        RepairReport { result, cause, .. }: &RepairReport,
        now: Time,
    ) {
        let is_cut_short =
            result.repair().is_none() && cause.is_some_and(|cause| !cause.turns_us_away());
        let interruptions = if is_cut_short {
            self.tried.as_ref().map_or(0, |tried| tried.interruptions) + 1
        } else {
            0
        };
        if let Some(repair) = result.repair() {
            // The base may have moved under the same diff, and a person may have closed the proposal since.
            let is_stale = self
                .tried
                .as_ref()
                .is_some_and(|tried| now - tried.at > REPAIR_AGAIN);
            if is_stale
                || self
                    .repair()
                    .is_none_or(|known| known.changes != repair.changes)
            {
                self.offer = None;
            }
            self.offered_for.get_or_insert_with(|| repair.skill.clone());
        }
        self.tried = Some(Tried {
            signature: signature.to_owned(),
            at: now,
            result: result.clone(),
            interruptions,
        });
    }

    /// What its owner has not heard yet, and since when it has been news.
    ///
    /// News waits up to `wait_for_repair` for a repair that is under way.
    pub fn next_news(
        &self,
        now: Time,
        remind_every: Duration,
        wait_for_repair: Duration,
    ) -> Option<(News, Time)> {
        let is_recent = |time: Time| !clock::has_come(time + wait_for_repair, now, wait_for_repair);
        match (&self.told, self.closed_at) {
            (Some(told), Some(closed_at)) => {
                (!told.recovery).then_some((News::Recovery, closed_at))
            }
            // It was over before anyone heard of it.
            (None, Some(_)) => None,
            _ if self.explained_by.is_some() => None,
            (Some(_), None) if self.is_repairing() && is_recent(self.run.started_at) => None,
            (None, None) if self.is_repairing() && is_recent(self.opened_at) => None,
            (None, None) => Some((
                News::Failure,
                self.opened_at + Duration::from_millis(self.run.duration_ms),
            )),
            (Some(told), None) if self.run.cause.is_some_and(|cause| told.would_miss(cause)) => {
                Some((News::Failure, told.at))
            }
            (Some(told), None) if self.repair_news().is_some_and(|news| !told.knows(&news)) => {
                Some((News::Repair, told.at))
            }
            (Some(told), None) => Some((News::Reminder, told.at + remind_every))
                .filter(|(_, due)| *due <= now && self.run.started_at > told.at),
        }
    }

    pub fn record_told(
        &mut self,
        message_id: &str,
        subject: Option<&Scrubbed>,
        dependents: &[String],
        now: Time,
    ) {
        let earlier = self.told.take();
        let news = self
            .repair_news()
            .filter(|news| !earlier.as_ref().is_some_and(|told| told.knows(news)));
        let named = earlier.iter().flat_map(|told| told.runs.clone());
        let runs = [self.run.run.clone()]
            .into_iter()
            .chain(named)
            .take(MOST_NAMED_RUNS)
            .collect();
        self.told = Some(Told {
            runs,
            causes: earlier
                .iter()
                .flat_map(|told| &told.causes)
                .copied()
                .chain(self.run.cause)
                .collect(),
            dependents: earlier
                .iter()
                .flat_map(|told| &told.dependents)
                .chain(dependents)
                .cloned()
                .collect(),
            repair: news.or_else(|| earlier.as_ref()?.repair.clone()),
            subject: earlier
                .as_ref()
                .and_then(|told| told.subject.as_ref())
                .or(subject)
                .cloned(),
            thread: earlier.map_or_else(|| message_id.to_owned(), |told| told.thread),
            at: now,
            recovery: self.closed_at.is_some(),
        });
    }

    fn repair_news(&self) -> Option<RepairNews> {
        if let RepairOutcome::NotRepaired(_) = self.tried.as_ref()?.result {
            return Some(RepairNews::default());
        }
        let proposal = self
            .offer
            .as_ref()?
            .proposal()
            .map(|proposal| proposal.location.clone());
        Some(RepairNews {
            digest: Some(self.repair()?.digest()),
            proposal,
        })
    }

    pub fn is_over(&self) -> bool {
        self.closed_at.is_some()
            && self.offered_for.is_none()
            && self.told.as_ref().is_none_or(|told| told.recovery)
    }
}

impl Told {
    /// Whoever has had the link to a repair need not hear that it was closed, or could not be refreshed.
    fn knows(&self, news: &RepairNews) -> bool {
        self.repair.as_ref().is_some_and(|told| {
            told == news || (told.digest == news.digest && news.proposal.is_none())
        })
    }

    /// A failure after our own errors is news. So is being turned away, as checks then stop until somebody acts.
    fn would_miss(&self, cause: Cause) -> bool {
        self.causes
            .iter()
            .all(|told| told.verdict() != cause.verdict())
            || (cause.turns_us_away() && !self.causes.contains(&cause))
    }
}

impl ProposalState {
    /// A call that failed, after whatever came of the one before.
    pub fn failed(
        earlier: Option<&Self>,
        error: Scrubbed,
        not_before: Option<Time>,
        now: Time,
    ) -> Self {
        let tries = if let Some(Self::Failed { tries, .. }) = earlier {
            tries + 1
        } else {
            1
        };
        Self::Failed {
            error,
            tries,
            retry_at: now + clock::back_off(tries),
            not_before,
        }
    }

    /// Ends our own back-off.
    pub fn hurry(&mut self, now: Time) {
        if let Self::Failed { retry_at, .. } = self {
            *retry_at = now;
        }
    }

    /// With `eager`, our own back-off is not waited out. A server's `Retry-After` always is.
    pub fn may_be_retried(&self, now: Time, eager: bool) -> bool {
        let Self::Failed {
            retry_at,
            not_before,
            ..
        } = self
        else {
            return false;
        };
        (eager || clock::has_come(*retry_at, now, LONGEST_BACK_OFF))
            && not_before.is_none_or(|time| time <= now)
    }

    pub fn proposal(&self) -> Option<&Proposal> {
        if let Self::Open(proposal) = self {
            Some(proposal)
        } else {
            None
        }
    }

    pub fn obstacle(&self) -> Option<&Scrubbed> {
        if let Self::Declined(why) | Self::Failed { error: why, .. } = self {
            Some(why)
        } else {
            None
        }
    }

    fn is_open(&self) -> bool {
        matches!(self, Self::Open(_))
    }
}
