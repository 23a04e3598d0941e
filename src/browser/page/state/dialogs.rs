//! Decides how the page's JavaScript dialogs are answered.

use crate::browser::cdp::events::Dialog;

/// What to do with a dialog that an action opens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DialogAnswer {
    Accept,
    #[default]
    Dismiss,
}

impl DialogAnswer {
    /// Returns `Accept` if `condition` holds, and `Dismiss` otherwise.
    pub fn accept_if(condition: bool) -> Self {
        if condition {
            Self::Accept
        } else {
            Self::Dismiss
        }
    }
}

/// How dialogs are answered during the current action.
#[derive(Default)]
pub struct DialogPolicy {
    pub answer: DialogAnswer,

    /// Whether we are navigating away ourselves. A page that asks whether to leave then gets a yes.
    pub is_leaving: bool,

    /// The question of the last dialog that was answered with yes.
    pub accepted_question: Option<String>,
}

impl DialogPolicy {
    pub fn accepts(&self, dialog: &Dialog) -> bool {
        self.answer == DialogAnswer::Accept || (self.is_leaving && dialog.kind == "beforeunload")
    }
}
