//! Collects the steps that a test becomes, and decides what becomes of its assertions.
//!
//! An assertion reads its own element, and the contract expects that output. One that an action
//! follows also gets a pattern, so that the route waits for it and does not go on without it.

use url::{Position, Url};

use crate::formats::import::imported::{Import, Skipped};
use crate::formats::import::steps::SkipReason;
use crate::locator::syntax::Target;
use crate::skills::{Action, OutputCheck, ReadAction, SkillBuilder, Step};
use crate::template::{Pattern, Template, escape};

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
    Text,
    FieldValue,
}

struct Assertion {
    /// The index among the route's steps of the read of its element.
    step_index: usize,

    text: Template,
}

impl RouteBuilder {
    pub fn push(&mut self, step: impl Into<Step>) {
        let step = step.into();
        if step.action.interacts() {
            self.wait_for_pending_assertions();
        }
        self.builder.steps.push(step);
    }

    /// Adds a step that opens `url`.
    pub fn open(&mut self, url: &Url) -> Result<(), SkipReason> {
        self.wait_for_pending_assertions();
        self.builder
            .add_open_step(url)
            .map_err(|_| SkipReason::NotAWebUrl)
    }

    pub fn add_assertion(&mut self, asserted: Asserted, target: Target, text: Template) {
        let (name, attribute) = match asserted {
            Asserted::Text => ("text", None),
            Asserted::FieldValue => ("value", Some("value".to_owned())),
        };
        let output = self.builder.unused_name(name);
        self.builder.contract.checks.push(OutputCheck {
            output: output.clone(),
            rule: "equals".into(),
            value: text.to_string(),
        });

        let step_index = self.builder.steps.len();
        self.pending.push(Assertion { step_index, text });
        self.push(Action::Read(ReadAction {
            attribute,
            ..ReadAction::new(target, output)
        }));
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
        self.ensure_starts_with_open(site);

        // The commands of a `run` share a number, which is reported once.
        self.skipped.sort_by_key(|skipped| skipped.step);
        self.skipped.dedup_by_key(|skipped| skipped.step);
        Import::from_builder(id, &self.builder, self.skipped)
    }

    fn wait_for_pending_assertions(&mut self) {
        for assertion in self.pending.drain(..) {
            if let Action::Read(read) = &mut self.builder.steps[assertion.step_index].action {
                read.pattern = Some(assertion.pattern());
            }
        }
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
    /// Returns a pattern that matches the asserted text, and nothing longer.
    fn pattern(&self) -> Pattern {
        let escaped = self.text.map_text(|text| escape::pattern("", text));
        let parts = [Template::literal("^"), escaped, Template::literal("$")];
        Pattern(
            parts
                .iter()
                .flat_map(|template| template.parts().to_vec())
                .collect(),
        )
    }
}
