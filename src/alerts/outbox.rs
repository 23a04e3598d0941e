//! Stores messages until they are delivered. Each channel has its own queue, sent in order.

use serde::{Deserialize, Serialize};

use super::message::Message;
use super::notifier::{DeliveryError, Notifier};
use crate::clock::{self, Backoff, MAX_BACKOFF, Time};
use crate::secret::{Scrubbed, scrub};
use crate::store::{Batch, Order, Record, Store, StoreError};

/// A message that waits to be delivered, stored under its channel's name and its own id.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OutboxEntry {
    pub channel: String,

    #[serde(rename = "letter")]
    pub message: Message,

    /// The number of delivery attempts so far.
    pub tries: u32,

    /// When our own backoff ends.
    retry_at: Time,

    #[serde(rename = "refused")]
    pub last_failure: Option<FailedDelivery>,

    /// Whether the message will never be sent. It was refused permanently, and the recovery has
    /// been delivered since, so sending it now would mislead.
    pub is_abandoned: bool,

    /// The channels that existed when the message was written. Each of them has its own copy, if
    /// it wants one.
    #[serde(default)]
    pub known_channels: Vec<String>,
}

impl Record for OutboxEntry {
    const KIND: &'static str = "outbox";
    const IS_SHARED: bool = true;
}

/// The stored form of a delivery error.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FailedDelivery {
    pub error: Scrubbed,
    pub is_permanent: bool,

    /// The server asked not to be called before this time.
    not_before: Option<Time>,
}

impl OutboxEntry {
    /// Adds a message to a channel's queue, as part of `batch`.
    pub fn enqueue(batch: &mut Batch, channel: &str, message: Message, known_channels: &[String]) {
        let key = format!("{channel}/{}", message.id);
        let entry = Self {
            channel: channel.to_owned(),
            retry_at: message.date,
            message,
            tries: 0,
            last_failure: None,
            is_abandoned: false,
            known_channels: known_channels.to_vec(),
        };
        batch.put(&key, &entry);
    }

    /// Ends our own backoff. A wait that the server asked for still applies.
    pub fn with_backoff_ended(mut self, now: Time) -> Self {
        self.retry_at = now;
        self
    }

    /// Describes the first failed delivery in one channel's queue, if there is one.
    pub fn describe_backlog(queue: &[Self]) -> Option<String> {
        let entry = queue.iter().find(|entry| entry.last_failure.is_some())?;
        let error = &entry.last_failure.as_ref()?.error;
        let subject = &entry.message.subject;

        let others = match queue.len() - 1 {
            0 => String::new(),
            count => format!(", with {count} more,"),
        };
        let status = if entry.is_abandoned {
            "was refused, and will not be sent"
        } else {
            "is waiting to be sent"
        };
        Some(format!("\"{subject}\"{others} {status}: {error}"))
    }

    /// Returns whether it is time to go through one channel's queue.
    pub fn is_queue_due<'a>(
        queue: impl IntoIterator<Item = &'a Self>,
        now: Time,
        backoff: Backoff,
    ) -> bool {
        for entry in queue {
            if entry.is_abandoned {
                continue;
            }
            if entry.must_wait_for_server(now) {
                return false;
            }
            if backoff == Backoff::Skip || entry.is_backoff_over(now) {
                return true;
            }

            // Only a message that was refused permanently may be overtaken by later ones.
            if !entry.was_refused_permanently() {
                return false;
            }
        }
        false
    }

    fn must_wait_for_server(&self, now: Time) -> bool {
        let not_before = self
            .last_failure
            .as_ref()
            .and_then(|failure| failure.not_before);
        not_before.is_some_and(|time| !clock::is_due(time, now, MAX_BACKOFF))
    }

    fn is_backoff_over(&self, now: Time) -> bool {
        self.tries == 0 || clock::is_due(self.retry_at, now, clock::backoff_after(self.tries))
    }

    fn was_refused_permanently(&self) -> bool {
        self.last_failure
            .as_ref()
            .is_some_and(|failure| failure.is_permanent)
    }

    fn record_attempt(&mut self, now: Time) {
        self.tries += 1;
        self.retry_at = now + clock::backoff_after(self.tries);
    }

    fn record_failure(&mut self, error: &DeliveryError, now: Time) {
        if let Some(mail) = &mut self.message.mail {
            mail.delivered_to.extend_from_slice(&error.delivered_to);
        }

        self.last_failure = Some(FailedDelivery {
            error: scrub(&error.message),
            is_permanent: error.is_permanent,
            not_before: error.retry_after.map(|wait| now + wait.min(MAX_BACKOFF)),
        });
    }
}

