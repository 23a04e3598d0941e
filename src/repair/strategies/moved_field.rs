//! A field of a JSON response has moved, or has another name.

use std::mem::discriminant;

use serde_json::Value;

use super::snapshot::FailureSnapshot;
use super::strategy::Strategy;
use crate::locator::generator::parameterize_text;
use crate::repair::candidate::{Edit, Operation};
use crate::repair::judge::{Sameness, compare_fields};
use crate::runner::Fault;
use crate::runner::json_pointer::{descendants, value_at, with_items_by_value};
use crate::skills::Action;
use crate::template::{Template, escape};

const MAX_EDITS: usize = 3;

const COST: f64 = 1.0;
const COST_PER_LATER_CHOICE: f64 = 0.3;

/// Gives a request new pointers for the fields that it no longer finds.
pub struct MovedField;

/// An output whose pointer finds nothing.
struct MissingField<'a> {
    output: &'a String,
    old_pointer: &'a Template,
    new_pointers: Vec<Template>,
}

#[async_trait::async_trait]
impl Strategy for MovedField {
    async fn propose(&self, failure: &FailureSnapshot<'_>) -> Option<Vec<Edit>> {
        let (origin, failed) = failure.failed_old_step()?;
        let Action::Request(request) = &failed.step().action else {
            return None;
        };
        if !matches!(failure.fault(), Some(Fault::Unreadable(_))) {
            return None;
        }
        let response = failure.execution.last_response()?;

        let mut missing = Vec::new();
        for (output, old_pointer) in &request.read {
            if let Some(pointer) = failure.text(old_pointer)
                && value_at(response, &pointer).is_none()
            {
                missing.push(MissingField {
                    output,
                    old_pointer,
                    new_pointers: find_new_pointers(failure, response, old_pointer),
                });
            }
        }
        if missing.iter().any(|field| field.new_pointers.is_empty()) {
            return None;
        }

        // Every missing field moves at once. Later edits vary the pointer of those with a choice.
        let choices = missing.iter().map(|field| field.new_pointers.len()).max()?;
        let mut edits = Vec::new();
        for choice in 0..choices.min(MAX_EDITS) {
            let mut new_request = request.clone();
            let mut moves = Vec::new();
            for field in &missing {
                let pointer = &field.new_pointers[choice.min(field.new_pointers.len() - 1)];
                new_request.read[field.output] = pointer.clone();
                moves.push(format!("{} is now {pointer}", field.old_pointer));
            }

            let cost = COST + COST_PER_LATER_CHOICE * choice as f64;
            let explanation = format!("In the reply, {}.", moves.join(", and "));
            let step = failed.step().with_action(Action::Request(new_request));
            edits.push(Edit::new(
                cost,
                explanation,
                [Operation::Replace(origin, step)],
            ));
        }
        Some(edits)
    }
}

/// Returns the pointers at which a field may be. There are several only if further cases can tell
/// them apart.
fn find_new_pointers(
    failure: &FailureSnapshot,
    response: &Value,
    template: &Template,
) -> Vec<Template> {
    let old_response = failure
        .old_observation()
        .and_then(|old| old.response.as_ref());
    let old_pointer = failure.text(template).unwrap_or_default();
    let old_value = old_response.and_then(|response| value_at(response, &old_pointer));
    let keys = keys_in(&old_pointer);
    let is_key = |text: &str| keys.contains(&escape::json_pointer("", text).as_str());

    let mut found: Vec<(Sameness, String)> = Vec::new();
    for (pointer, value) in descendants(response) {
        let has_same_type = match old_value {
            Some(old_value) => discriminant(old_value) == discriminant(value),
            None => !value.is_object(),
        };
        if !has_same_type {
            continue;
        }

        // An item that was picked by its name must be so again, or a neighbour could take its
        // place.
        let pointer = with_items_by_value(response, &pointer, is_key);
        if !keys.iter().all(|key| keys_in(&pointer).contains(key)) {
            continue;
        }

        let case_match = failure.baseline.case_match;
        match compare_fields(old_response, case_match, &old_pointer, &pointer, value) {
            Ok(sameness) => found.push((sameness, pointer)),
            Err(mismatch) => failure.rule_out(mismatch),
        }
    }

    let strongest = found.iter().map(|(sameness, _)| *sameness).min();
    found.retain(|(sameness, _)| Some(*sameness) == strongest);

    let cases_can_decide = old_value.is_some()
        && strongest != Some(Sameness::Unlabelled)
        && !failure.skill.contract().cases.is_empty();
    if found.len() > 1 && !cases_can_decide {
        failure.rule_out(format!(
            "{} fields of the reply could be {template}",
            found.len()
        ));
        return Vec::new();
    }

    let values = failure.values_in([template]);
    found
        .iter()
        .map(|(_, pointer)| parameterize_text(pointer, &values))
        .collect()
}

/// Returns the values by which a pointer picks items, such as `Kettle` in `/items/name=Kettle`.
fn keys_in(pointer: &str) -> Vec<&str> {
    pointer
        .split('/')
        .filter_map(|segment| segment.split_once('='))
        .map(|(_, value)| value)
        .collect()
}
