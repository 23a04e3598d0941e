//! The settings in `alerts/channels.yaml`, and the channels that they define.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::clock::Period;
use crate::diagnostic::{Diagnostic, Located};
use crate::health::Event;
use crate::schedules::Globs;
use crate::template::Template;

/// A function that points an error at its place in `alerts/channels.yaml`.
pub type Locate<'a> = &'a dyn Fn(&Range<usize>, Diagnostic) -> Diagnostic;

/// The default webhook format, and the only one that needs no template.
pub(super) const JSON_FORMAT: &str = "json";

/// The format of PagerDuty's Events API v2, which has pages in place of messages.
pub(super) const PAGERDUTY_FORMAT: &str = "pagerduty";

/// How many bytes of the hash of a webhook's URL go into its channel's name.
const NAME_HASH_BYTES: usize = 3;

/// Who is notified, and how often.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Channels {
    /// The mail server and recipients. Without this, mail is written to `.skillkeeper/mail/*.eml`.
    pub email: Option<Email>,

    pub webhooks: Vec<Webhook>,

    /// A URL to fetch after each round of checks, so that someone notices if skillkeeper stops.
    pub heartbeat: Option<Located<Template>>,

    /// How long the daemon collects events into one message. The default is 30s.
    pub group_wait: Period,

    /// How often a continuing failure is reported again. The default is 24h.
    pub remind_every: Period,
}

impl Default for Channels {
    fn default() -> Self {
        Self {
            email: None,
            webhooks: Vec::new(),
            heartbeat: None,
            group_wait: Period::seconds(30),
            remind_every: Period(Duration::from_hours(24)),
        }
    }
}

/// A mail server, and who gets the alerts that are sent through it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Email {
    /// The server: `smtp://host:587?tls=required`, `smtps://host`, or `smtp://host:25`. A password
    /// is sent only over TLS, unless this ends in `?tls=none`.
    pub smtp: Located<Template>,

    pub from: Located<Template>,
    pub to: Vec<Located<Template>>,
    pub user: Option<Located<Template>>,
    pub password: Option<Located<Template>>,

    /// Signs `user` in with OAuth 2, in place of a password.
    pub oauth: Option<Located<OAuth>>,

    /// A PEM file of certificate authorities to trust in addition to the system's.
    pub ca_file: Option<Located<PathBuf>>,

    /// The name to send in EHLO. The default is this machine's name if it has a domain, and
    /// otherwise the domain of `from`.
    pub hello_name: Option<String>,

    /// The skills to report on, as globs. Without this and `tags`, every skill is reported on.
    #[serde(default)]
    skills: Globs,

    /// Also report on the skills that have one of these tags.
    #[serde(default)]
    tags: Vec<String>,

    /// The events to report. The default is all of them.
    #[serde(default)]
    events: Vec<Event>,
}

/// How to get an access token for a mail server.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OAuth {
    /// The token endpoint, such as `https://login.microsoftonline.com/TENANT/oauth2/v2.0/token`.
    pub token_url: Located<Template>,

    pub client_id: Located<Template>,
    pub client_secret: Option<Located<Template>>,

    /// Such as `https://outlook.office365.com/.default`.
    pub scope: Option<String>,

    /// A token that the user has granted. Without one, the client signs in as itself.
    pub refresh_token: Option<Located<Template>>,
}

/// A URL that alerts are posted to.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    pub url: Located<Template>,

    /// The payload's format: `json` (the default), `slack`, `discord`, `teams`, `ntfy`, `pagerduty`,
    /// or the name of a file in `alerts/templates/` without its extension.
    pub format: Option<Located<String>>,

    /// The integration key of a PagerDuty service.
    pub key: Option<Located<Template>>,

    /// A key to sign each request with, as Standard Webhooks describes.
    pub secret: Option<Located<Template>>,

    /// Headers to add to each request.
    #[serde(default)]
    pub headers: IndexMap<String, Located<Template>>,

    /// The skills to report on, as globs. Without this and `tags`, every skill is reported on.
    #[serde(default)]
    skills: Globs,

    /// Also report on the skills that have one of these tags.
    #[serde(default)]
    tags: Vec<String>,

    /// The events to report. The default is all of them.
    #[serde(default)]
    events: Vec<Event>,
}

/// A destination for messages, with the name of its queue in the outbox.
pub struct Channel<'a> {
    /// `email`, or a webhook's format and a hash of its `url` as written.
    ///
    /// The name depends on a webhook's position only if its URL is repeated. Reordering the
    /// webhooks therefore cannot send the messages of one to another URL.
    pub name: String,

    pub destination: Destination<'a>,
}

