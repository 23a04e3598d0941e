//! Gets messages to their channels.

use std::collections::HashSet;

use super::{Error, Pipeline};
use crate::alerts::{
    self, Channel, Heartbeat, Hook, MailFolder, Message, Notification, Notifier, OutboxEntry, Smtp,
    Topic, Way, Webhook,
};
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::health::Event;
use crate::outcome::new_run_id;
use crate::runner::client;
use crate::store::{Batch, StoreError, Stored};

const NO_CHANNEL: &str = "alerts/channels.yaml has no `email` and no `webhooks`";

impl Pipeline {
    pub fn courier(&self, channel: &Channel) -> Result<Box<dyn Notifier>, Diagnostic> {
        let (workspace, scope) = (&self.workspace, self.workspace.scope());
        Ok(match channel.way {
            Way::Files => Box::new(MailFolder(workspace.state.clone())),
            Way::Email(email) => {
                let file = workspace.channels.as_ref().map_err(Clone::clone)?;
                Box::new(Smtp::new(
                    email,
                    &scope,
                    &workspace.root,
                    &|span, error| file.locate(span, error),
                )?)
            }
            Way::Webhook(webhook) => Box::new(Hook::new(webhook, &scope, self.web_client()?)?),
        })
    }

    /// A daemon neither starts with nor takes on settings under which it could tell nobody.
    pub fn check_channels(&self) -> Result<(), Diagnostic> {
        let channels = self
            .workspace
            .channels
            .as_ref()
            .map_err(Clone::clone)?
            .list();
        channels
            .iter()
            .try_for_each(|channel| self.courier(channel).map(drop))
            .and(self.heartbeat().map(drop))
    }

    pub fn heartbeat(&self) -> Result<Option<Heartbeat>, Diagnostic> {
        let url = self
            .workspace
            .channels
            .as_ref()
            .map_err(Clone::clone)?
            .heartbeat
            .as_ref();
        url.map(|url| Heartbeat::new(url, &self.workspace.scope(), self.web_client()?))
            .transpose()
    }

    /// The sites' proxy is not used: its failure is one of the things that we must be able to tell.
    fn web_client(&self) -> Result<reqwest::Client, Diagnostic> {
        client(&self.run_context, None).map_err(|fault| Diagnostic::new(fault.to_string()))
    }

    pub(super) fn channel_names(&self) -> Result<Vec<String>, Error> {
        Ok(self
            .workspace
            .channels
            .as_ref()?
            .list()
            .into_iter()
            .map(|channel| channel.name)
            .collect())
    }

    /// The messages that wait for a channel which is still in the settings.
    pub async fn unsent(&self) -> Result<Vec<OutboxEntry>, StoreError> {
        let mut unsent: Vec<OutboxEntry> = self
            .store
            .all()
            .await?
            .into_iter()
            .map(|stored| stored.value)
            .collect();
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
        loop {
            match self
                .store
                .commit(self.moves_to_edited_webhooks().await?)
                .await
            {
                Err(StoreError::Conflict(_)) => {}
                done => return Ok(done?),
            }
        }
    }

    async fn moves_to_edited_webhooks(&self) -> Result<Batch, Error> {
        let channels = self.workspace.channels.as_ref()?.list();
        let names = self.channel_names()?;
        let mut queue = self.store.all::<OutboxEntry>().await?;
        queue.retain(|stored| !stored.value.is_abandoned);
        // Webhooks that were corrected together are paired in the order in which they are written.
        queue.sort_by_key(|Stored { value: waiting, .. }| {
            waiting
                .known_channels
                .iter()
                .position(|name| *name == waiting.channel)
        });

        let mut batch = Batch::default();
        let mut moved = HashSet::new();
        for mut stored in queue {
            let waiting = &mut stored.value;
            if names.contains(&waiting.channel) {
                // A webhook that stands beside this one now cannot be its correction later.
                if waiting.known_channels != names {
                    waiting.known_channels.clone_from(&names);
                    batch.replace(&stored);
                }
                continue;
            }

            let mut successors = self.successors(waiting, &channels);
            successors.retain(|(name, _)| !moved.contains(&(*name, waiting.letter.id.clone())));
            // A message of version 0.1.0 does not say which webhooks are new. A copy too many is better than none.
            if !waiting.known_channels.is_empty() {
                successors.truncate(1);
            }
            for &(name, webhook) in &successors {
                let mut letter = waiting.letter.clone();
                if format_of(name) != format_of(&waiting.channel) {
                    letter = self
                        .workspace
                        .writer
                        .as_ref()?
                        .reformat(letter, webhook.format());
                }
                moved.insert((name, letter.id.clone()));
                OutboxEntry::post(&mut batch, name, letter, &names);
            }
            if !successors.is_empty() {
                batch.remove(&stored);
            }
        }
        Ok(batch)
    }

