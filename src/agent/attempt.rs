//! What an attempt comes to, and how a call within it can go wrong.

use std::fmt;

use serde::Serialize;

use super::RecordedStep;
use super::lessons::Lesson;
use crate::browser::{BrowserError, Unready};
use crate::diagnostic::{Diagnostic, quoted};
use crate::model::ModelError;
use crate::outcome::Cause;
use crate::runner::Fault;

pub struct Attempt {
    pub ending: Ending,
    pub deeds: Vec<RecordedStep>,
    pub turns: Vec<Turn>,
    /// Not yet reviewed.
    pub lessons: Vec<Lesson>,
    /// The contract was judged, and held, before an irreversible step was taken.
    pub(super) judged: bool,
    /// A skill that it ran took an irreversible step.
    pub(super) committed_elsewhere: bool,
}

pub enum Ending {
    /// So the model says. Only the contract can tell.
    Finished,
    /// Its sources are pages that the doer did see.
    Answered {
        text: String,
        sources: Vec<String>,
    },
    /// At an irreversible step that was ready, and not taken.
    Previewed(String),
    GaveUp(String),
    OutOfTurns(usize),
    /// The same failure twice, or one action three times on an unchanged page.
    Repeating(String),
    /// Another attempt would not help: a bot wall, a refused sign-in, an outage, or trouble of ours.
    Halted {
        fault: Fault,
        cause: Cause,
        message: String,
    },
    Model(ModelError),
}

/// One reply of the model's, and what came of it. It is scrubbed.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Turn {
    pub number: usize,
    /// The page that the model was looking at.
    pub snapshot: String,
    pub said: String,
    pub calls: Vec<Called>,
    /// Failed requests and console errors, in the order of the actions.
    pub troubles: Vec<String>,
    pub duration_ms: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Called {
    pub call: String,
    pub worked: bool,
    pub result: String,
}

/// Why a call gave no result.
pub(super) enum Setback {
    /// The model is told, and goes on. An error with a kind was the page's doing, and may teach a lesson.
    Error {
        kind: Option<&'static str>,
        detail: String,
    },
    End(Ending),
}

impl Ending {
    /// Whether the doer took the job as far as it may go.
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
            Self::GaveUp(why) => write!(f, "the model gave up: {}", quoted(why)),
            Self::OutOfTurns(most) => write!(f, "it reached the budget's limit of `turns: {most}`"),
            Self::Repeating(what) => write!(f, "the model went in circles: {what}"),
            Self::Halted { cause, message, .. } => write!(f, "{}: {message}", cause.headline()),
            Self::Model(error) => error.fmt(f),
        }
    }
}

impl From<String> for Setback {
    fn from(detail: String) -> Self {
        Self::Error { kind: None, detail }
    }
}

impl From<&str> for Setback {
    fn from(detail: &str) -> Self {
        detail.to_owned().into()
    }
}

impl From<Diagnostic> for Setback {
    fn from(error: Diagnostic) -> Self {
        let help = error.notes.iter().map(|(_, note)| note.as_str());
        [error.title.as_str()]
            .into_iter()
            .chain(help)
            .collect::<Vec<_>>()
            .join("; ")
            .into()
    }
}

impl From<ModelError> for Setback {
    fn from(error: ModelError) -> Self {
        Self::End(Ending::Model(error))
    }
}

impl From<BrowserError> for Setback {
    fn from(error: BrowserError) -> Self {
        Fault::from(error).into()
    }
}

impl From<Fault> for Setback {
    fn from(fault: Fault) -> Self {
        let kind = match &fault {
            // The files were checked before the attempt, so the mistake is in what the model wrote.
            Fault::Config(error) => return error.clone().into(),
            _ if fault.is_ours() => {
                let cause = fault.own_cause().unwrap_or(Cause::Browser);
                return Self::End(Ending::Halted {
                    message: fault.to_string(),
                    fault,
                    cause,
                });
            }
            Fault::Missing => Some("missing"),
            Fault::Ambiguous { count, first } => {
                let detail = format!("it matches {count} elements: {}", first.join(", "));
                return Self::Error {
                    kind: Some("ambiguous"),
                    detail,
                };
            }
            Fault::Unready(Unready::Covered { .. }) => Some("covered"),
            Fault::Unready(Unready::NotEditable) => Some("not_editable"),
            Fault::Unready(Unready::NoOption { .. }) => Some("no_option"),
            Fault::Unready(_) => Some("not_ready"),
            Fault::Ineffective(_) => Some("ineffective"),
            _ => None,
        };
        Self::Error {
            kind,
            detail: fault.to_string(),
        }
    }
}
