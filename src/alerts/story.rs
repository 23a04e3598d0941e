//! What a message says. Templates see these fields.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::clock::{self, Time};
use crate::health::{Event, News, Notice};
use crate::outcome::{Proposal, Repair, Run, Verdict};
use crate::secret::Scrubbed;

/// The contents of one message.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Notification {
    pub stories: Vec<IncidentUpdate>,
    pub notices: Vec<Notice>,
    /// It only shows that a channel works.
    pub is_test: bool,
}

/// Of one skill's incident.
#[derive(Clone, Debug, Serialize)]
pub struct IncidentUpdate {
    pub news: News,
    pub goal: String,
    /// The latest failure.
    pub run: Run,
    pub headline: &'static str,
    /// The failure as the terminal shows it.
    pub report: Option<String>,
    pub opened_at: Time,
    /// The same, as a person reads it.
    pub since: String,
    pub lasted: String,
    /// Skills that need this one, and are down with it.
    pub dependents: Vec<String>,
    pub repair: Option<Repair>,
    pub diff: Option<Scrubbed>,
    pub proposal: Option<Proposal>,
    /// Why there is no repair, or why it is not proposed.
    pub obstacle: Option<Scrubbed>,
    /// A repair is still being looked for, or proposed.
    pub is_repairing: bool,
    /// To the run on the dashboard.
    pub link: Option<String>,
    #[serde(skip)]
    pub screenshot: Option<PathBuf>,
    #[serde(skip)]
    pub thread: Option<String>,
    /// The subject of that thread's first mail.
    #[serde(skip)]
    pub thread_subject: Option<Scrubbed>,
}

/// One piece of news in a message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Topic {
    pub event: Event,
    pub skill: Option<String>,
}

impl Notification {
    pub fn topics(&self) -> Vec<Topic> {
        let mut topics = Vec::new();
        for story in &self.stories {
            for skill in [&story.run.skill].into_iter().chain(&story.dependents) {
                topics.push(Topic {
                    event: story.event(),
                    skill: Some(skill.clone()),
                });
            }
        }
        topics.extend(self.notices.iter().map(|notice| Topic {
            event: notice.event,
            skill: notice.skill.clone(),
        }));
        topics
    }

    /// The part that `hears` takes, by event and skill, if there is any.
    pub fn only(&self, hears: impl Fn(Event, Option<&str>) -> bool) -> Option<Self> {
        let mut part = self.clone();
        part.stories.retain(|story| {
            let tells_of_a_repair =
                story.news == News::Failure && (story.repair.is_some() || story.obstacle.is_some());
            let mut skills = story
                .dependents
                .iter()
                .chain([&story.run.skill])
                .map(|id| Some(id.as_str()));
            skills.any(|skill| {
                hears(story.event(), skill) || (tells_of_a_repair && hears(Event::Repair, skill))
            })
        });
        part.notices
            .retain(|notice| hears(notice.event, notice.skill.as_deref()));
        (!part.stories.is_empty() || !part.notices.is_empty()).then_some(part)
    }
}

impl IncidentUpdate {
    pub fn new(news: News, run: Run, opened_at: Time, until: Time) -> Self {
        Self {
            news,
            goal: String::new(),
            headline: run.cause.map_or("", |cause| cause.headline()),
            run,
            report: None,
            opened_at,
            since: opened_at
                .with_timezone(&clock::local_zone())
                .format("%a %-d %b, %H:%M %Z")
                .to_string(),
            lasted: clock::brief((until - opened_at).to_std().unwrap_or_default()),
            dependents: Vec::new(),
            repair: None,
            diff: None,
            proposal: None,
            obstacle: None,
            is_repairing: false,
            link: None,
            screenshot: None,
            thread: None,
            thread_subject: None,
        }
    }

    pub fn event(&self) -> Event {
        match self.news {
            News::Failure if self.run.verdict == Verdict::Error => Event::Error,
            News::Failure => Event::Failure,
            News::Repair => Event::Repair,
            News::Reminder => Event::Reminder,
            News::Recovery => Event::Recovery,
        }
    }
}
