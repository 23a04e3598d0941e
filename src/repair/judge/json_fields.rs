//! Decides whether a JSON reply, or one of its fields, is the one that the baseline read.

use std::collections::BTreeSet;

use serde_json::Value;

use super::objection::Objection;
use super::values::is_distinctive;
use super::witness::Witness;
use crate::diagnostic::text_of;
use crate::locator::control_words::gains_phrase_from;
use crate::locator::similarity::{is_same_text, split_words};
use crate::repair::baseline::CaseMatch;
use crate::runner::json_pointer::{descendants, value_at};

/// The fields that say which record an object is.
const IDENTIFYING_FIELDS: [&str; 5] = ["id", "name", "sku", "slug", "title"];

/// The fields that say in what unit the numbers beside them are.
const UNIT_FIELDS: [&str; 4] = ["currency", "unit", "units", "base"];

/// The share of its field names that a reply from a new address must keep.
const KEPT_FIELDS_SHARE: f64 = 0.5;

/// A number that has changed by this factor is taken to be in another unit.
const MIN_FACTOR_OF_OTHER_UNIT: f64 = 50.0;

/// The reply that a `request` step got in the baseline.
#[derive(Clone, Copy)]
pub struct OldReply<'a> {
    pub reply: &'a Value,
    pub case_match: CaseMatch,
}

impl OldReply<'_> {
    /// Fails if a reply reports an error, whatever its status, and the old one did not.
    pub fn check_is_no_error(&self, reply: &Value) -> Result<(), Objection> {
        if reports_error(reply) && !reports_error(self.reply) {
            return Err(Objection::ErrorReply);
        }
        Ok(())
    }

    /// Decides whether a reply from another address is about the same thing.
    pub fn compare_replies(&self, reply: &Value) -> Result<Witness, Objection> {
        let names_in = |reply: &Value| -> BTreeSet<Vec<String>> {
            descendants(reply)
                .iter()
                .map(|(pointer, _)| field_name(pointer))
                .collect()
        };
        let old_names = names_in(self.reply);
        let kept_names = old_names.intersection(&names_in(reply)).count();
        let keeps_fields = kept_names as f64 >= KEPT_FIELDS_SHARE * old_names.len() as f64;

        let old_fields = descendants(self.reply);
        let new_fields = descendants(reply);
        let keeps_a_value = old_fields.iter().any(|(_, old)| {
            !old.is_object()
                && is_distinctive(&text_of(old))
                && new_fields.iter().any(|(_, new)| new == old)
        });

        let is_kept =
            |old: &Value| old.is_object() || new_fields.iter().any(|(_, new)| *new == old);
        let keeps_all_values = old_fields.iter().all(|(_, old)| is_kept(old));

        if (keeps_fields || keeps_a_value || keeps_all_values)
            && !self.is_other_record(self.reply, reply)
        {
            return Ok(Witness::SameReplyField);
        }
        Err(Objection::OtherReply)
    }

    /// Decides whether `new_pointer` reads in `reply` what `old_pointer` read in the old one.
    pub fn compare_fields(
        &self,
        old_pointer: &str,
        reply: &Value,
        new_pointer: &str,
    ) -> Result<Witness, Objection> {
        let old_name = field_name(old_pointer);
        let new_name = field_name(new_pointer);
        let has_same_name = old_name == new_name;
        let pointer = new_pointer.to_owned();

        let old_fields = descendants(self.reply);
        let was_another_field = old_fields.iter().any(|(other, _)| {
            let had_new_name = !has_same_name && field_name(other) == new_name;
            other != old_pointer && (other == new_pointer || had_new_name)
        });
        if was_another_field {
            return Err(Objection::FieldExisted { pointer });
        }
        if let Some(old_parent) = value_at(self.reply, parent_of(old_pointer))
            && let Some(new_parent) = value_at(reply, parent_of(new_pointer))
            && self.is_other_record(old_parent, new_parent)
        {
            return Err(Objection::OtherReply);
        }

        if gains_phrase_from(old_pointer, new_pointer, "qualifier") {
            return Err(Objection::Qualified { label: pointer });
        }

        let value = value_at(reply, new_pointer);
        if self.case_match == CaseMatch::Exact
            && is_rescaled(value_at(self.reply, old_pointer), value)
        {
            return Err(Objection::OtherUnit);
        }

        let has_same_value =
            self.case_match == CaseMatch::Exact && value_at(self.reply, old_pointer) == value;
        let unit_beside = |reply, pointer| {
            let parent = value_at(reply, parent_of(pointer))?;
            UNIT_FIELDS.iter().find_map(|name| parent.get(name))
        };
        if let (Some(old_unit), Some(new_unit)) = (
            unit_beside(self.reply, old_pointer),
            unit_beside(reply, new_pointer),
        ) && self.case_match == CaseMatch::Exact
            && !is_same_text(&text_of(old_unit), &text_of(new_unit))
        {
            return Err(Objection::OtherUnit);
        }
        let namesakes = old_fields
            .iter()
            .filter(|(other, _)| field_name(other) == old_name);
        if has_same_name && has_same_value {
            return Ok(Witness::SameLabel);
        }
        if has_same_name && (namesakes.count() == 1 || new_pointer.contains('=')) {
            return Ok(Witness::SameReplyField);
        }

        // A common value shows the field only if no other field is new.
        let is_new_field = |(other, field): &&(String, &Value)| {
            let name = field_name(other);
            !field.is_object() && old_fields.iter().all(|(old, _)| field_name(old) != name)
        };
        let is_telling = value.is_some_and(|value| is_distinctive(&text_of(value)))
            || descendants(reply).iter().filter(is_new_field).count() == 1;
        if has_same_value && is_telling {
            return Ok(Witness::SameValue);
        }
        Err(Objection::OtherReplyField { pointer })
    }

    /// Returns whether two objects name different records, for the same inputs.
    fn is_other_record(&self, old: &Value, new: &Value) -> bool {
        let shared = IDENTIFYING_FIELDS
            .iter()
            .filter_map(|name| Some((old.get(name)?, new.get(name)?)));
        let agreements: Vec<bool> = shared.map(|(old, new)| old == new).collect();
        self.case_match == CaseMatch::Exact && !agreements.is_empty() && !agreements.contains(&true)
    }
}

