//! One execution of a skill, and the trace that it left.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cause, Spend, Verdict};
use crate::clock::Time;
use crate::diagnostic::Diagnostic;
use crate::secret::{Plain, Scrubbed};

pub type Outputs = serde_json::Map<String, serde_json::Value>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    pub skill: String,
    pub run: String,
    pub verdict: Verdict,
    pub cause: Option<Cause>,
    /// From 1, in the skill's own route.
    pub step: Option<usize>,
    /// 0 is the contract's own inputs.
    pub case: Option<usize>,
    pub message: Option<Scrubbed>,
    pub outputs: Scrubbed<Outputs>,
    /// An irreversible step was sent.
    pub committed: bool,
    pub warnings: Vec<Warning>,
    pub started_at: Time,
    pub duration_ms: u64,
    pub evidence: Option<Evidence>,
    /// Of the files that ran.
    pub hash: Option<String>,
    /// On a model, if one took part.
    pub spend: Option<Spend>,
    /// The slot of its schedule that it served. Of several that were missed, the first.
    pub slot: Option<Time>,
    /// What each of its schedule's locations found.
    pub locations: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub location: String,
    /// A location that gave no result has none of these.
    pub verdict: Option<Verdict>,
    pub cause: Option<Cause>,
    /// For `show`. A pass that was not chosen to stand for them all is not kept.
    pub run: Option<String>,
}

impl Run {
    /// A pass with a new id, and nothing else to say.
    pub fn blank(skill: &str, started_at: Time) -> Self {
        Self {
            skill: skill.to_owned(),
            run: new_run_id(started_at),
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Warning {
    Slow,
    Certificate,
    Cleanup,
    /// It is flaky because our browser or network failed, which says nothing of the site.
    Interrupted,
    /// The route broke, and a model finished the job.
    Fallback,
    /// It did not pass at every location, and too few failed for it to be down.
    Location,
    /// It stopped before an irreversible step, and the contract is about what comes after that.
    Unjudged,
    /// The contract already holds on the route's first page, so it cannot tell whether the job was done.
    WeakContract,
    /// The session could not be saved.
    Session,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    /// On the machine that did the run.
    pub path: String,
    /// The first of `links`, or else the run's page on the dashboard.
    pub url: Option<String>,
    pub in_bucket: bool,
    /// To each file in the bucket, by its name. They expire, so they are made afresh and never stored.
    pub links: IndexMap<String, String>,
}

/// What `show` presents. It covers the attempt that failed, or else the contract's own case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub report: Option<Diagnostic>,
    pub steps: Vec<TracedStep>,
    pub page: Option<String>,
    pub console_errors: Vec<String>,
    pub failed_requests: Vec<String>,
    /// Names in the evidence folder.
    pub files: Vec<String>,
    /// Stays the same while the skill fails in the same way on the same page.
    pub signature: String,
}

impl Plain for Trace {}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TracedStep {
    pub number: usize,
    pub text: String,
    pub duration_ms: u64,
    /// Why the step was not done, such as `skipped` or `failed`.
    pub remark: Option<String>,
}

const DIGITS: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";

/// Sorts by time, so that the store lists runs in order.
pub fn new_run_id(started_at: Time) -> String {
    let millis = started_at.timestamp_millis().unsigned_abs();
    let time = (0..9)
        .rev()
        .map(|place| DIGITS[(millis / 36u64.pow(place) % 36) as usize] as char);
    time.chain(random_id(4).chars()).collect()
}

/// Starts with a letter, so that it serves as a name wherever a site wants one.
pub fn random_id(length: usize) -> String {
    (0..length)
        .map(|at| DIGITS[rand::random_range(if at == 0 { 10..36 } else { 0..36 })] as char)
        .collect()
}
