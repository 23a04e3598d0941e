//! The one message that does not wait in the outbox.

use std::collections::BTreeSet;
use std::fs::{self, File};

use futures::future::join_all;
use tokio::sync::Mutex;

use super::Pipeline;
use crate::alerts::{Channel, Message, Notification};
use crate::clock;
use crate::health::{Event, Notice};
use crate::outcome::new_run_id;
use crate::store::{StateDir, StoreError};

/// Starts the name of an empty file for each channel that was told. Even a full disk has room for those.
const MARKER_PREFIX: &str = "alarm-sent";
/// The channels that were told, for a folder that cannot take even those files.
static TOLD: Mutex<BTreeSet<String>> = Mutex::const_new(BTreeSet::new());

impl Pipeline {
    /// Tells each channel once that the store cannot be used. The outbox is in the store, so this goes straight out.
    pub async fn sound_alarm(&self, error: &StoreError) {
        if matches!(error, StoreError::DaemonRunning | StoreError::Busy) {
            return;
        }
        let now = clock::now();
        let detail = format!("Checks have stopped: {error}; {}.", error.remedy());
        let bulletin = Notification {
            notices: vec![Notice::new(Event::Storage, None, &detail, now)],
            ..Notification::default()
        };
        let marker = |channel: &Channel| {
            self.workspace
                .state
                .path()
                .join(format!("{MARKER_PREFIX}-{}", channel.name))
        };

        let mut told = TOLD.lock().await;
        let mut letters = self
            .letters(&bulletin, &new_run_id(now), now)
            .unwrap_or_default();
        letters.retain(|(channel, _)| !told.contains(&channel.name) && !marker(channel).exists());
        let were_sent = join_all(
            letters
                .iter()
                .map(|(channel, letter)| self.send_at_once(channel, letter)),
        )
        .await;
        for ((channel, _), was_sent) in letters.iter().zip(were_sent) {
            if was_sent {
                told.insert(channel.name.clone());
                let _ = File::create(marker(channel));
            }
        }
    }

    async fn send_at_once(&self, channel: &Channel<'_>, letter: &Message) -> bool {
        let Ok(courier) = self.courier(channel) else {
            return false;
        };
        let sent = courier.send(letter).await;
        sent.inspect_err(|refusal| tracing::error!("{}: {refusal}", channel.name))
            .is_ok()
    }
}

/// The store works again, so its next trouble is news.
pub async fn end_alarm(state: &StateDir) {
    TOLD.lock().await.clear();
    for entry in fs::read_dir(state.path()).into_iter().flatten().flatten() {
        if entry
            .file_name()
            .to_string_lossy()
            .starts_with(MARKER_PREFIX)
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
