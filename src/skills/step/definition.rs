//! A step: an action, and the options that any step can have.

use std::fmt;

use super::action::Action;
use crate::clock::Period;
use crate::locator::syntax::Target;

/// One step of a route.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub action: Action,

    /// Whether the step is skipped if its element is not there.
    pub optional: bool,

    /// The timeout for this step, in place of the contract's `step_timeout`.
    pub timeout: Option<Period>,

    /// Whether a run stops before the step, unless it is allowed to take it.
    pub irreversible: bool,

    /// Whether a dialog that the step opens is accepted, and not dismissed.
    pub accept_dialog: bool,

    /// The steps under an `if` as it is written. In a plan they follow it, and this is empty.
    pub branches: Branches,
}

/// The steps under `then` and under `else`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Branches {
    pub then: Vec<Step>,
    pub otherwise: Vec<Step>,
}

impl Step {
    /// Returns a step with the same options and another action.
    pub fn with_action(&self, action: Action) -> Self {
        Self {
            action,
            ..self.clone()
        }
    }

    pub fn without_branches(&self) -> Self {
        Self {
            branches: Branches::default(),
            ..self.clone()
        }
    }

    /// Returns the same step with another target. A step that has no target stays as it is.
    pub fn with_target(&self, target: Target) -> Self {
        let mut step = self.clone();
        if let Some(old_target) = step.action.target_mut() {
            *old_target = target;
        }
        step
    }
}

impl From<Action> for Step {
    fn from(action: Action) -> Self {
        Self {
            action,
            optional: false,
            timeout: None,
            irreversible: false,
            accept_dialog: false,
            branches: Branches::default(),
        }
    }
}

/// Writes only the verb and its value, such as `fill: textbox "Email"`.
impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.action.verb(), self.action.argument())
    }
}
