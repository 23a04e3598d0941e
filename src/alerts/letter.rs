//! A message as it was written for one channel, and whatever carries it there.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::story::Topic;
use crate::clock::Time;
use crate::health::Event;
use crate::secret::Scrubbed;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Message {
    /// Sorts by time. The same news has the same id on every channel.
    pub id: String,
    pub date: Time,
    pub subject: Scrubbed,
    pub text: Scrubbed,
    /// A message that version 0.1.0 wrote lists none.
    #[serde(default)]
    pub topics: Vec<Topic>,
    pub mail: Option<MailParts>,
    pub payload: Option<Payload>,
}

impl Message {
    /// Whether every skill that this message is about has recovered, by the messages in `later`.
    pub(super) fn is_outdated_by(&self, later: &[Self]) -> bool {
        let has_recovered = |topic: &Topic| {
            let is_of_an_incident = matches!(
                topic.event,
                Event::Failure | Event::Error | Event::Repair | Event::Reminder
            );
            let recovery = Topic {
                event: Event::Recovery,
                skill: topic.skill.clone(),
            };
            is_of_an_incident && later.iter().any(|letter| letter.topics.contains(&recovery))
        };
        !self.topics.is_empty() && self.topics.iter().all(has_recovered)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MailParts {
    pub replies_to: Vec<String>,
    pub html: Scrubbed,
    /// For a server that finds the message too large.
    pub html_without_pictures: Scrubbed,
    /// Each has the id by which the HTML shows it.
    pub pictures: Vec<(String, PathBuf)>,
    /// Addresses that have it already, while another is refused.
    pub taken_by: Vec<String>,
}

/// For a webhook.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Payload {
    /// A string is sent as plain text, and anything else as JSON.
    pub body: Scrubbed<Value>,
    pub query: Vec<(String, Scrubbed)>,
}

#[async_trait::async_trait]
pub trait Notifier: Send + Sync {
    async fn send(&self, letter: &Message) -> Result<(), Refusal>;
    /// Says where messages go, having checked as much as it can without sending one.
    async fn examine(&self) -> Result<String, Refusal>;

    /// The folder that messages are written to, for a courier that reaches nobody.
    fn folder(&self) -> Option<PathBuf> {
        None
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub message: String,
    /// It is about this message or our settings, so the messages behind it may still go.
    pub is_permanent: bool,
    /// The server asked not to be called sooner.
    pub wait: Option<Duration>,
    /// The addresses that did get it.
    pub taken_by: Vec<String>,
}

impl Refusal {
    pub fn for_now(message: impl ToString) -> Self {
        Self {
            message: message.to_string(),
            is_permanent: false,
            wait: None,
            taken_by: Vec::new(),
        }
    }

    pub fn for_good(message: impl ToString) -> Self {
        Self {
            is_permanent: true,
            ..Self::for_now(message)
        }
    }
}

pub fn message_id(letter: &str) -> String {
    format!("<{letter}@skillkeeper.invalid>")
}