    /// The webhooks that could take over a message. Those of the same format come first.
    fn successors<'a>(
        &self,
        waiting: &OutboxEntry,
        channels: &'a [Channel],
    ) -> Vec<(&'a str, &'a Webhook)> {
        let topics = &waiting.letter.topics;
        let mut successors = Vec::new();
        for channel in channels
            .iter()
            .filter(|channel| !waiting.known_channels.contains(&channel.name))
        {
            if let Way::Webhook(webhook) = channel.way
                && (topics.is_empty() || topics.iter().any(|topic| self.hears(channel, topic)))
            {
                successors.push((channel.name.as_str(), webhook));
            }
        }
        successors.sort_by_key(|(name, _)| format_of(name) != format_of(&waiting.channel));
        successors
    }

    fn hears(&self, channel: &Channel, topic: &Topic) -> bool {
        channel.hears(
            topic.event,
            topic
                .skill
                .as_deref()
                .map(|id| (id, self.workspace.tags_of(id))),
        )
    }

    /// The channels whose queues are due. With `eager`, no back-off of ours is waited out.
    pub async fn channels_due(&self, eager: bool) -> Result<Vec<String>, Error> {
        let unsent = self.unsent().await?;
        let is_due = |name: &String| {
            OutboxEntry::is_due(
                unsent.iter().filter(|waiting| waiting.channel == *name),
                clock::now(),
                eager,
            )
        };
        Ok(self.channel_names()?.into_iter().filter(is_due).collect())
    }

    /// Says at the start that alerts will reach nobody, if that is so.
    pub fn warn_if_nobody_can_be_told(&self) {
        if self
            .workspace
            .channels
            .as_ref()
            .is_ok_and(|channels| channels.reach_nobody())
        {
            tracing::warn!(
                "alerts will reach nobody, and are only written to .skillkeeper/mail: {NO_CHANNEL}"
            );
        }
    }

    /// It gives what was sent.
    pub async fn deliver(&self, name: &str, eager: bool) -> Result<Vec<Message>, Error> {
        let channels = self.workspace.channels.as_ref()?.list();
        let Some(channel) = channels.iter().find(|channel| channel.name == name) else {
            return Ok(Vec::new());
        };
        Ok(alerts::deliver(
            &self.store,
            name,
            &*self.courier(channel)?,
            clock::now(),
            eager,
        )
        .await?)
    }

    /// Says of each delivered message that it reached nobody, if that is so.
    pub fn warn_if_nobody_was_told(&self, delivered: &[Message]) {
        let Ok(channels) = &self.workspace.channels else {
            return;
        };
        let is_unheard_failure = |topic: &Topic| {
            let reaches_somebody = |channel: &Channel| {
                !matches!(channel.way, Way::Files) && self.hears(channel, topic)
            };
            topic.event == Event::Failure && !channels.list().iter().any(reaches_somebody)
        };
        for letter in delivered {
            if channels.reach_nobody() {
                tracing::warn!("nobody was told of \"{}\": {NO_CHANNEL}", letter.subject);
            } else if !letter.topics.is_empty() && letter.topics.iter().all(is_unheard_failure) {
                tracing::warn!(
                    "nobody was told of \"{}\": no webhook hears it",
                    letter.subject
                );
            }
        }
    }

    /// Past the outbox, and whatever the channel is set to hear.
    pub async fn send_test(&self, channel: &Channel<'_>) -> Result<(), String> {
        let (writer, now) = (
            self.workspace
                .writer
                .as_ref()
                .map_err(ToString::to_string)?,
            clock::now(),
        );
        let letter = writer.write(
            &Notification {
                is_test: true,
                ..Notification::default()
            },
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
    channel
        .rsplit_once('-')
        .map_or(channel, |(format, _)| format)
}
