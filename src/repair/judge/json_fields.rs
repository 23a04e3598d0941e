//! Decides whether a field of a JSON response is the one that the baseline read.

use serde_json::Value;

use super::reads::{ReadMismatch, Sameness};
use crate::locator::similarity::split_words;
use crate::repair::baseline::CaseMatch;
use crate::runner::json_pointer::{descendants, value_at};

/// Decides whether `value`, found at `new_pointer`, is what `old_pointer` read in `old_response`.
pub fn compare_fields(
    old_response: Option<&Value>,
    case_match: CaseMatch,
    old_pointer: &str,
    new_pointer: &str,
    value: &Value,
) -> Result<Sameness, ReadMismatch> {
    let old_name = field_name(old_pointer);
    let new_name = field_name(new_pointer);
    let has_same_name = old_name == new_name;

    let Some(old_response) = old_response else {
        return if has_same_name {
            Ok(Sameness::Label)
        } else {
            Err(ReadMismatch::FieldRenamed)
        };
    };

    let old_fields = descendants(old_response);
    let was_another_field = old_fields.iter().any(|(other, _)| {
        let had_new_name = !has_same_name && field_name(other) == new_name;
        other != old_pointer && (other == new_pointer || had_new_name)
    });
    if was_another_field {
        let pointer = new_pointer.to_owned();
        return Err(ReadMismatch::FieldExisted { pointer });
    }

    if case_match == CaseMatch::Exact && value_at(old_response, old_pointer) == Some(value) {
        return Ok(if has_same_name {
            Sameness::Label
        } else {
            Sameness::Value
        });
    }

    let fields_with_old_name = old_fields
        .iter()
        .filter(|(other, _)| field_name(other) == old_name)
        .count();
    if (has_same_name && fields_with_old_name == 1) || case_match == CaseMatch::OtherCase {
        return Ok(Sameness::Unlabelled);
    }

    let pointer = new_pointer.to_owned();
    Err(ReadMismatch::OtherField { pointer })
}

/// Returns the words of a pointer's last segment that is not an index.
fn field_name(pointer: &str) -> Vec<String> {
    let mut segments = pointer.rsplit('/');
    let name = segments.find(|segment| segment.parse::<usize>().is_err());
    split_words(name.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_json_field_that_was_there_before_is_not_the_moved_one() {
        let old = json!({"count": 3, "spare": 3});
        for (case_match, pointer, value, is_same) in [
            (CaseMatch::Exact, "/data/count", 4, true),
            (CaseMatch::Exact, "/units", 3, true),
            (CaseMatch::Exact, "/units", 4, false),
            (CaseMatch::Exact, "/data/spare", 3, false),
            (CaseMatch::OtherInputs, "/units", 4, false),
        ] {
            let result = compare_fields(Some(&old), case_match, "/count", pointer, &json!(value));
            assert_eq!(result.is_ok(), is_same, "{pointer}: {value}");
        }
    }
}
