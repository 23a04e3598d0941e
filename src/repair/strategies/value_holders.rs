//! Finds the elements of a page that may hold the value of a failed read.

use itertools::Itertools;
use serde_json::Value;

use super::snapshot::FailureSnapshot;
use crate::browser::{Element, ElementHandle, SurveyedElement};
use crate::diagnostic::quoted;
use crate::locator::similarity::{is_same_text, mentions};
use crate::repair::candidate::CandidateStep;
use crate::repair::judge::{OldRead, Sameness, extract_number};
use crate::repair::matcher::rank;
use crate::runner::StepObservation;
use crate::skills::ReadAction;
use crate::template::Pattern;

/// A text with more characters than this around its digits is not a number.
const MAX_SIGNS_AROUND_NUMBER: usize = 4;

/// An element that may hold the value.
#[derive(Clone)]
pub struct Holder<'a> {
    pub item: &'a SurveyedElement,

    /// The pattern that a read of the element would need.
    pub pattern: Option<Pattern>,

    pub sameness: Sameness,
}

/// Returns the elements that may hold the value of `read`, the likeliest first.
pub async fn find_holders<'a>(
    failure: &'a FailureSnapshot<'_>,
    failed: &CandidateStep,
    read: &ReadAction,
) -> Option<Vec<Holder<'a>>> {
    let Some(observation) = failure.old_observation() else {
        return Some(vec![find_by_label(failure, failed, read)?]);
    };
    let holders = find_by_baseline(failure, read, observation).await?;
    keep_best(failure, read, observation.element.as_ref()?, holders)
}

/// Returns every element whose label or value shows that it holds what the baseline read.
async fn find_by_baseline<'a>(
    failure: &'a FailureSnapshot<'_>,
    read: &ReadAction,
    observation: &StepObservation,
) -> Option<Vec<Holder<'a>>> {
    let old_element = observation.element.as_ref()?;
    let old_value = observation.value.as_ref()?;
    let old_read = OldRead {
        observation,
        case_match: failure.baseline.case_match,
        inputs: &failure.execution.scope.inputs,
    };

    let handles: Vec<ElementHandle> = failure.visible().map(|item| item.handle.clone()).collect();
    let texts = ElementHandle::read_all(&handles, read.attribute.as_deref())
        .await
        .ok()?;

    let mut holders = Vec::new();
    for (item, text) in failure.visible().zip(texts) {
        let element = &item.element;
        let extracted = text.and_then(|text| value_in(failure, read, old_value, &text));
        let Some((pattern, value)) = extracted else {
            continue;
        };

        let compared = value_to_compare(read, old_value, &value);
        let has_same_kind = is_same_kind(old_value, &value);
        let is_old_label = |text: &String| is_same_text(text, &old_element.caption);
        let shows_label = is_old_label(&element.text)
            || (pattern.is_none() && element.pieces.iter().any(is_old_label));

        match old_read.compare(element, &compared) {
            Ok(Sameness::Unlabelled) => {}
            Ok(sameness) if !shows_label && (compared == *old_value || has_same_kind) => {
                holders.push(Holder {
                    item,
                    pattern,
                    sameness,
                });
            }
            Err(mismatch) if has_same_kind && element.tag == old_element.tag => {
                failure.rule_out(format!("{} was not taken: {mismatch}", quoted(&value)));
            }
            _ => {}
        }
    }
    Some(holders)
}

/// Keeps the holders with the strongest evidence and ranks them. Returns `None` if there are none,
/// or if nothing could decide between them.
fn keep_best<'a>(
    failure: &FailureSnapshot,
    read: &ReadAction,
    old_element: &Element,
    mut holders: Vec<Holder<'a>>,
) -> Option<Vec<Holder<'a>>> {
    let strongest = holders.iter().map(|holder| holder.sameness).min()?;
    holders.retain(|holder| holder.sameness == strongest);

    // The closest fit to a single value is the element that holds nothing else.
    if !read.all {
        let length = |holder: &Holder| holder.item.element.text.len();
        let shortest = holders.iter().map(length).min()?;
        holders.retain(|holder| {
            let needs_no_pattern = holder.pattern.is_none() && read.pattern.is_none();
            length(holder) == shortest || needs_no_pattern
        });
    }

    let elements: Vec<&Element> = holders.iter().map(|holder| &holder.item.element).collect();
    let ranking = rank(old_element, &elements, |_| false);

    // One value under several new labels may be chance. Only further cases, or the element's
    // markup, can tell them apart.
    let has_one_label = elements.iter().map(|element| &element.caption).all_equal();
    let has_further_cases = !failure.skill.contract().cases.is_empty();
    if !has_one_label && !read.all && !has_further_cases && !ranking.first()?.is_sure() {
        failure.rule_out(format!(
            "the old value of `{}` stands under several labels, and one case cannot tell which is \
             meant",
            read.output
        ));
        return None;
    }

    Some(
        ranking
            .iter()
            .map(|ranked| holders[ranked.index].clone())
            .collect(),
    )
}

