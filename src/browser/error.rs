//! The ways in which a call to the browser can go wrong.
//!
//! A call can fail, which is a [`BrowserError`]. It can also work and report that an element is not
//! ready, or that a script threw. Such calls return one `Result` inside another.

use std::fmt;

use serde::Deserialize;

use crate::diagnostic::Diagnostic;

// Chromium answers with these codes when the session, frame or context of a call no longer exists.
const SERVER_ERROR: i64 = -32000;
pub(super) const SESSION_NOT_FOUND: i64 = -32001;
const INVALID_PARAMS: i64 = -32602;

/// A call to the browser failed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum BrowserError {
    /// The browser could not be started or connected to.
    #[error("{0}")]
    Start(Diagnostic),

    #[error("the browser has ended")]
    Ended,

    #[error("the page's process has crashed")]
    Crashed,

    #[error("no answer in time")]
    TimedOut,

    /// The document, frame or element went away, so it is worth looking again.
    #[error("the page changed while it was being read")]
    Stale,

    /// The user's own selector, pattern or script was refused.
    #[error("{0}")]
    Refused(String),

    /// Chromium answered a command with an error, or with something that we cannot decode.
    #[error("{method} failed: {message}")]
    Protocol {
        method: String,
        code: i64,
        message: String,
    },
}

impl BrowserError {
    /// Turns a protocol error that means "the target is gone" into [`Self::Stale`].
    pub(super) fn stale_if_gone(self) -> Self {
        match self {
            Self::Protocol {
                code: SERVER_ERROR | SESSION_NOT_FOUND | INVALID_PARAMS,
                ..
            } => Self::Stale,
            other => other,
        }
    }

    /// Returns the error for a result of `method` that we cannot use.
    pub(super) fn unexpected(method: &str, error: impl ToString) -> Self {
        Self::Protocol {
            method: method.to_owned(),
            code: 0,
            message: error.to_string(),
        }
    }
}

/// The user's script, or a tool of the page, ran and threw.
#[derive(Clone, Debug, Deserialize, thiserror::Error)]
#[serde(transparent)]
#[error("{message}")]
pub struct ScriptError {
    pub message: String,
}

/// The result of something that needs an element to be ready.
pub type Ready<T = ()> = Result<T, NotReady>;

/// Why an element cannot be used yet.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(tag = "reason", rename_all = "snake_case")]
pub enum NotReady {
    Moving,
    Disabled,
    NotEditable,
    NotCheckable,

    /// Another element, which `detail` names, would receive the input.
    Covered {
        detail: String,
    },

    /// No scrolling brings the element into the window.
    OffScreen,

    /// The field does not offer the wanted value. `detail` lists the values that it does offer.
    NoOption {
        detail: String,
    },
}

impl fmt::Display for NotReady {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Moving => f.write_str("still moving"),
            Self::Disabled => f.write_str("disabled"),
            Self::NotEditable => f.write_str("not editable"),
            Self::NotCheckable => f.write_str("not a checkbox, radio or switch"),
            Self::Covered { detail } => write!(f, "covered by {detail}"),
            Self::OffScreen => f.write_str("out of the window's reach"),
            Self::NoOption { detail } if detail.is_empty() => f.write_str("without options"),
            Self::NoOption { detail } => write!(f, "without that value (it offers {detail})"),
        }
    }
}
