//! A field of a JSON response has moved, or has another name.

use std::mem::discriminant;

use serde_json::Value;

use super::costs;
use super::new_step::ProposedEdit;
use super::situation::Situation;
use crate::locator::generator::parameterize_text;
use crate::repair::candidate::{Edit, Operation};
use crate::repair::judge::{OldReply, Witness, field_name};
use crate::runner::Fault;
use crate::runner::json_pointer::{descendants, value_at, with_items_by_value};
use crate::skills::Action;
use crate::template::{Template, escape};

const MAX_EDITS: usize = 3;

/// An output whose pointer finds nothing.
struct MissingField<'a> {
    output: &'a String,
    old_pointer: &'a Template,
    new_pointers: Vec<Template>,
}

/// Gives a request new pointers for the fields that it no longer finds.
pub fn find_fields(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let (origin, step) = situation.failed_old_step()?;
    let (Action::Request(request), Fault::Unreadable(_)) = (&step.action, situation.fault()?)
    else {
        return None;
    };
    let response = situation.failure.last_response.as_ref()?;

    let mut missing = Vec::new();
    for (output, old_pointer) in &request.read {
        if let Some(pointer) = situation.text(old_pointer)
            && value_at(response, &pointer).is_none()
        {
            missing.push(MissingField {
                output,
                old_pointer,
                new_pointers: find_new_pointers(situation, response, old_pointer),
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

        let cost = costs::MOVED_FIELD + costs::PER_BETTER_CHOICE * choice as f64;
        let explanation = format!("In the reply, {}.", moves.join(", and "));
        let new = step.with_action(Action::Request(new_request));
        edits.push(Edit::new(
            cost,
            explanation,
            [Operation::Replace(origin, new.into())],
        ));
    }
    Some(edits)
}

/// Returns the pointers at which a field may be. There are several only if further cases can tell
/// them apart.
fn find_new_pointers(
    situation: &Situation,
    response: &Value,
    template: &Template,
) -> Vec<Template> {
    let old_response = situation
        .recorded()
        .and_then(|old| old.observation.response.as_ref());
    let old_pointer = situation.text(template).unwrap_or_default();
    let old_value = old_response.and_then(|response| value_at(response, &old_pointer));
    let keys = keys_in(&old_pointer);
    let is_key = |text: &str| keys.contains(&escape::json_pointer("", text).as_str());

    let mut found: Vec<(Witness, String)> = Vec::new();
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
        if keys.iter().all(|key| keys_in(&pointer).contains(key))
            && let Some(witness) =
                witness_of(situation, old_response, &old_pointer, response, &pointer)
        {
            found.push((witness, pointer));
        }
    }

    let strongest = found.iter().map(|(witness, _)| witness.clone()).min();
    found.retain(|(witness, _)| Some(witness) == strongest.as_ref());

    let cases_can_decide = old_value.is_some() && !situation.skill.contract().cases.is_empty();
    if found.len() > 1 && !cases_can_decide {
        let reason = format!("{} fields of the reply could be {template}", found.len());
        situation.rule_out("several_holders", reason);
        return Vec::new();
    }

    let values = situation.values_in([template]);
    found
        .iter()
        .map(|(_, pointer)| parameterize_text(pointer, &values))
        .collect()
}

/// Returns what shows that `pointer` reads the old field. With no baseline, only its name can.
fn witness_of(
    situation: &Situation,
    old_response: Option<&Value>,
    old_pointer: &str,
    response: &Value,
    pointer: &str,
) -> Option<Witness> {
    let Some(reply) = old_response else {
        return (field_name(old_pointer) == field_name(pointer)).then_some(Witness::NotRecorded);
    };
    let old = OldReply {
        reply,
        case_match: situation.baseline.case_match,
    };

    let witness = old
        .check_is_no_error(response)
        .and_then(|()| old.compare_fields(old_pointer, response, pointer));
    witness
        .inspect_err(|objection| situation.rule_out(objection.into(), objection))
        .ok()
}

/// Returns the values by which a pointer picks items, such as `Kettle` in `/items/name=Kettle`.
fn keys_in(pointer: &str) -> Vec<&str> {
    let segments = pointer.split('/');
    segments
        .filter_map(|segment| Some(segment.split_once('=')?.1))
        .collect()
}
