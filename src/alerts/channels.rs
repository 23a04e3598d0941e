//! `alerts/channels.yaml`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::clock::Period;
use crate::diagnostic::Located;
use crate::template::Template;

/// Who is told, and how often.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Channels {
    /// Without this, mail is written to `.skillkeeper/mail/*.eml`.
    pub email: Option<Email>,
    /// How long the daemon gathers news into one message. By default 30s.
    pub group_wait: Period,
    /// How often a failure that goes on is told again. By default 24h.
    pub remind_every: Period,
}

impl Default for Channels {
    fn default() -> Self {
        Self { email: None, group_wait: Period::seconds(30), remind_every: Period::seconds(24 * 3600) }
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Email {
    /// `smtp://host:587?tls=required`, `smtps://host`, or plain `smtp://host:25`.
    pub smtp: Located<Template>,
    pub from: Located<Template>,
    pub to: Vec<Located<Template>>,
    pub user: Option<Located<Template>>,
    pub password: Option<Located<Template>>,
}

impl Channels {
    pub fn templates(&self) -> impl Iterator<Item = &Located<Template>> {
        self.email.iter().flat_map(|email| {
            [&email.smtp, &email.from].into_iter().chain(&email.to).chain(&email.user).chain(&email.password)
        })
    }
}
