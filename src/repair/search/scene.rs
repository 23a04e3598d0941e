//! Where a candidate stuck: the page, the step, and what the baseline saw there.

use std::sync::{Mutex, PoisonError};

use indexmap::IndexMap;

use super::edits::Edit;
use super::likeness::{has_a_mark_of, imagined, suits};
use crate::browser::{Element, Surveyed};
use crate::locator::generator::{LocatorGenerator, Use};
use crate::locator::similarity::{same, words};
use crate::locator::syntax::Target;
use crate::repair::draft::{Amendment, Change, Link};
use crate::repair::guard::{GuardContext, may_touch};
use crate::repair::ranker::{Ranked, rank};
use crate::repair::trial::{Pace, StepFailure, Trial};
use crate::runner::{Fault, StepObservation};
use crate::skills::{Action, Gesture, Step};
use crate::template::{Expr, Part, Template};

pub struct Scene<'a> {
    pub trial: &'a Trial<'a>,
    pub links: &'a [Link],
    /// The link that stuck. Past the last, it is the contract.
    pub at: usize,
    pub hitch: StepFailure,
    /// How many edits in a row have led here without getting further.
    pub stall: usize,
    /// What each link before `at` did this time.
    pub seen: Vec<StepObservation>,
    pub page: Vec<Surveyed>,
    /// The site's front page, when an address led to an error page that may have no links of its own.
    pub front_page: Vec<Element>,
    notes: Mutex<Vec<String>>,
}

/// The last link that acted.
#[derive(Clone, Copy)]
pub struct LastAction<'a> {
    pub link: &'a Link,
    pub seen: &'a StepObservation,
    pub old: Option<&'a StepObservation>,
}

impl LastAction<'_> {
    /// It used to load something or lead somewhere, and now does not.
    pub fn misfired(&self) -> bool {
        self.old.is_some_and(StepObservation::had_effect) && !self.seen.had_effect()
    }
}

impl<'a> Scene<'a> {
    pub async fn look(
        trial: &'a mut Trial<'_>,
        links: &'a [Link],
        at: usize,
        hitch: StepFailure,
        stall: usize,
    ) -> Self {
        let seen = trial.execution.walk().steps;
        let old = links
            .get(at)
            .and_then(|link| trial.memory.of_step(link.origin)?.element.as_ref());
        let telling = old.iter().flat_map(|old| {
            [
                old.words(),
                &old.caption,
                old.attribute("href"),
                old.attribute("name"),
                old.attribute("id"),
            ]
        });
        let hints: Vec<String> = telling
            .chain(trial.execution.scope.inputs.values().map(String::as_str))
            .flat_map(words)
            .filter(|word| word.len() > 2)
            .collect();
        let page = survey(trial, &hints).await;

        let opened = links
            .iter()
            .zip(&seen)
            .rfind(|(link, _)| link.step().action.acts())
            .filter(|(link, _)| matches!(link.step().action, Action::Open(_)));
        let mut front_page = Vec::new();
        if let Some((link, _)) = opened
            .filter(|(link, seen)| !link.changed && seen.status.is_some_and(|status| status >= 400))
        {
            let mut home = Link {
                changed: true,
                ..link.clone()
            };
            (home.planned.step.action, trial.is_spent) = (Action::Open(Template::default()), true);
            if trial.take(&home, Pace::Probe).await.is_ok() {
                front_page = survey(trial, &hints)
                    .await
                    .into_iter()
                    .map(|item| item.element)
                    .collect();
            }
        }
        Self {
            trial,
            links,
            at,
            hitch,
            stall,
            seen,
            page,
            front_page,
            notes: Mutex::default(),
        }
    }

    pub async fn suggestions(&self, edits: &[&dyn Edit]) -> Vec<Amendment> {
        let mut all = Vec::new();
        match self.site_bug() {
            Some(bug) => self.note(bug),
            None => {
                for edit in edits {
                    all.extend(edit.suggest(self).await.unwrap_or_default());
                }
            }
        }
        all
    }

    /// The same control, followed by an error, is not drift. Going around it would hide an outage.
    pub fn site_bug(&self) -> Option<String> {
        let last = self.last_action().filter(|last| {
            !matches!(
                last.link.step().action,
                Action::Open(_) | Action::Request(_)
            )
        })?;
        let thrown = self
            .trial
            .execution
            .page()?
            .notices()
            .exceptions
            .into_iter()
            .find(|(action, _)| Some(*action) == last.seen.action);
        let error = match (last.seen.status, thrown) {
            (Some(status @ 400..), _) if last.old.and_then(|old| old.status) != Some(status) => {
                format!("leads to a page that answers {status}")
            }
            (_, Some((_, thrown))) if last.misfired() => {
                format!(
                    "does nothing but throw {}",
                    crate::diagnostic::quoted(&thrown)
                )
            }
            _ => return None,
        };
        Some(format!(
            "`{}` is there and {error}, which looks like the site's own bug",
            last.link.step()
        ))
    }

