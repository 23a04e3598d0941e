//! The contents of a message, before it is rendered.
//!
//! Users' templates see these fields under their serialised names.

use std::iter;
use std::path::PathBuf;

use itertools::Itertools;
use serde::Serialize;

use super::message::Topic;
use crate::clock::{self, Time};
use crate::health::{CommonCause, Event, Notice, UpdateKind};
use crate::outcome::{Cause, Proposal, ProposalKind, Repair, Run, Suggestion, Verdict, Warning};
use crate::secret::Scrubbed;

/// Formats a time as in `Thu 1 Jan, 09:00 UTC`.
const TIME_FORMAT: &str = "%a %-d %b, %H:%M %Z";

/// The contents of one message: updates on incidents, or notices.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Notification {
    #[serde(rename = "stories")]
    pub updates: Vec<IncidentUpdate>,

    pub notices: Vec<Notice>,

    /// How many skills of the whole workspace are down and why, if several are.
    pub summary: Option<String>,

    /// Whether the message only shows that a channel works.
    pub is_test: bool,

    /// The `Message-ID` of the first message in the thread that this one continues.
    #[serde(skip)]
    pub thread: Option<String>,

    /// The subject of the first email in that thread.
    #[serde(skip)]
    pub thread_subject: Option<Scrubbed>,
}

/// What a message says about one skill's incident.
#[derive(Clone, Debug, Serialize)]
pub struct IncidentUpdate {
    #[serde(rename = "news")]
    pub kind: UpdateKind,

    /// The goal in the skill's contract.
    pub goal: String,

    /// The latest failure.
    pub run: Run,

    /// The failure's cause, in a few words.
    pub headline: &'static str,

    /// The failure as the terminal shows it.
    pub report: Option<String>,

    pub opened_at: Time,

    /// `opened_at` in the local time zone, formatted for a reader.
    pub since: String,

    /// How long the incident has lasted, formatted for a reader.
    pub lasted: String,

    /// The skills that are down because they need this one.
    pub dependents: Vec<String>,

    pub repair: Option<Repair>,
    pub diff: Option<Scrubbed>,
    pub proposal: Option<Proposal>,

    /// Why there is no repair, or why the repair is not proposed.
    pub obstacle: Option<Scrubbed>,

    /// What a person could start from, if there is no repair.
    pub suggestion: Option<Scrubbed<Suggestion>>,

    /// The suggestion's pictures on this machine, each with its name.
    #[serde(skip)]
    pub suggestion_pictures: Vec<(String, PathBuf)>,

    /// Whether a repair is still being looked for or proposed.
    pub is_repairing: bool,

    /// The URL of the run on the dashboard.
    pub link: Option<String>,

    #[serde(skip)]
    pub screenshot: Option<PathBuf>,

    /// Playwright's trace of the failure, on this machine.
    #[serde(skip)]
    pub trace: Option<PathBuf>,

    /// Whether the repair has been merged, and has not reached the checkout yet.
    pub is_merged: bool,

    #[serde(skip)]
    pub common_cause: Option<CommonCause>,

    /// How many skills are down for the same cause, whichever messages have named them. For a
    /// recovery, this includes the rest of its thread.
    pub down_count: usize,

    /// The other skills of this message for which the same is true.
    pub alike: Vec<String>,

    /// Whether an earlier update of this message has this skill in its `alike`.
    pub is_repeat: bool,
}

impl Notification {
    /// Lists the updates by skill. A repair that others repeat comes first, as it has the full proof.
    pub fn of_updates(mut updates: Vec<IncidentUpdate>) -> Self {
        updates.sort_by_cached_key(|update| {
            let is_copy = update
                .repair
                .as_ref()
                .is_some_and(|repair| repair.proof.shared_with.is_some());
            (is_copy, update.run.skill.clone())
        });
        Self {
            updates,
            ..Self::default()
        }
    }

    /// Returns the notification with each update marked that only repeats an earlier one.
    pub(super) fn folded(&self) -> Self {
        let mut folded = self.clone();
        for (index, update) in self.updates.iter().enumerate() {
            if let Some(first) = self.updates[..index]
                .iter()
                .position(|earlier| earlier.says_same_as(update))
            {
                folded.updates[first].alike.push(update.run.skill.clone());
                folded.updates[first]
                    .dependents
                    .extend_from_slice(&update.dependents);
                folded.updates[index].is_repeat = true;
            }
        }
        folded
    }

    /// Returns how many skills the updates are about, with those that are down because of them.
    pub(super) fn skill_count(&self) -> usize {
        self.updates
            .iter()
            .flat_map(IncidentUpdate::affected_skills)
            .unique()
            .count()
    }

    /// Returns the cause that all the updates have.
    pub(super) fn common_cause(&self) -> Option<&CommonCause> {
        self.updates
            .iter()
            .map(|update| update.common_cause.as_ref())
            .all_equal_value()
            .ok()?
    }

