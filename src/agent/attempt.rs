//! The result of one attempt by the doer.

use std::fmt;

use serde::Serialize;

use super::recorded_steps::RecordedStep;
use crate::diagnostic::quoted;
use crate::model::ModelError;
use crate::outcome::Cause;
use crate::runner::{Fault, GuideUse};

/// What the doer did in one attempt, and how the attempt ended.
pub struct Attempt {
    pub ending: Ending,

    /// The steps that worked, in order.
    pub steps: Vec<RecordedStep>,

    pub turns: Vec<Turn>,

    /// The page on which the attempt ended, scrubbed.
    pub last_page: String,

    pub guide_use: GuideUse,

    /// The site's traps, as lines of a guide.
    pub gotchas: Vec<String>,

    /// Whether the contract was judged, and held, before an irreversible step was taken.
    pub(super) judged_before_commit: bool,

    /// Whether a skill that the doer ran took an irreversible step.
    pub(super) committed_in_other_skill: bool,
}

/// Why an attempt stopped.
pub enum Ending {
    /// The model says that the job is done. Only the contract can confirm that.
    Finished,

    /// The model answered a one-off task. The sources are pages that it really saw.
    Answered { text: String, sources: Vec<String> },

    /// This irreversible step was ready to be taken, and was not taken.
    Previewed(String),

    /// The model gave up, for this reason.
    GaveUp(String),

    /// The model used this many turns, which is the budget's limit.
    OutOfTurns(usize),

    /// A call failed twice in the same way, or was made three times on an unchanged page.
    Repeating(String),

    /// Another attempt would not help: there is a bot wall, a refused sign-in, an outage, or a
    /// failure on our side.
    Halted {
        fault: Fault,
        cause: Cause,
        message: String,
    },

    /// The model failed, or the budget ran out.
    Model(ModelError),
}

/// One reply of the model, and what came of it. Every field is scrubbed of secrets.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Turn {
    /// The turn's position in the attempt, from 1.
    pub number: usize,

    /// The page that the model was looking at.
    pub snapshot: String,

    /// What the model wrote besides its tool calls.
    pub said: String,

    pub calls: Vec<CallRecord>,

    /// Failed requests and console errors, in the order of the actions that caused them.
    #[serde(rename = "troubles")]
    pub page_errors: Vec<String>,

    pub duration_ms: u64,
}

/// A tool call that was run, and its result.
#[derive(Clone, Debug, Serialize)]
pub struct CallRecord {
    pub call: String,
    pub worked: bool,
    pub result: String,
}

impl Ending {
    /// Returns whether the doer took the job as far as it may go.
    pub fn is_complete(&self) -> bool {
        matches!(
            self,
            Self::Finished | Self::Answered { .. } | Self::Previewed(_)
        )
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Finished | Self::Answered { .. } => f.write_str("the model finished"),
            Self::Previewed(step) => write!(f, "it stopped before `{step}`, which is irreversible"),
            Self::GaveUp(reason) => write!(f, "the model gave up: {}", quoted(reason)),
            Self::OutOfTurns(limit) => {
                write!(f, "it reached the budget's limit of `turns: {limit}`")
            }
            Self::Repeating(repetition) => write!(f, "the model went in circles: {repetition}"),
            Self::Halted { cause, message, .. } => write!(f, "{}: {message}", cause.headline()),
            Self::Model(error) => error.fmt(f),
        }
    }
}