/// An entry that was refused permanently, so that later messages may overtake it.
struct SkippedEntry {
    key: String,
    entry: OutboxEntry,

    /// How many messages had been sent before it, in this pass through the queue.
    sent_before: usize,
}

/// Sends a channel's queue in order, if it is due, and returns the messages that were delivered.
///
/// Even a permanent refusal is retried, because its usual cause is a setting that somebody will
/// correct.
pub async fn deliver_queue(
    store: &Store,
    channel: &str,
    notifier: &dyn Notifier,
    now: Time,
    backoff: Backoff,
) -> Result<Vec<Message>, StoreError> {
    let queue = store
        .scan::<OutboxEntry>(&format!("{channel}/"), Order::Ascending, usize::MAX)
        .await?;
    if !OutboxEntry::is_queue_due(queue.iter().map(|stored| &stored.value), now, backoff) {
        return Ok(Vec::new());
    }

    let mut sent = Vec::new();
    let mut skipped = Vec::new();
    for stored in queue {
        let key = stored.id;
        let mut entry = stored.value;
        if entry.is_abandoned {
            continue;
        }

        // Record the attempt first. Otherwise a store that cannot be written would make us send the
        // same message again and again.
        entry.record_attempt(now);
        store.put(&key, &entry).await?;

        match send_and_log(notifier, channel, &entry.message).await {
            Ok(()) => {
                sent.push(entry.message);

                let mut batch = Batch::default();
                batch.delete::<OutboxEntry>(&key);
                abandon_outdated(&mut batch, &mut skipped, &sent);
                store.commit(batch).await?;
            }
            Err(error) => {
                entry.record_failure(&error, now);
                store.put(&key, &entry).await?;

                // Stop at a temporary error, so that a recovery does not overtake its failure.
                if !error.is_permanent {
                    break;
                }
                skipped.push(SkippedEntry {
                    key,
                    entry,
                    sent_before: sent.len(),
                });
            }
        }
    }
    Ok(sent)
}

/// Marks as abandoned each skipped entry whose recovery has been sent after it.
fn abandon_outdated(batch: &mut Batch, skipped: &mut Vec<SkippedEntry>, sent: &[Message]) {
    let is_outdated = |skipped: &mut SkippedEntry| {
        let sent_later = &sent[skipped.sent_before..];
        skipped.entry.message.is_outdated_by(sent_later)
    };

    for mut outdated in skipped.extract_if(.., is_outdated) {
        outdated.entry.is_abandoned = true;
        batch.put(&outdated.key, &outdated.entry);
    }
}

/// Sends a message, and records the result in the log and the metrics.
async fn send_and_log(
    notifier: &dyn Notifier,
    channel: &str,
    message: &Message,
) -> Result<(), DeliveryError> {
    let result = notifier.send(message).await;
    let subject = &message.subject;

    match (&result, notifier.folder()) {
        (Ok(()), Some(folder)) => {
            count_delivery(channel, "written");
            tracing::info!("wrote \"{subject}\" to a file in {}", folder.display());
        }
        (Ok(()), None) => {
            count_delivery(channel, "sent");
            tracing::info!(channel, "sent \"{subject}\"");
        }
        (Err(error), _) => {
            let outcome = if error.is_permanent {
                "refused"
            } else {
                "deferred"
            };
            count_delivery(channel, outcome);
            tracing::error!(channel, "\"{subject}\" was not sent: {error}");
        }
    }
    result
}

fn count_delivery(channel: &str, outcome: &'static str) {
    let counter = metrics::counter!(
        "skillkeeper_deliveries_total",
        "channel" => channel.to_owned(),
        "outcome" => outcome,
    );
    counter.increment(1);
}
