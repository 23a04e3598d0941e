//! The trait that each delivery protocol implements, and its error.

use std::path::PathBuf;
use std::time::Duration;

use super::message::Message;

/// Delivers messages to one channel. The outbox does the queueing and the retries.
#[async_trait::async_trait]
pub trait Notifier: Send + Sync {
    /// Makes one attempt to deliver a message.
    async fn send(&self, message: &Message) -> Result<(), DeliveryError>;

    /// Checks as much as is possible without sending a message, and describes where messages go.
    async fn examine(&self) -> Result<String, DeliveryError>;

    /// Returns the folder that messages are written to, if this notifier only writes files.
    fn folder(&self) -> Option<PathBuf> {
        None
    }
}

/// Why a message was not delivered.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct DeliveryError {
    pub message: String,

    /// Whether the problem is with this message or our settings, and not an outage. If so, the
    /// messages queued behind this one may still be sent.
    pub is_permanent: bool,

    /// How long the server asked us to wait.
    pub retry_after: Option<Duration>,

    /// The recipients who did get the message.
    pub delivered_to: Vec<String>,
}

impl DeliveryError {
    /// Returns an error that is expected to pass by itself, such as an outage.
    pub fn temporary(message: impl ToString) -> Self {
        Self {
            message: message.to_string(),
            is_permanent: false,
            retry_after: None,
            delivered_to: Vec::new(),
        }
    }

    /// Returns an error that will repeat until the message or the settings change.
    pub fn permanent(message: impl ToString) -> Self {
        Self {
            is_permanent: true,
            ..Self::temporary(message)
        }
    }
}
