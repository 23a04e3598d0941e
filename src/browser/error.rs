//! A call can fail, or it can find that the element is not ready. Only the first is an error.

use std::fmt;

use serde::Deserialize;

use crate::diagnostic::Diagnostic;

#[derive(Clone, Debug, thiserror::Error)]
pub enum BrowserError {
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
    #[error("{method} failed: {message}")]
    Protocol {
        method: String,
        code: i64,
        message: String,
    },
}

impl BrowserError {
    /// Chromium answers with these codes when the session, frame or context of a call is no more.
    pub(super) fn or_stale(self) -> Self {
        match self {
            Self::Protocol {
                code: -32000 | -32001 | -32602,
                ..
            } => Self::Stale,
            other => other,
        }
    }

    pub(super) fn unexpected(method: &str, error: impl ToString) -> Self {
        Self::Protocol {
            method: method.to_owned(),
            code: 0,
            message: error.to_string(),
        }
    }
}

pub type Ready<T = ()> = Result<T, Unready>;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(tag = "reason", rename_all = "snake_case")]
pub enum Unready {
    Moving,
    Disabled,
    NotEditable,
    NotCheckable,
    Covered { detail: String },
    OffScreen,
    NoOption { detail: String },
}

impl fmt::Display for Unready {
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