/// Where a channel's messages go.
#[derive(Clone, Copy)]
pub enum Destination<'a> {
    /// `.eml` files in `.skillkeeper/mail`, because no mail server is set up.
    Files,

    Email(&'a Email),
    Webhook(&'a Webhook),
}

impl Channels {
    /// Returns the email channel, which always exists, followed by the webhooks.
    pub fn list(&self) -> Vec<Channel<'_>> {
        let mut channels = vec![Channel {
            name: "email".to_owned(),
            destination: self
                .email
                .as_ref()
                .map_or(Destination::Files, Destination::Email),
        }];

        for (index, webhook) in self.webhooks.iter().enumerate() {
            channels.push(Channel {
                name: webhook.channel_name(&self.webhooks[..index]),
                destination: Destination::Webhook(webhook),
            });
        }
        channels
    }

    /// Returns whether no mail server or webhook is set up, so that alerts only go to files.
    pub fn reach_nobody(&self) -> bool {
        self.email.is_none() && self.webhooks.is_empty()
    }

    /// Returns every setting that may refer to a secret or a variable.
    pub fn templates(&self) -> impl Iterator<Item = &Located<Template>> {
        let mut templates = Vec::new();

        if let Some(email) = &self.email {
            templates.extend([&email.smtp, &email.from]);
            templates.extend(&email.to);
            templates.extend(&email.user);
            templates.extend(&email.password);
            if let Some(oauth) = &email.oauth {
                templates.extend([&oauth.token_url, &oauth.client_id]);
                templates.extend(oauth.client_secret.iter().chain(&oauth.refresh_token));
            }
        }
        for webhook in &self.webhooks {
            templates.push(&webhook.url);
            templates.extend(&webhook.secret);
            templates.extend(&webhook.key);
            templates.extend(webhook.headers.values());
        }
        templates.extend(&self.heartbeat);

        templates.into_iter()
    }
}

impl Webhook {
    /// Returns the name of the payload's format.
    pub fn format(&self) -> &str {
        match &self.format {
            Some(format) => format,
            None => JSON_FORMAT,
        }
    }

    /// Refuses a `key` that would not be sent.
    pub fn check_takes_key(&self) -> Result<(), Diagnostic> {
        if self.format() == PAGERDUTY_FORMAT {
            return Ok(());
        }
        Err(Diagnostic::new("only `format: pagerduty` takes a `key`")
            .help("to sign requests, write `secret`"))
    }

    /// Returns the channel's name. Webhooks with the same URL are told apart by their order.
    fn channel_name(&self, earlier_webhooks: &[Self]) -> String {
        let address = self.address();
        let duplicates = earlier_webhooks
            .iter()
            .filter(|earlier| earlier.address() == address)
            .count();

        let hash = Sha256::digest(format!("{address} {duplicates}"));
        let suffix = hex::encode(&hash[..NAME_HASH_BYTES]);
        format!("{}-{suffix}", self.format())
    }

    /// Returns the URL as it is written. All services of PagerDuty share one, and differ by key.
    fn address(&self) -> String {
        match &self.key {
            Some(key) => format!("{} {}", self.url.value, key.value),
            None => self.url.value.to_string(),
        }
    }
}

impl Channel<'_> {
    /// Returns whether the channel gets pages, which are triggered and resolved, and no messages.
    pub fn is_pager(&self) -> bool {
        matches!(self.destination, Destination::Webhook(webhook) if webhook.key.is_some())
    }

    /// Returns whether this channel wants an event.
    ///
    /// `skill` is the id and the tags of the skill that the event is about. An event about the
    /// workspace has none, and is filtered by `events` alone.
    pub fn subscribes_to(&self, event: Event, skill: Option<(&str, &[String])>) -> bool {
        let filter = match self.destination {
            Destination::Files => return true,
            Destination::Email(email) => Filter {
                skills: &email.skills,
                tags: &email.tags,
                events: &email.events,
            },
            Destination::Webhook(webhook) => Filter {
                skills: &webhook.skills,
                tags: &webhook.tags,
                events: &webhook.events,
            },
        };

        if !filter.events.is_empty() && !filter.events.contains(&event) {
            return false;
        }
        let Some((skill_id, skill_tags)) = skill else {
            return true;
        };
        filter.skills.selects(filter.tags, skill_id, skill_tags)
    }
}

/// The settings by which any kind of channel selects its events.
struct Filter<'a> {
    skills: &'a Globs,
    tags: &'a [String],
    events: &'a [Event],
}
