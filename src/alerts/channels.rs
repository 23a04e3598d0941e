//! `alerts/channels.yaml`.

use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::clock::Period;
use crate::diagnostic::Located;
use crate::health::Event;
use crate::schedules::Globs;
use crate::template::Template;

/// The webhook format that needs no template.
pub(super) const JSON: &str = "json";

/// Who is told, and how often.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Channels {
    /// Without this, mail is written to `.skillkeeper/mail/*.eml`.
    pub email: Option<Email>,
    pub webhooks: Vec<Webhook>,
    /// A URL that is fetched after each round of checks, so that someone notices if we stop.
    pub heartbeat: Option<Located<Template>>,
    /// How long the daemon gathers news into one message. By default 30s.
    pub group_wait: Period,
    /// How often a failure that goes on is told again. By default 24h.
    pub remind_every: Period,
}

impl Default for Channels {
    fn default() -> Self {
        let (group_wait, remind_every) = (Period::seconds(30), Period::seconds(24 * 3600));
        Self {
            email: None,
            webhooks: Vec::new(),
            heartbeat: None,
            group_wait,
            remind_every,
        }
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Email {
    /// `smtp://host:587?tls=required`, `smtps://host`, or `smtp://host:25`. A password is sent only over TLS, unless this ends in `?tls=none`.
    pub smtp: Located<Template>,
    pub from: Located<Template>,
    pub to: Vec<Located<Template>>,
    pub user: Option<Located<Template>>,
    pub password: Option<Located<Template>>,
    /// Certificate authorities to trust as well as the system's, in PEM.
    pub ca_file: Option<Located<PathBuf>>,
    /// For EHLO. By default this machine's name if it has a domain, and else the domain of `from`.
    pub hello_name: Option<String>,
    /// With neither this nor `tags`, every skill.
    #[serde(default)]
    skills: Globs,
    #[serde(default)]
    tags: Vec<String>,
    /// By default all.
    #[serde(default)]
    events: Vec<Event>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    pub url: Located<Template>,
    /// `json` (the default), `slack`, `discord`, `ntfy`, or the name of a file in `alerts/templates/` without its ending.
    pub format: Option<Located<String>>,
    /// Signs each request, as Standard Webhooks describes.
    pub secret: Option<Located<Template>>,
    #[serde(default)]
    pub headers: IndexMap<String, Located<Template>>,
    /// With neither this nor `tags`, every skill.
    #[serde(default)]
    skills: Globs,
    #[serde(default)]
    tags: Vec<String>,
    /// By default all.
    #[serde(default)]
    events: Vec<Event>,
}

/// One place that messages go to.
pub struct Channel<'a> {
    /// `email`, or a webhook's format and a digest of its `url` as it is written. It names the channel's queue, so
    /// reordering the webhooks cannot send the messages of one to another.
    pub name: String,
    pub way: Way<'a>,
}

#[derive(Clone, Copy)]
pub enum Way<'a> {
    Files,
    Email(&'a Email),
    Webhook(&'a Webhook),
}

impl Channels {
    pub fn list(&self) -> Vec<Channel<'_>> {
        let email = Channel {
            name: "email".into(),
            way: self.email.as_ref().map_or(Way::Files, Way::Email),
        };
        let webhooks = self.webhooks.iter().enumerate().map(|(at, webhook)| {
            let twins = self.webhooks[..at]
                .iter()
                .filter(|earlier| earlier.url.value == webhook.url.value)
                .count();
            let digest = Sha256::digest(format!("{} {twins}", webhook.url.value));
            let name = format!("{}-{}", webhook.format(), hex::encode(&digest[..3]));
            Channel {
                name,
                way: Way::Webhook(webhook),
            }
        });
        let webhooks: Vec<Channel> = webhooks.collect();
        [email].into_iter().chain(webhooks).collect()
    }

    /// Whether no mail server or webhook is set, so that alerts are only written to files.
    pub fn reach_nobody(&self) -> bool {
        self.email.is_none() && self.webhooks.is_empty()
    }

    pub fn templates(&self) -> impl Iterator<Item = &Located<Template>> {
        let email = self.email.iter().flat_map(|email| {
            [&email.smtp, &email.from]
                .into_iter()
                .chain(&email.to)
                .chain(&email.user)
                .chain(&email.password)
        });
        let webhooks = self.webhooks.iter().flat_map(|hook| {
            [&hook.url]
                .into_iter()
                .chain(&hook.secret)
                .chain(hook.headers.values())
        });
        email.chain(webhooks).chain(&self.heartbeat)
    }
}

impl Webhook {
    pub fn format(&self) -> &str {
        self.format.as_ref().map_or(JSON, |format| format)
    }
}

impl Channel<'_> {
    /// `skill` is an id and its tags. News of the workspace itself has none, and is chosen by its event alone.
    pub fn hears(&self, event: Event, skill: Option<(&str, &[String])>) -> bool {
        let (skills, tags, events) = match self.way {
            Way::Files => return true,
            Way::Email(Email {
                skills,
                tags,
                events,
                ..
            })
            | Way::Webhook(Webhook {
                skills,
                tags,
                events,
                ..
            }) => (skills, tags, events),
        };
        (events.is_empty() || events.contains(&event))
            && skill.is_none_or(|(id, own)| skills.or_tags_cover(tags, id, own))
    }
}
