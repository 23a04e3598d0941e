//! Sends the messages in the outbox to their channels.

use super::channels::AlertChannels;
use super::edited_webhooks::reassign_messages;
use crate::alerts::{self, Message, OutboxEntry};
use crate::clock::{self, Backoff};
use crate::records::Records;
use crate::services::error::ServiceError;
use crate::store::StoreError;
use crate::workspace::Workspace;

/// Empties the outbox, one channel at a time.
#[derive(Clone, Copy)]
pub struct Delivery<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) records: Records<'a>,
    pub(in crate::services) channels: AlertChannels<'a>,
}

impl Delivery<'_> {
    /// Returns the outbox entries of the channels that are still in the settings.
    pub async fn unsent(&self) -> Result<Vec<OutboxEntry>, StoreError> {
        let stored = self.records.outbox().all().await?;
        let mut entries: Vec<OutboxEntry> = stored.into_iter().map(|stored| stored.value).collect();

        if let Ok(names) = self.channels.names() {
            entries.retain(|entry| names.contains(&entry.channel));
        }
        Ok(entries)
    }

    /// Returns the names of the channels that have a message to send now.
    pub async fn due_channels(&self, backoff: Backoff) -> Result<Vec<String>, ServiceError> {
        let unsent = self.unsent().await?;

        let mut names = self.channels.names()?;
        names.retain(|name| {
            let queue = unsent.iter().filter(|entry| entry.channel == *name);
            OutboxEntry::is_queue_due(queue, clock::now(), backoff)
        });
        Ok(names)
    }

    /// Sends one channel's messages in order, and returns those that were delivered.
    #[tracing::instrument(name = "delivery", skip_all, fields(channel = name))]
    pub async fn deliver(self, name: &str, backoff: Backoff) -> Result<Vec<Message>, ServiceError> {
        let channels = self.channels.list()?;
        let Some(channel) = channels.iter().find(|channel| channel.name == name) else {
            return Ok(Vec::new());
        };

        let notifier = self.channels.notifier(channel)?;
        let store = self.records.store();
        Ok(alerts::deliver_queue(store, name, &*notifier, clock::now(), backoff).await?)
    }

    /// Moves the messages of each webhook whose URL was corrected to the corrected webhook.
    pub async fn follow_edited_webhooks(&self) -> Result<(), ServiceError> {
        let prepare = || async {
            let entries = self.records.outbox().all().await?;
            Ok((reassign_messages(self.workspace, entries)?, ()))
        };
        self.records.transact(prepare).await
    }

    /// Makes every message that was refused due now.
    ///
    /// Whoever has just corrected a password should not wait an hour to see that it works.
    pub async fn retry_now(&self) -> Result<(), ServiceError> {
        self.follow_edited_webhooks().await?;

        let now = clock::now();
        let outbox = self.records.outbox();
        for stored in outbox.all().await? {
            if stored.value.last_failure.is_some() && !stored.value.is_abandoned {
                outbox
                    .modify(&stored.id, |entry| {
                        *entry = entry.clone().with_backoff_ended(now)
                    })
                    .await?;
            }
        }
        Ok(())
    }
}