    /// Returns the URLs of the pull requests that wait for review.
    pub(super) fn pull_request_urls(&self) -> Vec<&str> {
        let open = self
            .updates
            .iter()
            .filter(|update| update.kind != UpdateKind::Recovery);
        open.filter_map(|update| update.proposal.as_ref())
            .filter(|proposal| proposal.kind == ProposalKind::PullRequest)
            .map(|proposal| proposal.location.as_str())
            .unique()
            .collect()
    }

    /// Lists each event that the notification reports, once for each skill that it affects.
    pub fn topics(&self) -> Vec<Topic> {
        let mut topics = Vec::new();

        for update in &self.updates {
            for skill in update.affected_skills() {
                topics.push(Topic {
                    event: update.event(),
                    skill: Some(skill.to_owned()),
                    environment: update.run.environment.clone(),
                });
            }
        }
        for notice in &self.notices {
            topics.push(Topic {
                event: notice.event,
                skill: notice.skill.clone(),
                environment: notice.environment.clone(),
            });
        }
        topics
    }

    /// Returns the part that a channel wants, or `None` if it wants nothing.
    ///
    /// `is_wanted` is called with an event, and the id of the skill that the event is about.
    pub fn filtered(&self, is_wanted: impl Fn(Event, Option<&str>) -> bool) -> Option<Self> {
        let mut part = self.clone();
        part.updates.retain(|update| update.matches(&is_wanted));
        part.notices
            .retain(|notice| is_wanted(notice.event, notice.skill.as_deref()));

        if part.updates.is_empty() && part.notices.is_empty() {
            return None;
        }
        Some(part)
    }
}

impl IncidentUpdate {
    /// Returns an update with only the failure and its times, for the caller to fill in.
    ///
    /// `until` is when the incident closed, or the current time if it is open.
    pub fn new(kind: UpdateKind, run: Run, opened_at: Time, until: Time) -> Self {
        let opened_locally = opened_at.with_timezone(&clock::local_zone());
        let duration = (until - opened_at).to_std().unwrap_or_default();

        Self {
            kind,
            goal: String::new(),
            headline: run.cause.map_or("", Cause::headline),
            run,
            report: None,
            opened_at,
            since: opened_locally.format(TIME_FORMAT).to_string(),
            lasted: clock::format_elapsed(duration),
            dependents: Vec::new(),
            repair: None,
            diff: None,
            proposal: None,
            obstacle: None,
            suggestion: None,
            suggestion_pictures: Vec::new(),
            is_repairing: false,
            link: None,
            screenshot: None,
            trace: None,
            is_merged: false,
            common_cause: None,
            down_count: 0,
            alike: Vec::new(),
            is_repeat: false,
        }
    }

    /// Returns the event under which channels subscribe to this update.
    pub fn event(&self) -> Event {
        match self.kind {
            UpdateKind::Failure if self.run.verdict == Verdict::Error => Event::Error,
            UpdateKind::Failure => Event::Failure,
            UpdateKind::Repair => Event::Repair,
            UpdateKind::Reminder => Event::Reminder,
            UpdateKind::Recovery => Event::Recovery,
        }
    }

    /// Returns whether a reader who has read this update needs only the other's skill.
    fn says_same_as(&self, other: &Self) -> bool {
        let is_recovery = self.kind == UpdateKind::Recovery;
        if self.common_cause.is_none()
            || self.common_cause != other.common_cause
            || is_recovery != (other.kind == UpdateKind::Recovery)
        {
            return false;
        }

        // Each error on our side may need a remedy of its own.
        let needs_own_text = |update: &Self| {
            update.run.warnings.contains(&Warning::Cleanup)
                || (update.run.verdict == Verdict::Error && self.run.message != other.run.message)
        };
        let repair_state = |update: &Self| {
            (
                update.repair.is_some(),
                update.proposal.clone(),
                update.obstacle.clone(),
                update.is_repairing,
            )
        };
        is_recovery
            || (repair_state(self) == repair_state(other)
                && !needs_own_text(self)
                && !needs_own_text(other))
    }

    /// Returns the skill that failed, followed by those that are down because of it.
    fn affected_skills(&self) -> impl Iterator<Item = &str> {
        iter::once(&self.run.skill)
            .chain(&self.dependents)
            .map(String::as_str)
    }

    fn matches(&self, is_wanted: impl Fn(Event, Option<&str>) -> bool) -> bool {
        // The first message about a failure may report the repair too. No separate message about
        // the repair follows, so a channel that wants only repairs must get this one.
        let also_reports_repair =
            self.kind == UpdateKind::Failure && (self.repair.is_some() || self.obstacle.is_some());

        self.affected_skills().any(|skill| {
            is_wanted(self.event(), Some(skill))
                || (also_reports_repair && is_wanted(Event::Repair, Some(skill)))
        })
    }
}
