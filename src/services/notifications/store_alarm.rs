//! Reports that the store cannot be used.
//!
//! The outbox is in the store, so this is the one message that is sent directly.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::PathBuf;

use futures::future::join_all;
use tokio::sync::Mutex;

use super::channels::AlertChannels;
use crate::alerts::{Channel, Message, Notification};
use crate::clock;
use crate::health::{Event, Notice};
use crate::outcome::new_run_id;
use crate::store::{StateDir, StoreError};

/// An empty file with this prefix marks each channel that has had the alarm. Even a full disk has
/// room for those.
const MARKER_PREFIX: &str = "alarm-sent";

/// The channels that have had the alarm from this process, in case no marker can be written.
static NOTIFIED_CHANNELS: Mutex<BTreeSet<String>> = Mutex::const_new(BTreeSet::new());

/// Notifies each channel once that checks have stopped because of the store.
#[derive(Clone, Copy)]
pub struct StoreAlarm<'a> {
    pub(in crate::services) state: &'a StateDir,
    pub(in crate::services) channels: AlertChannels<'a>,
}

impl StoreAlarm<'_> {
    /// Sends the alarm to each channel that has not had it. A store that is only busy raises none.
    pub async fn raise(&self, error: &StoreError) {
        if matches!(error, StoreError::DaemonRunning | StoreError::Busy) {
            return;
        }

        let now = clock::now();
        let detail = format!("Checks have stopped: {error}; {}.", error.remedy());
        let notification = Notification {
            notices: vec![Notice::new(Event::Storage, None, &detail, now)],
            ..Notification::default()
        };

        let mut notified = NOTIFIED_CHANNELS.lock().await;
        let mut messages = self
            .channels
            .messages_for(&notification, &new_run_id(now), now)
            .unwrap_or_default();
        messages.retain(|(channel, _)| {
            !notified.contains(&channel.name) && !self.marker(channel).exists()
        });

        let sends = messages
            .iter()
            .map(|(channel, message)| self.send(channel, message));
        for ((channel, _), was_sent) in messages.iter().zip(join_all(sends).await) {
            if was_sent {
                notified.insert(channel.name.clone());
                let _ = File::create(self.marker(channel));
            }
        }
    }

    /// Sends one message, and returns whether the channel took it.
    async fn send(&self, channel: &Channel<'_>, message: &Message) -> bool {
        let Ok(notifier) = self.channels.notifier(channel) else {
            return false;
        };

        if let Err(refusal) = notifier.send(message).await {
            tracing::error!("{}: {refusal}", channel.name);
            return false;
        }
        true
    }

    fn marker(&self, channel: &Channel) -> PathBuf {
        self.state
            .path()
            .join(format!("{MARKER_PREFIX}-{}", channel.name))
    }
}

/// Notes that the store works again, so that its next failure raises a new alarm.
pub async fn reset_store_alarm(state: &StateDir) {
    NOTIFIED_CHANNELS.lock().await.clear();

    let Ok(entries) = fs::read_dir(state.path()) else {
        return;
    };
    for entry in entries.flatten() {
        if entry
            .file_name()
            .to_string_lossy()
            .starts_with(MARKER_PREFIX)
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
