//! A message that is composed for one channel and ready to send. The outbox stores these types.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::clock::Time;
use crate::health::Event;
use crate::secret::Scrubbed;

/// A notification, rendered for one channel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Message {
    /// Ids sort by time. The same notification has the same id on every channel.
    pub id: String,

    pub date: Time,
    pub subject: Scrubbed,
    pub text: Scrubbed,

    /// What the message is about. This is empty in a message that version 0.1.0 wrote.
    #[serde(default)]
    pub topics: Vec<Topic>,

    /// Set if the message is an email.
    pub mail: Option<MailParts>,

    /// Set if the message is for a webhook.
    pub payload: Option<Payload>,
}

impl Message {
    pub fn is_page_event(&self) -> bool {
        self.payload
            .as_ref()
            .is_some_and(|payload| payload.is_page_event)
    }

    /// Returns whether `later` messages report the recovery of everything that this one is about.
    pub(super) fn is_outdated_by(&self, later: &[Self]) -> bool {
        let is_resolved = |topic: &Topic| {
            topic.is_about_open_incident()
                && later.iter().any(|message| message.reports_recovery(topic))
        };
        !self.topics.is_empty() && self.topics.iter().all(is_resolved)
    }

    fn reports_recovery(&self, failure: &Topic) -> bool {
        self.topics.iter().any(|topic| {
            topic.event == Event::Recovery
                && topic.skill == failure.skill
                && topic.environment == failure.environment
        })
    }
}

/// One event that a message reports.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Topic {
    pub event: Event,

    /// The skill that the event is about, or `None` if it is about the workspace.
    pub skill: Option<String>,

    #[serde(default)]
    pub environment: Option<String>,
}

impl Topic {
    fn is_about_open_incident(&self) -> bool {
        matches!(
            self.event,
            Event::Failure | Event::Error | Event::Repair | Event::Reminder
        )
    }
}

/// The parts of a message that only an email has.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MailParts {
    /// The `Message-ID` of the first email in the thread that this one continues.
    pub replies_to: Vec<String>,

    pub html: Scrubbed,

    /// The fallback for a server that finds the message too large.
    #[serde(rename = "html_without_pictures")]
    pub html_without_screenshots: Scrubbed,

    /// The content id by which the HTML refers to each screenshot, and the screenshot's path.
    #[serde(rename = "pictures")]
    pub screenshots: Vec<(String, PathBuf)>,

    /// The path of Playwright's trace, if the email is about one test that has failed.
    #[serde(default)]
    pub trace: Option<PathBuf>,

    /// The recipients who already have the email, while another is still refused.
    #[serde(rename = "taken_by")]
    pub delivered_to: Vec<String>,
}

impl MailParts {
    pub(super) fn has_attachments(&self) -> bool {
        !self.screenshots.is_empty() || self.trace.is_some()
    }
}

/// The request that is posted to a webhook.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Payload {
    /// A string is sent as plain text, and any other value as JSON.
    pub body: Scrubbed<Value>,

    /// Parameters to add to the webhook's URL.
    pub query: Vec<(String, Scrubbed)>,

    /// Whether it triggers or resolves a page.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_page_event: bool,
}

/// Returns the `Message-ID` header of the message with this id.
pub fn message_id_header(id: &str) -> String {
    format!("<{id}@skillkeeper.invalid>")
}
