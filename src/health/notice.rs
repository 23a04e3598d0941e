//! The events that messages report, and notices: conditions that are not incidents.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::clock::Time;
use crate::outcome::Proposal;
use crate::secret::{Scrubbed, scrub};
use crate::store::Record;

/// What a message is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    /// A skill is down.
    Failure,

    /// A skill cannot be checked, because of a problem on skillkeeper's side.
    Error,

    /// A repair is ready, was not found, or could not be proposed.
    Repair,

    /// A skill is still down after `remind_every`.
    Reminder,

    /// A skill passes again.
    Recovery,

    /// A skill had no pass or fail for two slots.
    Stale,

    /// A skill was flaky in 3 of its last 10 runs.
    Flaky,

    /// A skill was slow three times in a row.
    Slow,

    /// A skill did not pass at every location, three times in a row.
    Location,

    /// A skill passed but its cleanup failed, three times in a row.
    Cleanup,

    /// A site's certificate expires within 14 days.
    Certificate,

    /// A first route or a better one was proposed, or could not be.
    Improvement,

    /// An edit broke a file, and its last good version is in use.
    Files,

    /// The checkout cannot be fast-forwarded.
    Checkout,

    /// The disk is nearly full.
    Disk,

    /// The store cannot be used, so checks have stopped.
    Storage,
}

/// A condition that is worth one message, such as a flaky skill or a full disk.
///
/// A notice stays in the store for as long as its condition holds, so that it is reported once.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notice {
    pub event: Event,

    /// The skill that the notice is about, or `None` if it is about the workspace.
    pub skill: Option<String>,

    /// That skill's environment. It is filled in when the notice is reported.
    #[serde(default)]
    pub environment: Option<String>,

    pub detail: Scrubbed,
    pub proposal: Option<Proposal>,

    /// Whether an `improvement` is about the skill's `SKILL.md`, and not about its route.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_about_guide: bool,

    /// When this changes, the notice is reported again.
    #[serde(rename = "stamp")]
    pub fingerprint: String,

    /// The notice is not reported before this time.
    pub since: Time,

    #[serde(rename = "told")]
    pub is_reported: bool,
}

impl Record for Notice {
    const KIND: &'static str = "notice";
}

impl Notice {
    pub fn new(event: Event, skill: Option<&str>, detail: &str, since: Time) -> Self {
        Self {
            event,
            skill: skill.map(String::from),
            environment: None,
            detail: scrub(detail),
            proposal: None,
            is_about_guide: false,
            fingerprint: String::new(),
            since,
            is_reported: false,
        }
    }

    /// Uses the detail as the fingerprint, so that the notice is reported again when it changes.
    pub fn with_detail_as_fingerprint(mut self) -> Self {
        self.fingerprint = self.detail.to_string();
        self
    }

    /// Returns the key under which a notice is stored.
    pub fn key(event: Event, skill: Option<&str>) -> String {
        let event_name: &str = event.into();
        format!("{event_name}/{}", skill.unwrap_or_default())
    }
}
