//! `skillkeeper.yaml` and `healing/policy.yaml`.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use schemars::{JsonSchema, Schema, schema_for};
use serde::Deserialize;

use crate::agent::{Profile, SearchSettings};
use crate::alerts::Channels;
use crate::clock::Period;
use crate::diagnostic::Located;
use crate::model::{Budget, ModelSettings};
use crate::proposals::GitHubSettings;
use crate::schedules::Schedule;
use crate::skills::{Contract, Route};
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
    /// How long the daemon waits before it confirms a failure. By default 15s.
    confirm_after: Option<Period>,
    pub server: Server,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    /// By default 127.0.0.1:7420.
    pub listen: Option<SocketAddr>,
}

impl Settings {
    pub fn concurrency(&self) -> usize {
        self.concurrency.map_or_else(
            || std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, 8)),
            NonZeroUsize::get,
        )
    }

    pub fn confirm_after(&self) -> Period {
        self.confirm_after.unwrap_or(Period::seconds(15))
    }

    pub(super) fn templates(&self) -> impl Iterator<Item = &Located<Template>> {
        [&self.browser, &self.proxy, &self.canary].into_iter().flatten()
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
    pub(super) fn templates(&self) -> impl Iterator<Item = &Located<Template>> {
        let github = self
            .github
            .iter()
            .flat_map(|github| [&github.repo, &github.token].into_iter().chain(&github.api_url));
        let search = self.search.iter().flat_map(|search| [&search.url].into_iter().chain(&search.key));
        self.model.iter().chain(&self.teacher).flat_map(|model| model.templates()).chain(search).chain(github)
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
