//! Several fields were merged into one, or one was split into several.

use itertools::Itertools;

use super::snapshot::FailureSnapshot;
use super::strategy::Strategy;
use crate::browser::{Element, SurveyedElement};
use crate::locator::similarity::{is_same_text, split_words};
use crate::locator::syntax::Target;
use crate::repair::baseline::MIN_DISTINCTIVE_LENGTH;
use crate::repair::candidate::{CandidateStep, Edit, Operation};
use crate::skills::Action;
use crate::template::{Template, TemplatePart};

const COST_MERGE: f64 = 1.0;
const COST_SPLIT: f64 = 0.9;

/// Fills one new field with the values of several that are gone.
pub struct MergeFields;

/// A `fill` step whose field is gone.
struct MissingField<'a> {
    step: &'a CandidateStep,
    value: &'a Template,
    element: Element,
}

#[async_trait::async_trait]
impl Strategy for MergeFields {
    async fn propose(&self, failure: &FailureSnapshot<'_>) -> Option<Vec<Edit>> {
        let (origin, failed) = failure.failed_unedited_step()?;
        if !failure.is_missing() {
            return None;
        }
        let missing = missing_fields(failure).await;
        if missing.len() < 2 {
            return None;
        }

        let is_named_like_all = |item: &&SurveyedElement| {
            missing
                .iter()
                .all(|old| share_a_word(&old.element, &item.element))
        };
        let merged = new_fields(failure)
            .filter(is_named_like_all)
            .exactly_one()
            .ok()?;
        let target = failure.target_for(merged).await?;

        let names = missing.iter().map(|old| old.element.brief()).join(" and ");
        let explanation = format!("{names} are now one field, {target}.");
        let fill = failed
            .step()
            .with_action(Action::Fill(target, joined_value(&missing)));

        let mut operations = vec![Operation::Replace(origin, fill)];
        for later in &missing[1..] {
            operations.extend(later.step.origin.map(Operation::Remove));
        }
        Some(vec![Edit::new(COST_MERGE, explanation, operations)])
    }
}

/// Returns the `fill` steps from the failed one on, for as long as their fields are gone and are
/// named alike.
async fn missing_fields<'a>(failure: &FailureSnapshot<'a>) -> Vec<MissingField<'a>> {
    let mut missing: Vec<MissingField> = Vec::new();

    for step in &failure.steps[failure.position..] {
        let Some((target, value)) = plain_fill(failure, step) else {
            break;
        };
        let found = failure.execution.find(target).await;
        let Some(element) = failure.expected_element(step) else {
            break;
        };

        let is_gone = found.is_ok_and(|found| found.is_empty()) && !has_namesake(failure, &element);
        if !is_gone
            || !missing
                .iter()
                .all(|other| share_a_word(&element, &other.element))
        {
            break;
        }
        missing.push(MissingField {
            step,
            value,
            element,
        });
    }
    missing
}

/// Joins the values of the fields with spaces.
fn joined_value(fields: &[MissingField]) -> Template {
    let mut parts = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        if index > 0 {
            parts.push(TemplatePart::Text(" ".into()));
        }
        parts.extend(field.value.parts().iter().cloned());
    }
    Template::from_iter(parts)
}

/// Fills several new fields in place of one, if its value is already made of as many parts. Where
/// to cut a single input is for a person to say.
pub struct SplitField;

#[async_trait::async_trait]
impl Strategy for SplitField {
    async fn propose(&self, failure: &FailureSnapshot<'_>) -> Option<Vec<Edit>> {
        let (origin, failed) = failure.failed_unedited_step()?;
        if !failure.is_missing() {
            return None;
        }
        let (_, value) = plain_fill(failure, failed)?;
        let old = failure.expected_element(failed)?;

        let fields: Vec<&SurveyedElement> = new_fields(failure)
            .filter(|item| share_a_word(&old, &item.element))
            .collect();
        let parts: Vec<&TemplatePart> = value
            .parts()
            .iter()
            .filter(|part| !matches!(part, TemplatePart::Text(text) if text.trim().is_empty()))
            .collect();
        if fields.len() < 2 || fields.len() != parts.len() {
            return None;
        }

        let mut operations = Vec::new();
        for (index, field) in fields.iter().enumerate() {
            let target = failure.target_for(field).await?;
            let value = Template::from_iter([parts[index].clone()]);
            let step = failed.step().with_action(Action::Fill(target, value));

            let is_last = index + 1 == fields.len();
            if is_last {
                operations.push(Operation::Replace(origin, step));
            } else {
                operations.push(Operation::Insert {
                    before: Some(origin),
                    step,
                    serves: None,
                });
            }
        }

        let explanation = format!("{} is now {} fields.", old.brief(), fields.len());
        Some(vec![Edit::new(COST_SPLIT, explanation, operations)])
    }
}

/// Returns the target and the value of a `fill` step that is unedited and types no secret.
fn plain_fill<'a>(
    failure: &FailureSnapshot,
    step: &'a CandidateStep,
) -> Option<(&'a Target, &'a Template)> {
    let Action::Fill(target, value) = &step.step().action else {
        return None;
    };
    if step.changed || failure.execution.scope.holds_secret(value) {
        return None;
    }
    Some((target, value))
}

fn new_fields<'a>(failure: &'a FailureSnapshot) -> impl Iterator<Item = &'a SurveyedElement> {
    let visible = failure.visible();
    visible.filter(|item| item.element.editable && failure.is_new(&item.element))
}

/// Returns whether a field has the old one's words. A label that only lost its colon still counts.
fn has_namesake(failure: &FailureSnapshot, old: &Element) -> bool {
    let mut visible = failure.visible();
    visible.any(|item| item.element.editable && is_same_text(&item.element.name, &old.name))
}

fn share_a_word(first: &Element, second: &Element) -> bool {
    let words_of = |field: &Element| {
        split_words(&format!(
            "{} {}",
            field.name,
            field.attribute("autocomplete")
        ))
    };
    let second_words = words_of(second);
    words_of(first)
        .iter()
        .any(|word| word.len() >= MIN_DISTINCTIVE_LENGTH && second_words.contains(word))
}
