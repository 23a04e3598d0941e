//! Gets messages to their channels.

use super::{Error, Pipeline};
use crate::alerts::{
    self, Bulletin, Channel, Courier, Heartbeat, Hook, Letter, MailFolder, Smtp, Topic, Waiting, Way, Webhook,
};
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::outcome::new_run_id;
use crate::runner::client;
use crate::store::{Batch, StoreError};

const NO_CHANNEL: &str = "alerts/channels.yaml has no `email` and no `webhooks`";

impl Pipeline {
    pub fn courier(&self, channel: &Channel) -> Result<Box<dyn Courier>, Diagnostic> {
        let (workspace, scope) = (&self.workspace, self.workspace.scope());
        Ok(match channel.way {
            Way::Files => Box::new(MailFolder(workspace.state.clone())),
            Way::Email(email) => {
                let file = workspace.channels.as_ref().map_err(Clone::clone)?;
                Box::new(Smtp::new(email, &scope, &workspace.root, &|span, error| file.locate(span, error))?)
            }
            Way::Webhook(webhook) => Box::new(Hook::new(webhook, &scope, self.web_client()?)?),
        })
    }

    /// A daemon neither starts with nor takes on settings under which it could tell nobody.
    pub fn check_channels(&self) -> Result<(), Diagnostic> {
        let channels = self.workspace.channels.as_ref().map_err(Clone::clone)?.list();
        channels
            .iter()
            .try_for_each(|channel| self.courier(channel).map(drop))
            .and(self.heartbeat().map(drop))
    }

    pub fn heartbeat(&self) -> Result<Option<Heartbeat>, Diagnostic> {
        let url = self.workspace.channels.as_ref().map_err(Clone::clone)?.heartbeat.as_ref();
        url.map(|url| Heartbeat::new(url, &self.workspace.scope(), self.web_client()?)).transpose()
    }

    /// The sites' proxy is not used: its failure is one of the things that we must be able to tell.
    fn web_client(&self) -> Result<reqwest::Client, Diagnostic> {
        client(&self.rig, None).map_err(|fault| Diagnostic::new(fault.to_string()))
    }

    pub(super) fn channel_names(&self) -> Result<Vec<String>, Error> {
        Ok(self.workspace.channels.as_ref()?.list().into_iter().map(|channel| channel.name).collect())
    }

    /// The messages that wait for a channel which is still in the settings.
    pub async fn unsent(&self) -> Result<Vec<Waiting>, StoreError> {
        let mut unsent: Vec<Waiting> =
            self.store.all().await?.into_iter().map(|stored| stored.value).collect();
        if let Ok(names) = self.channel_names() {
            unsent.retain(|waiting| names.contains(&waiting.channel));
        }
        Ok(unsent)
    }

    /// Moves the messages of a webhook that is gone from the settings to the one that has taken its place.
    ///
    /// That is how a corrected address looks. The new webhook must have been added since the message was written,
    /// and must hear its news.
    pub async fn follow_edited_webhooks(&self) -> Result<(), Error> {
        let channels = self.workspace.channels.as_ref()?.list();
        let names = self.channel_names()?;
        let mut batch = Batch::default();
        for stored in self.store.all::<Waiting>().await? {
            let waiting = &stored.value;
            if names.contains(&waiting.channel) || waiting.is_abandoned {
                continue;
            }
            let Some((name, webhook)) = self.successor(waiting, &channels) else {
                continue;
            };

            let mut letter = waiting.letter.clone();
            if format_of(name) != format_of(&waiting.channel) {
                letter = self.workspace.writer.as_ref()?.reformat(letter, webhook.format());
            }
            batch.remove(&stored);
            Waiting::post(&mut batch, name, letter, &names);
        }
        Ok(self.store.commit(batch).await?)
    }

    /// The webhook that takes over a message. One of the same format comes first.
    fn successor<'a>(&self, waiting: &Waiting, channels: &'a [Channel]) -> Option<(&'a str, &'a Webhook)> {
        let candidates = channels.iter().filter_map(|channel| {
            let Way::Webhook(webhook) = channel.way else {
                return None;
            };
            let hears = |topic: &Topic| {
                let skill = topic.skill.as_deref().map(|id| (id, self.workspace.tags_of(id)));
                channel.hears(topic.event, skill)
            };
            let topics = &waiting.letter.topics;
            let hears_it = topics.is_empty() || topics.iter().any(hears);
            (hears_it && !waiting.known_channels.contains(&channel.name))
                .then_some((channel.name.as_str(), webhook))
        });
        candidates.min_by_key(|(name, _)| format_of(name) != format_of(&waiting.channel))
    }

    /// The channels whose queues are due. With `eager`, no back-off of ours is waited out.
    pub async fn channels_due(&self, eager: bool) -> Result<Vec<String>, Error> {
        let unsent = self.unsent().await?;
        let is_due = |name: &String| {
            Waiting::is_due(unsent.iter().filter(|waiting| waiting.channel == *name), clock::now(), eager)
        };
        Ok(self.channel_names()?.into_iter().filter(is_due).collect())
    }

    /// Says at the start that alerts will reach nobody, if that is so.
    pub fn warn_if_nobody_can_be_told(&self) {
        if self.workspace.channels.as_ref().is_ok_and(|channels| channels.reach_nobody()) {
            tracing::warn!(
                "alerts will reach nobody, and are only written to .skillkeeper/mail: {NO_CHANNEL}"
            );
        }
    }

    /// It gives what was sent.
    pub async fn deliver(&self, name: &str, eager: bool) -> Result<Vec<Letter>, Error> {
        let channels = self.workspace.channels.as_ref()?.list();
        let Some(channel) = channels.iter().find(|channel| channel.name == name) else {
            return Ok(Vec::new());
        };
        Ok(alerts::deliver(&self.store, name, &*self.courier(channel)?, clock::now(), eager).await?)
    }

    /// Says of each delivered message that it reached nobody, if that is so.
    pub fn warn_if_nobody_was_told(&self, delivered: &[Letter]) {
        if self.workspace.channels.as_ref().is_ok_and(|channels| channels.reach_nobody()) {
            for letter in delivered {
                tracing::warn!("nobody was told of \"{}\": {NO_CHANNEL}", letter.subject);
            }
        }
    }

    /// Past the outbox, and whatever the channel is set to hear.
    pub async fn send_test(&self, channel: &Channel<'_>) -> Result<(), String> {
        let (writer, now) = (self.workspace.writer.as_ref().map_err(ToString::to_string)?, clock::now());
        let letter = writer.write(
            &Bulletin { is_test: true, ..Bulletin::default() },
            channel.way,
            &new_run_id(now),
            now,
        );
        self.courier(channel)
            .map_err(|error| error.to_string())?
            .send(&letter)
            .await
            .map_err(|refusal| refusal.message)
    }
}

/// The start of a webhook's name as a channel.
fn format_of(channel: &str) -> &str {
    channel.rsplit_once('-').map_or(channel, |(format, _)| format)
}
