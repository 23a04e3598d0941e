//! A choice is made with another kind of control.

use super::snapshot::FailureSnapshot;
use super::strategy::Strategy;
use crate::browser::{Element, SurveyedElement};
use crate::locator::generator::{LocatorGenerator, TargetPurpose};
use crate::locator::similarity::{is_same_text, word_overlap};
use crate::locator::syntax::TextMatcher;
use crate::repair::candidate::{Edit, Operation};
use crate::skills::{Action, Gesture, Step};
use crate::template::Template;

const COST_LIST_TO_CHOICES: f64 = 1.0;
const COST_CHOICE_TO_LIST: f64 = 1.2;

/// The part of its words that a label must share with a field's name.
const MIN_LABEL_OVERLAP: f64 = 0.5;

/// Handles a `<select>` that became radio buttons, a menu or a row of buttons.
pub struct ListToChoices;

#[async_trait::async_trait]
impl Strategy for ListToChoices {
    async fn propose(&self, failure: &FailureSnapshot<'_>) -> Option<Vec<Edit>> {
        let (origin, failed) = failure.failed_unedited_step()?;
        let step = failed.step();
        let (Action::Select(target, value) | Action::Fill(target, value)) = &step.action else {
            return None;
        };
        let list = failure.expected_element(failed)?;
        let option = failure.text(value)?;
        if !matches!(step.action, Action::Select(..)) && list.tag != "select" {
            return None;
        }

        // An earlier edit may have opened the menu that holds the choices.
        let just_opened = failure
            .last_action()
            .filter(|last| last.step.origin.is_none())
            .and_then(|last| last.observed.element.as_ref());
        let is_in_opened_list = just_opened.is_some_and(|opener| belongs_to(&list, opener));

        let mut edits = Vec::new();
        for item in &failure.page {
            if !item.element.is_control || !is_same_text(item.element.name_or_text(), &option) {
                continue;
            }
            let opener = failure.opener_of(item);
            let is_choice_of_list = is_in_opened_list
                || belongs_to(&list, &item.element)
                || opener.is_some_and(|opener| belongs_to(&list, &opener.element));
            if !is_choice_of_list {
                continue;
            }

            if let Some(opener) = opener {
                edits.extend(open_choices(failure, opener).await);
            } else if let Some(new) = pick_choice(failure, step, value, item).await
                && failure.guard_allows(&new, &item.element, Some(origin))
            {
                let role = &item.element.role;
                let explanation =
                    format!("{target} is no longer a list. Each choice is now a {role}.");
                let replacement = Operation::Replace(origin, new);
                edits.push(Edit::new(COST_LIST_TO_CHOICES, explanation, [replacement]));
            }
        }
        Some(edits)
    }
}

async fn open_choices(failure: &FailureSnapshot<'_>, opener: &SurveyedElement) -> Option<Edit> {
    let step = failure.new_step(Gesture::Click, opener, None).await?;
    let insertion = failure.insertion(step, None)?;
    let explanation = format!("The choices are now behind {}.", opener.element.brief());
    Some(Edit::new(COST_LIST_TO_CHOICES, explanation, [insertion]))
}

/// Returns `old` as a step that presses the choice, and names it by the template `value`.
async fn pick_choice(
    failure: &FailureSnapshot<'_>,
    old: &Step,
    value: &Template,
    choice: &SurveyedElement,
) -> Option<Step> {
    let generator = LocatorGenerator {
        required: failure.values_in([value]),
        ..failure.generator(TargetPurpose::Act, None)
    };
    let target = generator
        .targets(&choice.handle, &choice.element)
        .await
        .pop()?;
    let gesture = if choice.element.role == "radio" {
        Gesture::Check
    } else {
        Gesture::Click
    };
    Some(old.with_action(Action::Point(gesture, target)))
}

/// Handles radio buttons that became a `<select>`.
pub struct ChoiceToList;

#[async_trait::async_trait]
impl Strategy for ChoiceToList {
    async fn propose(&self, failure: &FailureSnapshot<'_>) -> Option<Vec<Edit>> {
        let (origin, failed) = failure.failed_unedited_step()?;
        let Action::Point(Gesture::Check | Gesture::Click, target) = &failed.step().action else {
            return None;
        };
        let Some(TextMatcher::Quoted(value)) = &target.last().name else {
            return None;
        };
        let old = failure.old_observation()?.element.as_ref()?;
        if !failure.is_missing() || old.role != "radio" {
            return None;
        }

        // The heading of a group of radio buttons is likely to be the label of the new list.
        let group = Element {
            name: old.section.clone(),
            ..old.clone()
        };
        let list = failure.visible().find(|item| {
            matches!(item.element.role.as_str(), "combobox" | "listbox")
                && belongs_to(&group, &item.element)
        })?;
        let list_target = failure.target_for(list).await?;

        let explanation = format!("{target} is now an option of {list_target}.");
        let select = failed
            .step()
            .with_action(Action::Select(list_target, value.clone()));
        let replacement = Operation::Replace(origin, select);
        Some(vec![Edit::new(
            COST_CHOICE_TO_LIST,
            explanation,
            [replacement],
        )])
    }
}

/// Returns whether an element is part of a field, by the field's name in its form or by its label.
fn belongs_to(field: &Element, element: &Element) -> bool {
    let field_name = field.attribute("name");
    if !field_name.is_empty() && field_name == element.attribute("name") {
        return true;
    }
    [&element.name, &element.section, &element.caption]
        .into_iter()
        .any(|label| word_overlap(&field.name, label) >= MIN_LABEL_OVERLAP)
}
