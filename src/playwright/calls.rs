//! A test's call as a baseline keeps it, and the step that the repair engine sees in it.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::clock::Period;
use crate::locator::syntax::Target;
use crate::skills::{
    Action, Direction, Gesture, PlannedStep, ReadAction, RequestAction, SkillSources, Step,
};
use crate::template::{Bindings, Expr, Template};

/// Where a call is written. It is found again by its text, so its line may move.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CodeSite {
    /// The path from the project's folder.
    pub file: PathBuf,

    pub line: usize,

    /// A hash of the call's text.
    pub digest: String,

    /// How many calls with the same text come before it in the file.
    pub occurrence: usize,
}

impl CodeSite {
    pub fn is_same_call(&self, other: &Self) -> bool {
        (&self.file, &self.digest, self.occurrence)
            == (&other.file, &other.digest, other.occurrence)
    }
}

/// What a call does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallKind {
    /// It does something to the page.
    Act,

    /// The runner sends a request with this HTTP method.
    Request(String),

    /// It reads or asserts the text of an element, or one of its attributes.
    Read {
        all: bool,
        attribute: Option<String>,
    },

    /// It waits for an element to be there, or asserts that it is.
    Presence,

    /// It asserts something else of an element, such as that it is enabled.
    State,

    /// It waits for or asserts what also holds if there is no element.
    Absence,

    /// It asks at once whether there are elements, so the test may rely on there being none.
    Question,
}

/// One of the calls that built a locator.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecordedLink {
    /// Where it is written, if that was found and all of its arguments are understood.
    pub site: Option<CodeSite>,

    /// The index of the part of the target that it belongs to.
    pub part: usize,
}

/// An expression in an argument, and the value that it had.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    /// Its name in the call's templates.
    pub name: String,

    /// Its source.
    pub expression: String,

    pub value: String,

    /// The call in whose arguments it stands.
    pub site: CodeSite,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecordedCall {
    /// The same for a call in every run, until its source is edited.
    pub key: String,

    /// The method's name in JavaScript. Every assertion is `expect`.
    pub method: String,

    pub kind: CallKind,
    pub site: Option<CodeSite>,
    pub links: Vec<RecordedLink>,

    /// Whether the call is like `page.click(selector)`, which takes the first of several matches.
    pub takes_selector: bool,

    pub target: Option<Target>,

    /// The URL, the key, or the text that is entered.
    pub value: Option<Template>,

    pub variables: Vec<Variable>,

    /// Whether the call has `force`, and so acts on an element that is not ready.
    pub is_forced: bool,

    /// The call's own timeout.
    pub timeout_ms: Option<u64>,

    /// Whether the repair engine sees it. It does not see a call that failed, or that only looked
    /// and found nothing visible.
    pub is_step: bool,

    /// How long the test took from its previous call to this one.
    pub gap_ms: u64,
}

impl RecordedCall {
    pub fn is_assertion(&self) -> bool {
        self.method == "expect"
    }

    /// Returns where the call and the links of its locator are written.
    pub fn sites(&self) -> impl Iterator<Item = &CodeSite> {
        let links = self.links.iter().filter_map(|link| link.site.as_ref());
        links.chain(&self.site)
    }

    pub fn is_written_at_any<'s>(&self, sites: impl IntoIterator<Item = &'s CodeSite>) -> bool {
        sites
            .into_iter()
            .any(|site| self.sites().any(|own| own.is_same_call(site)))
    }

    /// Returns whether the call may change the page or the site.
    pub fn acts(&self) -> bool {
        matches!(self.kind, CallKind::Act | CallKind::Request(_))
    }

    /// Returns whether the call could be a step, if it goes well.
    pub fn may_be_step(&self) -> bool {
        !matches!(self.kind, CallKind::Absence | CallKind::Question)
    }

    /// Returns the name that one of the variables has in the whole test, if this call has `index`.
    pub fn qualified_name(index: usize, variable: &Variable) -> String {
        format!("call_{index}_{}", variable.name)
    }

    /// Returns the step for this call, which is at `index` among the test's calls.
    pub fn to_planned(
        &self,
        index: usize,
        number: usize,
        owner: &Arc<SkillSources>,
    ) -> PlannedStep {
        let mut inputs = IndexMap::new();
        for variable in &self.variables {
            let qualified = Expr::Name(Self::qualified_name(index, variable));
            inputs.insert(variable.name.clone(), Template::from(qualified));
        }

        let own_timeout = self
            .timeout_ms
            .map(|ms| Period(std::time::Duration::from_millis(ms)));
        let step = Step {
            timeout: own_timeout.filter(|timeout| timeout.0 > owner.contract.step_timeout().0),
            ..self.action(number).into()
        };
        let bindings = Bindings {
            inputs,
            examples: Vec::new(),
            outer: None,
        };
        PlannedStep {
            bindings: Some(Arc::new(bindings)),
            ..PlannedStep::without_file(step, number, owner)
        }
    }

    fn action(&self, number: usize) -> Action {
        let value = self.value.clone().unwrap_or_default();
        let Some(target) = self.target.clone() else {
            return self.action_on_page(value);
        };

        match (&self.kind, self.method.as_str()) {
            (CallKind::Read { all, attribute }, _) => Action::Read(ReadAction {
                target,
                output: format!("value_{number}"),
                attribute: attribute.clone(),
                pattern: None,
                all: *all,
                list: Box::default(),
            }),
            (CallKind::Act, "fill" | "clear" | "type" | "pressSequentially") => {
                Action::Fill(target, value)
            }
            (CallKind::Act, "selectOption") => Action::Select(target, value),
            (CallKind::Act, "setInputFiles") => Action::Upload(target, value),
            (CallKind::Act, "dblclick") => Action::Point(Gesture::DoubleClick, target),
            (CallKind::Act, "hover") => Action::Point(Gesture::Hover, target),
            (CallKind::Act, "check") => Action::Point(Gesture::Check, target),
            (CallKind::Act, "uncheck") => Action::Point(Gesture::Uncheck, target),
            // A key that is pressed on an element may send its form, so it is guarded as a click is.
            (CallKind::Act, _) => Action::Point(Gesture::Click, target),
            (kind, _) => Action::Wait {
                target,
                gone: *kind == CallKind::Absence,
            },
        }
    }

    fn action_on_page(&self, value: Template) -> Action {
        if let CallKind::Request(method) = &self.kind {
            return Action::Request(RequestAction {
                url: value,
                method: method.clone(),
                headers: IndexMap::new(),
                body: None,
                read: IndexMap::new(),
            });
        }

        match self.method.as_str() {
            "goto" => Action::Open(value),
            "goBack" => Action::Go(Direction::Back),
            "goForward" => Action::Go(Direction::Forward),
            "reload" => Action::Go(Direction::Reload),
            "press" if let Ok(chord) = value.to_string().parse() => Action::Press(chord),
            _ => Action::Type(value),
        }
    }
}

/// Returns the steps among a test's calls.
pub fn steps_of_calls(calls: &[RecordedCall], owner: &Arc<SkillSources>) -> Vec<PlannedStep> {
    let steps = calls.iter().enumerate().filter(|(_, call)| call.is_step);
    steps
        .zip(1..)
        .map(|((index, call), number)| call.to_planned(index, number, owner))
        .collect()
}
