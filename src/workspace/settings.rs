//! `skillkeeper.yaml` and `healing/policy.yaml`.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use schemars::{JsonSchema, Schema, schema_for};
use serde::Deserialize;

use crate::agent::{Profile, SearchSettings};
use crate::alerts::Channels;
use crate::clock::{Age, Period};
use crate::diagnostic::Located;
use crate::github::GitHubSettings;
use crate::model::{Budget, ModelSettings};
use crate::schedules::Schedule;
use crate::skills::{Contract, Route};
use crate::store::BucketSettings;
use crate::template::Template;

/// Settings for the whole workspace.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// A program, or the `ws://` or `wss://` address of a remote browser. `SKILLKEEPER_BROWSER` comes first.
    pub browser: Option<Located<Template>>,
    /// Such as `http://user:{{ secret.PROXY_PASSWORD }}@proxy.example.com:3128`.
    pub proxy: Option<Located<Template>>,
    /// Certificate authorities to trust as well as the system's, in PEM.
    pub ca_file: Option<Located<PathBuf>>,
    /// A URL that answers whenever our own network works. If it fails too, an outage is ours and not the site's.
    pub canary: Option<Located<Template>>,
    /// How many skills run at once. By default the number of cores, up to 8.
    concurrency: Option<NonZeroUsize>,
    /// How many run at once on one host. By default 4.
    per_host: Option<NonZeroUsize>,
    /// How long `serve` waits before it confirms a failure. By default 15s.
    confirm_after: Option<Period>,
    /// How soon the daemon first checks again a skill that did not pass. By default 1m, and it doubles each time.
    recheck_after: Option<Period>,
    /// Such as `postgres://user:{{ secret.DATABASE_PASSWORD }}@host/name`. By default the record is in `.skillkeeper/`.
    pub store: Option<Located<Template>>,
    /// Encrypts sessions, and keeps them in the store. Write `{{ secret.NAME }}`.
    pub session_key: Option<Located<Template>>,
    /// A bucket that evidence is sent to.
    pub evidence: Option<Located<BucketSettings>>,
    pub retention: Retention,
    pub server: Server,
}

/// What is kept of the past.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    /// Of runs, evidence, mail files and past incidents. By default 90d.
    #[schemars(with = "String")]
    pub age: Age,
    /// Of all evidence and mail files together. By default 1GB.
    #[schemars(with = "String")]
    pub size: ByteSize,
    /// For each skill. By default 20000.
    pub runs: u64,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            age: Age(Duration::from_hours(90 * 24)),
            size: ByteSize::gb(1),
            runs: 20_000,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    /// By default 127.0.0.1:7420.
    pub listen: Option<SocketAddr>,
    /// Where people reach the dashboard. Alerts then link to it.
    pub public_url: Option<Located<Template>>,
    /// Lets its bearer read and act. Any address but loopback needs this or `read_token`. By default one is made for loopback.
    pub token: Option<Located<Template>>,
    /// Lets its bearer read.
    pub read_token: Option<Located<Template>>,
    /// Serve badges with no token.
    pub public_badges: bool,
}

impl Settings {
    /// On runs at once: in all, and on one host.
    pub fn caps(&self) -> [usize; 2] {
        let cores =
            || std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, 8));
        [
            self.concurrency.map_or_else(cores, NonZeroUsize::get),
            self.per_host.map_or(4, NonZeroUsize::get),
        ]
        .map(|cap| cap.min(10_000))
    }

    pub fn recheck_after(&self) -> Period {
        self.recheck_after.unwrap_or(Period::seconds(60))
    }

    pub fn confirm_after(&self) -> Period {
        self.confirm_after.unwrap_or(Period::seconds(15))
    }

    pub(super) fn templates(&self) -> impl Iterator<Item = &Located<Template>> {
        let Server {
            public_url,
            token,
            read_token,
            ..
        } = &self.server;
        let of_the_record = [&self.store, &self.session_key];
        [
            &self.browser,
            &self.proxy,
            &self.canary,
            public_url,
            token,
            read_token,
        ]
        .into_iter()
        .chain(of_the_record)
        .flatten()
    }
}

/// How skills are repaired, and where repairs go.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// Without this, repair is by search alone.
    pub model: Option<Located<ModelSettings>>,
    /// A model for the teacher and the reviewer. By default the same as `model`.
    pub teacher: Option<Located<ModelSettings>>,
    /// Web search for the doer. By default there is none.
    pub search: Option<Located<SearchSettings>>,
    pub budget: Budget,
    pub github: Option<GitHubSettings>,
}

impl Policy {
    pub(super) fn unpriced_model(&self) -> Option<&ModelSettings> {
        self.model
            .iter()
            .chain(&self.teacher)
            .map(|model| &model.value)
            .find(|model| model.price.is_none())
    }

    pub(super) fn templates(&self) -> impl Iterator<Item = &Located<Template>> {
        let github = self.github.iter().flat_map(GitHubSettings::templates);
        let search = self
            .search
            .iter()
            .flat_map(|search| [&search.url].into_iter().chain(&search.key));
        self.model
            .iter()
            .chain(&self.teacher)
            .flat_map(|model| model.templates())
            .chain(search)
            .chain(github)
    }
}

/// For editors: one for each kind of file that people write.
pub fn json_schemas() -> [(&'static str, Schema); 7] {
    [
        ("check", Contract::json_schema()),
        ("route", Route::json_schema()),
        ("schedule", Schedule::json_schema()),
        ("policy", schema_for!(Policy)),
        ("channels", schema_for!(Channels)),
        ("skillkeeper", schema_for!(Settings)),
        ("profile", schema_for!(Profile)),
    ]
}
