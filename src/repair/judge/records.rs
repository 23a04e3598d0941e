//! Decides whether a changed read of records, or of a list with pages, gives what the old one did.

use itertools::Itertools;
use serde_json::Value;

use super::objection::Objection;
use super::reads::OldRead;
use super::witness::Witness;
use crate::skills::ReadAction;

/// One record that agrees may be chance.
const MIN_KNOWN_RECORDS: usize = 2;

impl OldRead<'_> {
    /// Returns what shows that `now`, which gives `value`, reads the same records as `before`.
    pub(super) fn find_witness_of_records(
        &self,
        before: &ReadAction,
        now: &ReadAction,
        value: &Value,
    ) -> Result<Witness, Objection> {
        if self.gave(value) {
            return Ok(Witness::SameRecords);
        }

        // The list has other members today. Those that are known by their other fields must agree.
        let is_same_list = before.target == now.target && before.list.next == now.list.next;
        let fields = before.list.fields.iter();
        let kept: Vec<&String> = fields
            .filter(|(name, target)| now.list.fields.get(*name) == Some(target))
            .map(|(name, _)| name)
            .collect();
        if is_same_list && agrees_where_known(records_of(self.value), records_of(value), &kept) {
            return Ok(Witness::SameRecords);
        }
        Err(Objection::NoWitness)
    }
}

pub fn records_of(value: &Value) -> &[Value] {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Returns whether the records that are the same in their `kept` fields are the same in all.
pub fn agrees_where_known(old: &[Value], new: &[Value], kept: &[&String]) -> bool {
    let mut known_count = 0;
    for record in new {
        let is_counterpart = |other: &&Value| kept.iter().all(|name| other[name] == record[name]);
        if let Ok(counterpart) = old.iter().filter(is_counterpart).exactly_one() {
            if counterpart != record {
                return false;
            }
            known_count += 1;
        }
    }
    !kept.is_empty() && known_count >= MIN_KNOWN_RECORDS
}
