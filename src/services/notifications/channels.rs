//! Turns the settings in `alerts/channels.yaml` into notifiers and messages.

use crate::alerts::{
    Channel, Channels, DeliveryError, Destination, Heartbeat, MailFolderNotifier, Message,
    MessageComposer, Notification, Notifier, SmtpNotifier, Topic, WebhookNotifier,
};
use crate::clock::{self, Time};
use crate::diagnostic::Diagnostic;
use crate::health::Event;
use crate::outcome::new_run_id;
use crate::runner::{RunContext, http_client};
use crate::workspace::{SettingsFile, Workspace};

const NO_CHANNEL: &str = "alerts/channels.yaml has no `email` and no `webhooks`";

/// Why a test message was not delivered.
#[derive(Debug, thiserror::Error)]
pub enum TestMessageError {
    #[error(transparent)]
    Config(#[from] Diagnostic),

    #[error("{0}")]
    Refused(DeliveryError),
}

/// The channels of a workspace: its email, its webhooks and its heartbeat.
#[derive(Clone, Copy)]
pub struct AlertChannels<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) run_context: &'a RunContext,
}

impl<'a> AlertChannels<'a> {
    pub fn settings(&self) -> Result<&'a SettingsFile<Channels>, Diagnostic> {
        self.workspace.channels.as_ref().map_err(Clone::clone)
    }

    pub(super) fn composer(&self) -> Result<&'a MessageComposer, Diagnostic> {
        self.workspace
            .message_composer
            .as_ref()
            .map_err(Clone::clone)
    }

    pub fn list(&self) -> Result<Vec<Channel<'a>>, Diagnostic> {
        Ok(self.settings()?.list())
    }

    pub fn names(&self) -> Result<Vec<String>, Diagnostic> {
        Ok(self
            .list()?
            .into_iter()
            .map(|channel| channel.name)
            .collect())
    }

    /// Returns what sends messages to a channel. A new kind of channel is added here.
    pub fn notifier(&self, channel: &Channel) -> Result<Box<dyn Notifier>, Diagnostic> {
        let scope = self.workspace.scope();
        match channel.destination {
            Destination::Files => Ok(Box::new(MailFolderNotifier(self.workspace.state.clone()))),
            Destination::Email(email) => {
                let settings = self.settings()?;
                let smtp = SmtpNotifier::new(
                    email,
                    &scope,
                    &self.workspace.root,
                    &|| self.http_client(),
                    &|span, error| settings.locate(span, error),
                )?;
                Ok(Box::new(smtp))
            }
            Destination::Webhook(webhook) => Ok(Box::new(WebhookNotifier::new(
                webhook,
                &scope,
                self.http_client()?,
            )?)),
        }
    }

    pub fn heartbeat(&self) -> Result<Option<Heartbeat>, Diagnostic> {
        let Some(url) = &self.settings()?.heartbeat else {
            return Ok(None);
        };
        Ok(Some(Heartbeat::new(
            url,
            &self.workspace.scope(),
            self.http_client()?,
        )?))
    }

    /// Checks that every channel's settings can be used, without contacting any.
    pub fn validate(&self) -> Result<(), Diagnostic> {
        for channel in self.list()? {
            self.notifier(&channel)?;
        }
        self.heartbeat()?;
        Ok(())
    }

    /// Writes a notification for each channel that subscribes to any part of it.
    pub(super) fn messages_for(
        &self,
        notification: &Notification,
        id: &str,
        now: Time,
    ) -> Result<Vec<(Channel<'a>, Message)>, Diagnostic> {
        let message_composer = self.composer()?;

        let mut messages = Vec::new();
        for channel in self.list()? {
            // A pager has pages for incidents. Of the rest, only that all checks have stopped is urgent.
            let is_wanted = |event, skill: Option<&str>| {
                (event == Event::Storage || !channel.is_pager())
                    && self.workspace.is_subscribed(&channel, event, skill)
            };
            let part = notification.filtered(is_wanted);
            if let Some(part) = part {
                let message = message_composer.compose(&part, channel.destination, id, now);
                messages.push((channel, message));
            }
        }
        Ok(messages)
    }

    /// Sends a test message at once, whatever the channel subscribes to.
    pub async fn send_test(&self, channel: &Channel<'_>) -> Result<(), TestMessageError> {
        let message_composer = self.composer()?;
        let now = clock::now();
        let notification = Notification {
            is_test: true,
            ..Notification::default()
        };
        let message =
            message_composer.compose(&notification, channel.destination, &new_run_id(now), now);

        self.notifier(channel)?
            .send(&message)
            .await
            .map_err(TestMessageError::Refused)
    }

    /// Logs a warning if alerts would only be written to files.
    pub fn warn_if_none_is_set(&self) {
        if self
            .settings()
            .is_ok_and(|settings| settings.reach_nobody())
        {
            tracing::warn!(
                "alerts will reach nobody, and are only written to .skillkeeper/mail: {NO_CHANNEL}"
            );
        }
    }

    /// Logs a warning for each delivered message that went only to a file.
    pub fn warn_if_nobody_received(&self, delivered: &[Message]) {
        let Ok(settings) = self.settings() else {
            return;
        };

        for message in delivered {
            let subject = &message.subject;
            let is_unsubscribed = |topic: &Topic| {
                topic.event == Event::Failure
                    && !self
                        .workspace
                        .failure_reaches_somebody(topic.skill.as_deref())
            };

            if settings.reach_nobody() {
                tracing::warn!("nobody was told of \"{subject}\": {NO_CHANNEL}");
            } else if !message.topics.is_empty() && message.topics.iter().all(is_unsubscribed) {
                tracing::warn!("nobody was told of \"{subject}\": no webhook hears it");
            }
        }
    }

    /// Returns a client that does not use the sites' proxy, since we must be able to report that
    /// the proxy has failed.
    fn http_client(&self) -> Result<reqwest::Client, Diagnostic> {
        http_client(self.run_context, None).map_err(|fault| Diagnostic::new(fault.to_string()))
    }
}
