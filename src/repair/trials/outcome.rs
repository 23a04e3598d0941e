//! How a trial ends.

use std::collections::BTreeMap;

use crate::outcome::Outputs;
use crate::repair::judge::Witness;
use crate::repair::rejection::{StepRejection, TrialRejection};
use crate::runner::{Fault, Signature};

/// What came of following a candidate's steps.
pub enum TrialOutcome {
    Passed(Pass),

    /// A step or the contract failed. A further edit may help.
    Stuck(Stuck),

    /// A rule stopped the trial, or the site failed, so nothing can be built on it.
    Rejected(TrialRejection),
}

/// What a trial that passed has shown.
pub struct Pass {
    pub outputs: Outputs,

    /// The witness of each step that needed one, by the origin of its old step.
    pub witnesses: BTreeMap<usize, Witness>,

    /// The requests that the steps caused.
    pub requests: Vec<Signature>,

    /// The PNG of each changed step's element, by the origin of its old step, if the mode takes them.
    pub pictures: BTreeMap<usize, Vec<u8>>,
}

/// Where and why a trial could not go on.
pub struct Stuck {
    /// The position of the step that was to be taken next.
    pub position: usize,

    pub failure: StepFailure,
    pub message: String,
}

pub enum StepFailure {
    /// The step could not be taken.
    Fault(Fault),

    /// The route has ended, and the contract does not hold.
    Contract(Fault),

    /// The step's target finds another element than it did in the baseline. The reason is there if
    /// the guard or the judge has refused that element.
    OtherElement(Option<StepRejection>),

    /// Nothing shows yet that the step before did what the old one did.
    Unwitnessed {
        /// The position of that step.
        position: usize,
        rejection: TrialRejection,
    },
}

impl TrialOutcome {
    /// Says why the trial did not pass.
    pub fn message(&self) -> String {
        match self {
            Self::Passed(_) => String::new(),
            Self::Stuck(stuck) => stuck.message.clone(),
            Self::Rejected(rejection) => rejection.to_string(),
        }
    }

    /// Says the same without any value that the contract expects.
    pub fn message_for_model(&self) -> String {
        match self {
            Self::Stuck(stuck) if matches!(stuck.failure, StepFailure::Contract(_)) => {
                "every step worked, and the contract did not hold".to_owned()
            }
            _ => self.message(),
        }
    }
}