/// Returns whether a number has become far larger or smaller, as a price does in cents.
fn is_rescaled(old: Option<&Value>, new: Option<&Value>) -> bool {
    let (Some(old), Some(new)) = (old.and_then(Value::as_f64), new.and_then(Value::as_f64)) else {
        return false;
    };
    old != 0.0 && new != 0.0 && (new / old).max(old / new) >= MIN_FACTOR_OF_OTHER_UNIT
}

fn reports_error(reply: &Value) -> bool {
    let is_set = |name: &str| match reply.get(name) {
        None | Some(Value::Null | Value::Bool(false)) => false,
        Some(Value::Array(items)) => !items.is_empty(),
        Some(Value::String(text)) => !text.is_empty(),
        Some(other) => other != 0,
    };
    let is_false = |name: &str| reply.get(name) == Some(&Value::Bool(false));
    let status = reply.get("status").and_then(Value::as_str);

    is_set("error")
        || is_set("errors")
        || is_false("ok")
        || is_false("success")
        || status == Some("error")
}

fn parent_of(pointer: &str) -> &str {
    pointer.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// Returns the words of a pointer's last segment that is not an index.
pub fn field_name(pointer: &str) -> Vec<String> {
    let mut segments = pointer.rsplit('/');
    let name = segments.find(|segment| segment.parse::<usize>().is_err());
    split_words(name.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_moved_field_needs_its_name_or_a_telling_value() {
        let old = json!({"name": "Rope", "count": 30, "spare": 30, "late": 0});
        let old_reply = OldReply {
            reply: &old,
            case_match: CaseMatch::Exact,
        };

        for (old_pointer, reply, pointer, is_same) in [
            ("/count", json!({"data": {"count": 4}}), "/data/count", true),
            ("/count", json!({"units": 30}), "/units", true),
            ("/count", json!({"units": 4}), "/units", false),
            (
                "/count",
                json!({"data": {"spare": 30}}),
                "/data/spare",
                false,
            ),
            (
                "/count",
                json!({"also": {"name": "Cord", "count": 4}}),
                "/also/count",
                false,
            ),
            (
                "/late",
                json!({"count": 30, "overdue": 0}),
                "/overdue",
                true,
            ),
            ("/late", json!({"lost": 0, "overdue": 3}), "/lost", false),
        ] {
            let witness = old_reply.compare_fields(old_pointer, &reply, pointer);
            assert_eq!(witness.is_ok(), is_same, "{reply}: {witness:?}");
        }
    }

    #[test]
    fn an_error_is_seen_whatever_the_status() {
        for (reply, is_error) in [
            (json!({"error": "gone"}), true),
            (json!({"errors": [{"message": "no"}]}), true),
            (json!({"success": false}), true),
            (json!({"error": null, "errors": [], "ok": true}), false),
        ] {
            assert_eq!(reports_error(&reply), is_error, "{reply}");
        }
    }
}
