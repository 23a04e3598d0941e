//! A step as a strategy proposes it. Its target is written afterwards, on the live page.

use indexmap::IndexMap;

use crate::browser::Element;
use crate::locator::syntax::{Target, TargetPart};
use crate::repair::candidate::Edit;
use crate::skills::Step;
use crate::template::{Expr, Template};

pub type ProposedEdit = Edit<NewStep>;

#[derive(Clone, Debug)]
pub struct NewStep {
    /// The step. If there is an aim, its target is only a stand-in.
    pub step: Step,

    pub aim: Option<Aim>,
}

/// The element that a step is meant for, and what its target must be like.
#[derive(Clone, Debug, Default)]
pub struct Aim {
    /// The element's index in the page of the failure.
    pub element: usize,

    /// The old target, whose form is kept where it still works.
    pub old_target: Option<Target>,

    /// The expressions that the target must use, by their values.
    pub required_values: IndexMap<String, Expr>,

    /// Whether a list may have other members than before, as a column under its old header may.
    pub allows_other_members: bool,

    /// Whether the element is only a part of a record, around which all targets of a list are found.
    pub is_at_record: bool,

    /// Whether the edit's explanation is a sentence that this target completes.
    pub ends_explanation: bool,
}

impl Aim {
    pub fn at(element: usize) -> Self {
        Self {
            element,
            ..Self::default()
        }
    }
}

impl NewStep {
    pub fn aimed(step: Step, aim: Aim) -> Self {
        let aim = Some(aim);
        Self { step, aim }
    }
}

impl From<Step> for NewStep {
    fn from(step: Step) -> Self {
        Self { step, aim: None }
    }
}

/// Returns a stand-in for the target of an element: its role and its name.
pub fn stand_in_target(element: &Element) -> Target {
    let name = Template::literal(element.name_or_text());
    Target::from(TargetPart::named(&element.role, name))
}