    /// For the reason that is given if the search fails.
    pub fn note(&self, note: String) {
        self.notes
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(note);
    }

    pub fn into_notes(self) -> Vec<String> {
        self.notes
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// The old step that stuck, with its position. An added step that sticks is a dead end.
    pub fn stuck(&self) -> Option<(usize, &'a Step)> {
        let link = self.links.get(self.at)?;
        Some((link.origin?, link.step()))
    }

    /// The same, if no edit has touched it yet.
    pub fn untouched(&self) -> Option<(usize, &'a Step)> {
        self.stuck().filter(|_| !self.links[self.at].changed)
    }

    pub fn fault(&self) -> Option<&Fault> {
        if let StepFailure::Fault(fault) = &self.hitch {
            Some(fault)
        } else {
            None
        }
    }

    pub fn is_missing(&self) -> bool {
        matches!(self.fault(), Some(Fault::Missing))
    }

    /// Missing, and not merely renamed.
    pub fn is_gone(&self) -> bool {
        self.is_missing()
            && self
                .links
                .get(self.at)
                .is_some_and(|link| self.surely(link).is_none())
    }

    pub fn old(&self) -> Option<&'a StepObservation> {
        self.trial.memory.of_step(self.links.get(self.at)?.origin)
    }

    pub fn last_action(&self) -> Option<LastAction<'_>> {
        let (link, seen) = self
            .links
            .iter()
            .zip(&self.seen)
            .rfind(|(_, seen)| seen.action.is_some())?;
        Some(LastAction {
            link,
            seen,
            old: self.trial.memory.of_step(link.serves),
        })
    }

    pub fn misfired(&self) -> Option<LastAction<'_>> {
        self.last_action().filter(LastAction::misfired)
    }

    /// Whether an element sends the form that the last action filled in.
    pub fn sends_what_was_filled(&self, element: &Element) -> bool {
        let last = self
            .last_action()
            .filter(|last| last.link.step().action.value().is_some());
        let filled = last.and_then(|last| last.seen.element.as_ref()?.form.as_ref());
        element.submits
            && element
                .form
                .as_ref()
                .zip(filled)
                .is_some_and(|(own, filled)| own.id == filled.id)
    }

    pub fn visible(&self) -> impl Iterator<Item = &Surveyed> {
        self.page.iter().filter(|item| item.element.visible)
    }

    /// Visible controls that can be pressed.
    pub fn buttons(&self) -> impl Iterator<Item = &Surveyed> {
        let is_pressed = |element: &Element| {
            element.is_control
                && !element.editable
                && !matches!(
                    element.role.as_str(),
                    "checkbox" | "radio" | "switch" | "combobox"
                )
        };
        self.visible()
            .filter(move |item| is_pressed(&item.element) && !item.disabled)
    }

    /// What a link's element was, or what its own words suggest.
    pub fn wanted(&self, link: &Link) -> Option<Element> {
        let remembered = self
            .trial
            .memory
            .of_step(link.origin)
            .and_then(|old| old.element.clone());
        remembered.or_else(|| imagined(link.step(), &self.trial.execution.scope))
    }

    /// The elements among `items` that could take a link's step, the likeliest first.
    pub fn ranked<'b>(
        &self,
        link: &Link,
        items: impl Iterator<Item = &'b Surveyed>,
    ) -> Vec<(&'b Surveyed, Ranked)> {
        let (Some(wanted), old) = (self.wanted(link), self.trial.memory.of_step(link.origin))
        else {
            return Vec::new();
        };
        let keys: Vec<String> = self
            .required(link.step().action.target())
            .into_keys()
            .collect();
        let items: Vec<&Surveyed> = items
            .filter(|item| suits(&link.step().action, &wanted, &item.element, &keys))
            .collect();
        // What wraps a control says the same words, and is not the thing to press.
        let has_a_control = |words: &str| {
            items
                .iter()
                .any(|item| item.element.is_control && same(item.element.words(), words))
        };
        let is_bare = |item: &&Surveyed| {
            wanted.is_control && !item.element.is_control && has_a_control(item.element.words())
        };
        let items: Vec<&Surveyed> = items
            .iter()
            .copied()
            .filter(|item| !is_bare(item))
            .collect();
        let elements: Vec<&Element> = items.iter().map(|item| &item.element).collect();
        let ranked = rank(&wanted, &elements, |element| {
            old.is_some_and(|old| old.had_beside(element))
        });
        ranked
            .into_iter()
            .map(|ranked| (items[ranked.index], ranked))
            .collect()
    }

    /// The element of a later link, if it is on this page: as written, or surely under another name.
    pub async fn holds(&self, link: &Link) -> Option<&Surveyed> {
        match self
            .trial
            .execution
            .find(link.step().action.target()?)
            .await
            .as_deref()
        {
            Ok([only]) => self.page.iter().find(|item| item.handle == *only),
            _ => self.surely(link),
        }
    }

    fn surely(&self, link: &Link) -> Option<&Surveyed> {
        let (old, (item, ranked)) = (
            self.wanted(link)?,
            *self.ranked(link, self.visible()).first()?,
        );
        (ranked.is_sure() && has_a_mark_of(&old, &item.element)).then_some(item)
    }

    /// The templates in a target, by their values.
    pub fn required(&self, target: Option<&Target>) -> IndexMap<String, Expr> {
        self.values_in(target.into_iter().flat_map(Target::templates))
    }

    pub fn values_in<'b>(
        &self,
        templates: impl Iterator<Item = &'b Template>,
    ) -> IndexMap<String, Expr> {
        let value = |part: &Part| match part {
            Part::Value(expr) => Some((
                self.text(&Template::from_iter([part.clone()]))?,
                expr.clone(),
            )),
            Part::Text(_) => None,
        };
        templates
            .flat_map(Template::parts)
            .filter_map(value)
            .collect()
    }

    pub fn text(&self, template: &Template) -> Option<String> {
        self.trial.execution.scope.text(template).ok()
    }

    /// Names elements in place of `old`, or with none as new ones.
    pub fn namer<'b>(&'b self, purpose: Use, old: Option<&'b Target>) -> LocatorGenerator<'b> {
        let known_as = self
            .old()
            .and_then(|old| old.element.as_ref())
            .map_or("", |element| element.name.trim_end_matches(':'));
        LocatorGenerator {
            finder: &self.trial.execution,
            purpose,
            old,
            required: self.required(old),
            known_as,
        }
    }

    /// Whether the guard would let a step be taken on an element, in place of or in service of an old step.
    pub fn allows(&self, step: &Step, element: &Element, serves: Option<usize>) -> bool {
        let (skill, scope) = (self.trial.patient.skill, &self.trial.execution.scope);
        let charge = GuardContext {
            old_step: serves.map(|origin| &skill.steps[origin].step),
            old: self.trial.memory.of_step(serves),
            changed: true,
        };
        may_touch(
            step,
            element,
            charge,
            step.action
                .value()
                .is_some_and(|value| scope.holds_secret(value)),
        )
        .map_err(|why| self.note(why))
        .is_ok()
    }

    /// A new step on an element, if it is safe and the element can be named.
    pub async fn gesture(
        &self,
        gesture: Gesture,
        item: &Surveyed,
        serves: Option<usize>,
    ) -> Option<Step> {
        let step = Step::from(Action::Point(
            gesture,
            self.namer(Use::Act, None)
                .targets(&item.handle, &item.element)
                .await
                .pop()?,
        ));
        self.allows(&step, &item.element, serves).then_some(step)
    }

    /// Puts a step before the one that stuck, unless an earlier edit has put it there.
    pub fn insertion(&self, step: Step, serves: Option<usize>) -> Option<Change> {
        let mut added = self.links[..self.at]
            .iter()
            .rev()
            .take_while(|link| link.origin.is_none());
        let before = if self.at == self.links.len() {
            None
        } else {
            Some(self.stuck()?.0)
        };
        added
            .all(|link| link.step().action != step.action)
            .then_some(Change::Insert {
                before,
                step,
                serves,
            })
    }
}

async fn survey(trial: &Trial<'_>, hints: &[String]) -> Vec<Surveyed> {
    let Some(page) = trial.execution.page() else {
        return Vec::new();
    };
    page.set_deadline(std::time::Duration::from_secs(60));
    page.survey(hints)
        .await
        .inspect_err(|error| tracing::debug!("the page could not be surveyed: {error}"))
        .unwrap_or_default()
}
