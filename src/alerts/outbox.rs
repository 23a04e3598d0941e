//! Messages that are written and not yet taken. Each channel has its own queue, which goes in order.

use serde::{Deserialize, Serialize};

use super::{Message, Notifier};
use crate::clock::{self, LONGEST_BACK_OFF, Time};
use crate::secret::{Scrubbed, scrub};
use crate::store::{Batch, Order, Record, Store, StoreError};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OutboxEntry {
    pub channel: String,
    pub letter: Message,
    pub tries: u32,
    retry_at: Time,
    pub refused: Option<Refused>,
    /// It was refused for good, and its all-clear has been delivered, so sending it now would mislead.
    pub is_abandoned: bool,
    /// The channels that existed when it was written. Each of those has its own copy, if it wants one.
    #[serde(default)]
    pub known_channels: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Refused {
    pub error: Scrubbed,
    pub is_permanent: bool,
    not_before: Option<Time>,
}

impl Record for OutboxEntry {
    const KIND: &'static str = "outbox";
}

impl OutboxEntry {
    pub fn post(batch: &mut Batch, channel: &str, letter: Message, known_channels: &[String]) {
        let (key, retry_at) = (format!("{channel}/{}", letter.id), letter.date);
        batch.put(
            &key,
            &Self {
                channel: channel.to_owned(),
                letter,
                tries: 0,
                retry_at,
                refused: None,
                is_abandoned: false,
                known_channels: known_channels.to_vec(),
            },
        );
    }

    /// Ends our own back-off.
    pub fn hurried(self, now: Time) -> Self {
        Self {
            retry_at: now,
            ..self
        }
    }

    /// What is wrong with one channel's queue, if anything is.
    pub fn trouble_of(queue: &[Self]) -> Option<String> {
        let (first, refused) = queue
            .iter()
            .find_map(|waiting| Some((waiting, waiting.refused.as_ref()?)))?;
        let others = if queue.len() > 1 {
            format!(", with {} more,", queue.len() - 1)
        } else {
            String::new()
        };
        let fate = if first.is_abandoned {
            "was refused, and will not be sent"
        } else {
            "is waiting to be sent"
        };
        Some(format!(
            "\"{}\"{others} {fate}: {}",
            first.letter.subject, refused.error
        ))
    }

    /// Whether it is time to go through a queue. With `eager`, our own back-off is not waited out.
    pub fn is_due<'a>(queue: impl IntoIterator<Item = &'a Self>, now: Time, eager: bool) -> bool {
        for waiting in queue.into_iter().filter(|waiting| !waiting.is_abandoned) {
            let refused = waiting.refused.as_ref();
            let not_before = refused.and_then(|refused| refused.not_before);
            if not_before.is_some_and(|time| !clock::has_come(time, now, LONGEST_BACK_OFF)) {
                return false;
            } else if eager
                || waiting.tries == 0
                || clock::has_come(waiting.retry_at, now, clock::back_off(waiting.tries))
            {
                return true;
            } else if refused.is_none_or(|refused| !refused.is_permanent) {
                return false;
            }
        }
        false
    }
}

/// Goes through a channel's queue if it is due, and gives what was sent.
///
/// Even a permanent refusal is tried again, since the usual cause is a setting that somebody will mend.
pub async fn deliver(
    store: &Store,
    channel: &str,
    courier: &dyn Notifier,
    now: Time,
    eager: bool,
) -> Result<Vec<Message>, StoreError> {
    let mut queue = store
        .scan::<OutboxEntry>(&format!("{channel}/"), Order::Ascending, usize::MAX)
        .await?;
    let is_due = OutboxEntry::is_due(queue.iter().map(|stored| &stored.value), now, eager);
    queue.retain(|stored| is_due && !stored.value.is_abandoned);
    let mut sent = Vec::new();
    // Each message that was refused for good, with the number of those that had been sent before it.
    let mut overtaken: Vec<(String, OutboxEntry, usize)> = Vec::new();
    for (id, mut waiting) in queue.into_iter().map(|stored| (stored.id, stored.value)) {
        // The try is noted first, so that a store which cannot be written does not send one message again and again.
        waiting.tries += 1;
        waiting.retry_at = now + clock::back_off(waiting.tries);
        store.put(&id, &waiting).await?;
        let outcome = courier.send(&waiting.letter).await;
        let word = match &outcome {
            Ok(()) if courier.folder().is_some() => "written",
            Ok(()) => "sent",
            Err(refusal) if refusal.is_permanent => "refused",
            Err(_) => "deferred",
        };
        metrics::counter!("skillkeeper_deliveries_total", "channel" => channel.to_owned(), "outcome" => word)
            .increment(1);
        let Err(refusal) = outcome else {
            match courier.folder() {
                Some(folder) => {
                    tracing::info!(
                        "wrote \"{}\" to a file in {}",
                        waiting.letter.subject,
                        folder.display()
                    )
                }
                None => tracing::info!(channel, "sent \"{}\"", waiting.letter.subject),
            }
            sent.push(waiting.letter);

            let mut batch = Batch::default();
            batch.delete::<OutboxEntry>(&id);
            let is_outdated = |(_, earlier, before): &mut (_, OutboxEntry, usize)| {
                earlier.letter.is_outdated_by(&sent[*before..])
            };
            for (id, earlier, _) in overtaken.extract_if(.., is_outdated) {
                batch.put(
                    &id,
                    &OutboxEntry {
                        is_abandoned: true,
                        ..earlier
                    },
                );
            }
            store.commit(batch).await?;
            continue;
        };
        tracing::error!(
            channel,
            "\"{}\" was not sent: {refusal}",
            waiting.letter.subject
        );
        waiting
            .letter
            .mail
            .iter_mut()
            .for_each(|mail| mail.taken_by.extend_from_slice(&refusal.taken_by));
        let not_before = refusal.wait.map(|wait| now + wait.min(LONGEST_BACK_OFF));
        waiting.refused = Some(Refused {
            error: scrub(&refusal.message),
            is_permanent: refusal.is_permanent,
            not_before,
        });
        store.put(&id, &waiting).await?;
        // An all-clear must not overtake its failure.
        if !refusal.is_permanent {
            break;
        }
        overtaken.push((id, waiting, sent.len()));
    }
    Ok(sent)
}
