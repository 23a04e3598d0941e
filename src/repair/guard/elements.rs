//! Decides whether a step may be taken on an element.

use super::context::GuardContext;
use crate::browser::Element;
use crate::locator::control_words::dangers_of_element;
use crate::locator::similarity::{is_same_text, without_query};
use crate::skills::Step;
use crate::template::Scope;

/// How many signs must agree before a field counts as the one that had the secret.
const MIN_SIGNS_OF_SAME_FIELD: usize = 2;

/// Why the guard does not let a step be taken on an element.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{element} is not the field that had the secret")]
    OtherSecretField { element: String },

    #[error("{element} means \"{danger}\", which the old step did not")]
    NewDanger {
        element: String,
        danger: &'static str,
    },
}

/// Whether a step types a secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Typing {
    Secret,
    NoSecret,
}

impl Typing {
    pub fn of(step: &Step, scope: &Scope) -> Self {
        match step.action.value() {
            Some(value) if scope.holds_secret(value) => Self::Secret,
            _ => Self::NoSecret,
        }
    }
}

/// Refuses a step that would type a secret into another field, or press a control that is more
/// dangerous than the old step's.
pub fn check_element(
    step: &Step,
    element: &Element,
    context: GuardContext,
    typing: Typing,
) -> Result<(), Refusal> {
    if typing == Typing::Secret && !may_receive_secret(element, context) {
        let element = element.brief();
        return Err(Refusal::OtherSecretField { element });
    }

    let old = context.old_element();
    let is_same_link = old.is_some_and(|old| {
        let href = old.attribute("href");
        without_query(href).len() > 1 && href == element.attribute("href")
    });
    // With no baseline, all that is known about a step is that its author wrote it.
    let is_as_written = !context.changed && old.is_none();
    if !step.action.presses() || is_same_link || is_as_written {
        return Ok(());
    }

    let allowed = context.allowed_dangers();
    match dangers_of_element(element).difference(&allowed).next() {
        Some(&danger) => Err(Refusal::NewDanger {
            element: element.brief(),
            danger,
        }),
        None => Ok(()),
    }
}

fn may_receive_secret(element: &Element, context: GuardContext) -> bool {
    match context.old_element() {
        Some(old) => is_same_field(old, element),
        None => !context.changed || is_masked(element),
    }
}

fn is_same_field(old: &Element, new: &Element) -> bool {
    if is_masked(old) && !is_masked(new) {
        return false;
    }

    let has_same_label = is_same_text(&old.name, &new.name);
    let has_same_form_action = match (&old.form, &new.form) {
        (Some(old_form), Some(new_form)) => old_form.action == new_form.action,
        // Without two forms to compare, the label is enough.
        _ if has_same_label => return true,
        _ => false,
    };

    let has_same =
        |name: &str| !old.attribute(name).is_empty() && old.attribute(name) == new.attribute(name);
    let signs = [
        has_same("name"),
        has_same("id"),
        has_same("autocomplete"),
        has_same_label,
        has_same_form_action,
        is_masked(old),
    ];
    signs.into_iter().filter(|&holds| holds).count() >= MIN_SIGNS_OF_SAME_FIELD
}

fn is_masked(field: &Element) -> bool {
    field.attribute("type") == "password"
}

/// Returns whether the step does what the old step did, as far as a visitor could tell.
pub(super) fn looks_unchanged(
    step: &Step,
    element: Option<&Element>,
    context: GuardContext,
) -> bool {
    let Some(new) = element else {
        return !context.changed;
    };

    match context.old_element() {
        Some(old) if old.name_or_text().is_empty() => {
            !context.changed && new.name_or_text().is_empty()
        }
        Some(old) => {
            let is_same_kind_of_step = context.old_step.is_some_and(|old_step| {
                old_step.action.value().is_some() == step.action.value().is_some()
            });
            is_same_text(old.name_or_text(), new.name_or_text()) && is_same_kind_of_step
        }
        None if context.changed => context
            .old_target_name()
            .is_some_and(|name| is_same_text(&name, new.name_or_text())),
        None => true,
    }
}
