//! The ways in which a tool call can fail. The text of these errors is sent to the model.

use std::fmt::Display;

use crate::agent::attempt::Ending;
use crate::agent::view::StaleRef;
use crate::browser::{BrowserError, NotReady};
use crate::diagnostic::Diagnostic;
use crate::model::{InvalidCall, ModelError};
use crate::outcome::Cause;
use crate::runner::Fault;

/// The result of a tool, which by default is the text to send to the model.
pub type ToolResult<T = String> = Result<T, ToolError>;

/// A tool call that failed, or that ends the attempt.
pub enum ToolError {
    /// The model is told of the failure, and goes on.
    Failed {
        /// This is set if the page caused the failure.
        kind: Option<FailureKind>,
        message: String,
    },

    /// The attempt is over.
    End(Ending),
}

/// How a page made a step fail.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum FailureKind {
    Missing,
    Ambiguous,
    Covered,
    #[strum(to_string = "not editable")]
    NotEditable,
    #[strum(to_string = "no such option")]
    NoOption,
    #[strum(to_string = "not ready")]
    NotReady,
    Ineffective,
}

/// Why a tool will not do what a valid call asks.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("The user refused this action. Find another way, or give up.")]
    NotApproved,

    #[error("It matches {0} elements.")]
    NotOneElement(usize),

    #[error(
        "That address leaves out {0}, which the site sent. A filter may matter for other inputs. \
         Keep it, or make the same call again if it cannot."
    )]
    LeavesOutParameters(String),

    #[error(
        "`{step}` has the value of the input `{input}` as fixed text. If it stands for that input, \
         write `{{{{ {input} }}}}` in its place. If it is the same for every input, make the same \
         call again."
    )]
    HasLiteralInput { step: String, input: String },

    #[error("That is not one of the files that the brief lists.")]
    UnlistedFile,

    #[error("The guide does not have that name. Give it as the guide spells it.")]
    NotInGuide,

    #[error("A repair adds no script.")]
    ScriptInRepair,

    #[error("A script that is kept has at most {0} characters.")]
    ScriptTooLong(usize),

    #[error("A script that is kept may only move a control, so it cannot use `{0}`.")]
    ScriptDoesMore(String),

    #[error("That is not one of this skill's secrets.")]
    ForeignSecret,

    #[error("A secret can only be typed into its field.")]
    SecretOutsideField,

    #[error("The form was not sent: {}.", .0.join("; "))]
    InvalidForm(Vec<String>),

    #[error("It is empty. Read another element, or wait for the value.")]
    EmptyRead,

    #[error("That finds the value by its own text. Use its ref, or what stands beside it.")]
    ReadNamesItsValue,

    #[error("The old route has the steps 1 to {0}.")]
    StepsOutOfRange(usize),

    #[error("The steps before {0} are done.")]
    StepsAlreadyTaken(usize),

    #[error("That is not one of the routes that the brief lists.")]
    UnlistedRoute,

    #[error("That is not one of the skills that the brief lists.")]
    UnlistedSkill,

    #[error("The page offers no such tool.")]
    UnknownPageTool,

    #[error("No `if` is open.")]
    NoOpenCondition,

    #[error("Call `end_if` first.")]
    OpenCondition,

    #[error("No search is set up.")]
    NoSearch,

    #[error("The output `{0}` has not been read.")]
    UnreadOutput(String),
}

impl ToolError {
    /// Returns a failure that the page did not cause.
    pub fn failed(message: impl Display) -> Self {
        Self::Failed {
            kind: None,
            message: message.to_string(),
        }
    }

    /// Ends the attempt because another one would not help.
    pub fn halted(fault: Fault, cause: Cause, message: String) -> Self {
        Self::End(Ending::Halted {
            fault,
            cause,
            message,
        })
    }
}

impl FailureKind {
    fn of(fault: &Fault) -> Option<Self> {
        match fault {
            Fault::Missing => Some(Self::Missing),
            Fault::Ambiguous { .. } => Some(Self::Ambiguous),
            Fault::Unready(NotReady::Covered { .. }) => Some(Self::Covered),
            Fault::Unready(NotReady::NotEditable) => Some(Self::NotEditable),
            Fault::Unready(NotReady::NoOption { .. }) => Some(Self::NoOption),
            Fault::Unready(_) => Some(Self::NotReady),
            Fault::Ineffective(_) => Some(Self::Ineffective),
            _ => None,
        }
    }
}

impl From<Refusal> for ToolError {
    fn from(refusal: Refusal) -> Self {
        Self::failed(refusal)
    }
}

impl From<InvalidCall> for ToolError {
    fn from(error: InvalidCall) -> Self {
        Self::failed(error)
    }
}

impl From<StaleRef> for ToolError {
    fn from(error: StaleRef) -> Self {
        Self::failed(error)
    }
}

/// The model gets a diagnostic's title and notes on one line, without the excerpt of its source.
impl From<Diagnostic> for ToolError {
    fn from(error: Diagnostic) -> Self {
        let mut parts = vec![error.title.as_str()];
        parts.extend(error.notes.iter().map(|(_, note)| note.as_str()));
        Self::failed(parts.join("; "))
    }
}

impl From<ModelError> for ToolError {
    fn from(error: ModelError) -> Self {
        Self::End(Ending::Model(error))
    }
}

impl From<BrowserError> for ToolError {
    fn from(error: BrowserError) -> Self {
        Fault::from(error).into()
    }
}

impl From<Fault> for ToolError {
    fn from(fault: Fault) -> Self {
        // The files were checked before the attempt, so the mistake is in what the model wrote.
        if let Fault::Config(error) = fault {
            return error.into();
        }

        if fault.is_internal() {
            let cause = fault.internal_cause().unwrap_or(Cause::Browser);
            let message = fault.to_string();
            return Self::halted(fault, cause, message);
        }

        let message = match &fault {
            Fault::Ambiguous { count, first } => {
                format!("it matches {count} elements: {}", first.join(", "))
            }
            _ => fault.to_string(),
        };
        Self::Failed {
            kind: FailureKind::of(&fault),
            message,
        }
    }
}