/// Returns the pattern that a read of `text` would use, and the value that it would give. The
/// pattern is new if the value has gained words around it.
fn value_in(
    failure: &FailureSnapshot,
    read: &ReadAction,
    old_value: &Value,
    text: &str,
) -> Option<(Option<Pattern>, String)> {
    if let Some(pattern) = &read.pattern {
        let value = pattern.extract(&failure.execution.scope, text).ok()??;
        return Some((Some(pattern.clone()), value));
    }
    if let Some(old_text) = old_value.as_str()
        && let Some((pattern, value)) = extract_number(old_text, text)
    {
        return Some((Some(pattern), value));
    }
    if text.is_empty() {
        return None;
    }
    Some((None, text.to_owned()))
}

/// Returns what to compare with the old value. A member of the old list stands for that list here.
/// The whole list is compared once there is a target for it.
fn value_to_compare(read: &ReadAction, old_value: &Value, text: &str) -> Value {
    let value = Value::from(text);
    if old_value
        .as_array()
        .is_some_and(|list| list.contains(&value))
    {
        old_value.clone()
    } else if read.all {
        Value::Array(vec![value])
    } else {
        value
    }
}

/// Returns whether a number is still a number with the same signs around it, or words still words.
fn is_same_kind(old_value: &Value, text: &str) -> bool {
    let first_member = old_value.as_array().and_then(|list| list.first());
    let old_text = first_member
        .unwrap_or(old_value)
        .as_str()
        .unwrap_or_default();
    signs_around_number(old_text) == signs_around_number(text)
}

/// Returns what a text holds besides its number, such as `$`, or `None` if it is not a number.
fn signs_around_number(text: &str) -> Option<String> {
    let is_digit = |character: char| character.is_ascii_digit();
    let signs = text.replace(
        |character| is_digit(character) || ".,".contains(character),
        "",
    );
    let is_number = text.contains(is_digit) && signs.chars().count() <= MAX_SIGNS_AROUND_NUMBER;
    is_number.then_some(signs)
}

/// Finds the holder with no baseline. Its label must be the very word that the route uses for the
/// value, and no other value may have that label.
fn find_by_label<'a>(
    failure: &'a FailureSnapshot,
    failed: &CandidateStep,
    read: &ReadAction,
) -> Option<Holder<'a>> {
    if read.all {
        return None;
    }

    let expected = failure.expected_element(failed).unwrap_or_default();
    let mut labels: Vec<&str> = vec![&read.output, &expected.caption, expected.attribute("id")];
    labels.extend(expected.classes.iter().map(String::as_str));
    labels.retain(|label| !label.is_empty());

    let row_keys = failure.values_in_target(Some(&read.target));
    let is_in_place = |element: &Element| {
        if row_keys.is_empty() {
            return element.in_main_section;
        }
        let is_in_row = |key: &String| element.record.iter().any(|cell| mentions(cell, key));
        row_keys.keys().all(is_in_row)
    };
    let is_labelled = |element: &Element| {
        element.pieces.len() == 1
            && labels
                .iter()
                .any(|label| is_same_text(label, &element.caption))
    };

    let found: Vec<&SurveyedElement> = failure
        .visible()
        .filter(|item| is_in_place(&item.element) && is_labelled(&item.element))
        .collect();
    if !found.iter().map(|item| &item.element.text).all_equal() {
        return None;
    }
    Some(Holder {
        item: found.last()?,
        pattern: read.pattern.clone(),
        sameness: Sameness::Label,
    })
}
