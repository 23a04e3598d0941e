//! The result of one run of a skill.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::id::new_run_id;
use super::spend::Spend;
use super::verdict::{Cause, Verdict};
use crate::clock::Time;
use crate::secret::Scrubbed;

/// The values that a run read, by name.
pub type Outputs = serde_json::Map<String, serde_json::Value>;

/// The result of one run of a skill.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    /// The skill's id.
    pub skill: String,

    /// The run's id.
    pub run: String,

    /// The environment, if the workspace defines any.
    #[serde(default)]
    pub environment: Option<String>,

    pub verdict: Verdict,
    pub cause: Option<Cause>,

    /// The step that failed, counted from 1 in the skill's own route.
    pub step: Option<usize>,

    /// The case that failed. Case 0 is the contract's own inputs.
    pub case: Option<usize>,

    pub message: Option<Scrubbed>,
    pub outputs: Scrubbed<Outputs>,

    /// Whether an irreversible step was sent.
    pub committed: bool,

    pub warnings: Vec<Warning>,
    pub started_at: Time,
    pub duration_ms: u64,
    pub evidence: Option<Evidence>,

    /// A hash of the skill's files as they were run.
    pub hash: Option<String>,

    /// What was spent on a model, if one took part.
    pub spend: Option<Spend>,

    /// The scheduled slot that the run served. If several slots were missed, this is the first.
    pub slot: Option<Time>,

    /// The result at each location of the skill's schedule.
    pub locations: Vec<LocationResult>,
}

impl Run {
    /// Returns a passing run with a new id and no other details, for the caller to fill in.
    pub fn blank(skill: &str, started_at: Time) -> Self {
        Self {
            skill: skill.to_owned(),
            run: new_run_id(started_at),
            environment: None,
            verdict: Verdict::Pass,
            cause: None,
            step: None,
            case: None,
            message: None,
            outputs: Scrubbed::default(),
            committed: false,
            warnings: Vec::new(),
            started_at,
            duration_ms: 0,
            evidence: None,
            hash: None,
            spend: None,
            slot: None,
            locations: Vec::new(),
        }
    }
}

/// The result of a check at one location.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Finding")]
pub struct LocationResult {
    pub location: String,

    /// A location that gave no result has no verdict, cause or run.
    pub verdict: Option<Verdict>,

    pub cause: Option<Cause>,

    /// The run's id, for `show`. A run that passed is kept only if it represents all locations.
    pub run: Option<String>,
}

/// A problem that does not change a run's verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Warning {
    Slow,
    Certificate,
    Cleanup,

    /// The run is flaky because our browser or network failed, which says nothing about the site.
    Interrupted,

    /// The route is broken, and a model or a repair that is not merged yet did the job.
    Fallback,

    /// The skill did not pass at every location, but too few failed for it to be down.
    Location,

    /// The run stopped before an irreversible step, and the contract is about what follows it.
    Unjudged,

    /// The contract already holds on the route's first page, so it cannot show that the job was
    /// done.
    WeakContract,

    /// The session could not be saved.
    Session,

    /// The agent met an address or a control of `SKILL.md` that is gone, or needed far more turns
    /// or tokens than usual.
    StaleGuide,
}

/// Where the screenshots and other files of a run are kept.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    /// The folder on the machine that did the run.
    pub path: String,

    /// The first of `links`, or else the run's page on the dashboard.
    pub url: Option<String>,

    /// Whether the files are in the bucket.
    pub in_bucket: bool,

    /// A link to each file in the bucket, by name. Links expire, so they are made on demand and
    /// never stored.
    pub links: IndexMap<String, String>,
}
