//! Collects the steps that a test becomes, and decides what becomes of its assertions.
//!
//! A test can assert anywhere, but a contract judges only the end of a route. So an assertion that
//! an action follows becomes a `wait` step, and those at the end become expectations.

use url::{Position, Url};

use super::locator::first_match;
use crate::formats::import::imported::{Import, Skipped};
use crate::formats::import::steps::SkipReason;
use crate::locator::syntax::{Target, TargetPart};
use crate::skills::{Action, SkillBuilder, Step};
use crate::template::Template;

/// A route that is being built from a test.
#[derive(Default)]
pub struct RouteBuilder {
    pub builder: SkillBuilder,
    skipped: Vec<Skipped>,

    /// The assertions since the last action.
    pending: Vec<Assertion>,
}

/// What an assertion looks at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asserted {
    PageText,
    FieldValue,
}

struct Assertion {
    command_number: usize,

    /// The index among the route's steps at which the test made the assertion.
    step_index: usize,

    asserted: Asserted,
    text: Template,
}

impl RouteBuilder {
    pub fn push(&mut self, step: impl Into<Step>) {
        let step = step.into();
        if step.action.interacts() {
            self.turn_assertions_into_waits();
        }
        self.builder.steps.push(step);
    }

    /// Adds a step that opens `url`.
    pub fn open(&mut self, url: &Url) -> Result<(), SkipReason> {
        self.turn_assertions_into_waits();
        self.builder
            .add_open_step(url)
            .map_err(|_| SkipReason::NotAWebUrl)
    }

    pub fn add_assertion(&mut self, command_number: usize, asserted: Asserted, text: Template) {
        let step_index = self.builder.steps.len();
        self.pending.push(Assertion {
            command_number,
            step_index,
            asserted,
            text,
        });
    }

    pub fn skip(&mut self, command_number: usize, reason: &SkipReason) {
        self.skipped.push(Skipped::new(command_number, reason));
    }

    /// Returns the last step that acts on the page, and does not just wait or read.
    pub fn last_acting_step(&mut self) -> Option<&mut Step> {
        self.builder
            .steps
            .iter_mut()
            .rfind(|step| step.action.interacts())
    }

    /// Returns the element that was acted on last, and so has the focus.
    pub fn focused_target(&self) -> Option<&Target> {
        let actions = self.builder.steps.iter().map(|step| &step.action);
        actions
            .rev()
            .filter(|action| action.interacts())
            .find_map(Action::target)
    }

    /// Completes the route and its contract. `site` is the project's URL.
    pub fn finish(mut self, id: String, site: Option<&Url>) -> Import {
        self.turn_assertions_into_expectations();
        self.ensure_starts_with_open(site);

        // The commands of a `run` share a number, which is reported once.
        self.skipped.sort_by_key(|skipped| skipped.step);
        self.skipped.dedup_by_key(|skipped| skipped.step);
        Import::from_builder(id, &self.builder, self.skipped)
    }

    fn turn_assertions_into_waits(&mut self) {
        // The last is inserted first, so that the indices of the others stay right.
        while let Some(assertion) = self.pending.pop() {
            match assertion.asserted {
                Asserted::PageText => {
                    self.builder
                        .steps
                        .insert(assertion.step_index, assertion.wait_step());
                }
                Asserted::FieldValue => {
                    self.skip(assertion.command_number, &SkipReason::FieldValueMidRoute);
                }
            }
        }
    }

    fn turn_assertions_into_expectations(&mut self) {
        // A value in the text may come from the page, so such a text is also awaited where the test
        // asserted it.
        for assertion in self.pending.iter().rev() {
            if assertion.asserted == Asserted::PageText && !assertion.text.is_literal() {
                self.builder
                    .steps
                    .insert(assertion.step_index, assertion.wait_step());
            }
        }

        self.builder.contract.see = self
            .pending
            .iter()
            .map(|assertion| assertion.text.to_string())
            .collect();
    }

    fn ensure_starts_with_open(&mut self, site: Option<&Url>) {
        let steps = &mut self.builder.steps;
        if steps
            .first()
            .is_some_and(|step| matches!(step.action, Action::Open(_)))
        {
            return;
        }

        let path = site.map_or("/", |site| &site[Position::BeforePath..]);
        steps.insert(0, Action::Open(Template::literal(path)).into());
    }
}

impl Assertion {
    /// Returns a step that waits for the asserted text.
    fn wait_step(&self) -> Step {
        let target = first_match(TargetPart::named("text", self.text.clone()));
        Action::Wait {
            target,
            gone: false,
        }
        .into()
    }
}
