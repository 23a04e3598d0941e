//! A step that an attempt took.

use crate::skills::{Action, Step};

/// A step that worked. Inspections and failed actions are not recorded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordedStep {
    pub step: Step,

    /// The step's index in the old route, if it is an old step that was taken as written.
    pub origin: Option<usize>,

    /// The index of the old step that this step stands in for.
    pub stands_in_for: Option<usize>,

    /// The URL of the page where the step began.
    pub(super) page: String,

    /// A hash of what that page showed.
    pub(super) page_hash: u64,

    /// Identifies the element that the step acted on, among those of its page.
    pub(super) element: Option<String>,

    /// Whether the step set a value or an option, which may be a filter.
    pub is_choice: bool,

    /// Whether the step brought a new page.
    pub(super) navigated: bool,

    /// Whether the step sent a request that writes.
    pub(super) wrote: bool,
}

impl From<Step> for RecordedStep {
    fn from(step: Step) -> Self {
        Self {
            step,
            origin: None,
            stands_in_for: None,
            page: String::new(),
            page_hash: 0,
            element: None,
            is_choice: false,
            navigated: false,
            wrote: false,
        }
    }
}

impl RecordedStep {
    /// Combines the steps of a `use` or an `if` into one record of `use_step`. Returns `None` if
    /// there were none.
    pub(super) fn combine(use_step: Step, inner_steps: Vec<Self>) -> Option<Self> {
        let wrote = inner_steps.iter().any(|inner| inner.wrote);
        let navigated = inner_steps.last()?.navigated;
        let first = inner_steps.into_iter().next()?;
        Some(Self {
            step: use_step,
            wrote,
            navigated,
            ..first
        })
    }

    /// Returns whether leaving the step out could change the result, wherever the route goes next.
    pub(super) fn has_lasting_effect(&self) -> bool {
        self.wrote
            || self.step.irreversible
            || self.has_outputs()
            || matches!(
                self.step.action,
                Action::Capture { .. }
                    | Action::Download { .. }
                    | Action::Use { .. }
                    | Action::If(_)
                    | Action::Mail(_)
                    | Action::Tab(_)
            )
    }

    /// Returns whether the step is a call of a page's tool, which no route can repeat.
    pub fn is_page_tool(&self) -> bool {
        self.wrote && self.origin.is_none() && matches!(self.step.action, Action::Eval { .. })
    }

    /// Returns whether the step only works out an output, and needs no page to do so.
    pub(super) fn is_lookup(&self) -> bool {
        let needs_no_page = matches!(
            self.step.action,
            Action::Request(_) | Action::Compute { .. }
        );
        needs_no_page && self.has_outputs() && !self.wrote && !self.step.irreversible
    }

    pub(super) fn is_request(&self) -> bool {
        matches!(self.step.action, Action::Request(_))
    }

    pub(super) fn has_outputs(&self) -> bool {
        !self.step.action.outputs().is_empty()
    }

    pub(super) fn sets_output(&self, name: &str) -> bool {
        self.step.action.outputs().contains(&name)
    }

    pub(super) fn uses_output(&self, name: &str) -> bool {
        let is_computed_with = matches!(&self.step.action, Action::Compute { formula, .. } if formula.names().iter().any(|used| used == name));
        is_computed_with || self.step.describe().contains(&format!("{{{{ {name} }}}}"))
    }
}
