//! What the judge is given, and what it answers.

use serde_json::Value;

use super::witness::Witness;
use crate::browser::PageSnapshot;
use crate::repair::baseline::BaselineView;
use crate::repair::candidate::CandidateStep;
use crate::runner::{Parameter, Signature, StepObservation};
use crate::skills::Skill;
use crate::template::Scope;

/// A trial so far, beside its baseline.
#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub skill: &'a Skill,
    pub baseline: &'a BaselineView,

    /// The values of templates, with the bindings of the step that is judged.
    pub scope: &'a Scope,

    pub steps: &'a [CandidateStep],

    /// What each step has done so far.
    pub observed: &'a [StepObservation],

    /// The page as it is now.
    pub page: Option<&'a PageSnapshot>,

    /// What the field of a reply that the judged read came from holds now.
    pub reply_value: Option<&'a Value>,

    /// The new writes that a reviewer has approved.
    pub approved: &'a [Signature],
}

/// What the judge makes of a step that nothing contradicts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ruling {
    Accepted(Witness),

    /// The step has entered a value, and only a later step can show whether that was the right
    /// field. The old route sent the value as these parameters.
    Pending(Vec<Parameter>),
}
