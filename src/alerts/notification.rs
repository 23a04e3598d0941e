//! The contents of a message, before it is rendered.
//!
//! Users' templates see these fields under their serialised names.

use std::iter;
use std::path::PathBuf;

use serde::Serialize;

use super::message::Topic;
use crate::clock::{self, Time};
use crate::health::{Event, Notice, UpdateKind};
use crate::outcome::{Cause, Proposal, Repair, Run, Suggestion, Verdict};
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

    /// The `Message-ID` of the first message about this incident.
    #[serde(skip)]
    pub thread: Option<String>,

    /// The subject of the first email about this incident.
    #[serde(skip)]
    pub thread_subject: Option<Scrubbed>,
}

impl Notification {
    /// Lists each event that the notification reports, once for each skill that it affects.
    pub fn topics(&self) -> Vec<Topic> {
        let mut topics = Vec::new();

        for update in &self.updates {
            for skill in update.affected_skills() {
                topics.push(Topic {
                    event: update.event(),
                    skill: Some(skill.to_owned()),
                });
            }
        }
        for notice in &self.notices {
            topics.push(Topic {
                event: notice.event,
                skill: notice.skill.clone(),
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
            thread: None,
            thread_subject: None,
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
