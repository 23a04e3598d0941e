//! Whether a read still reads the same thing, and not merely something that fits.

use indexmap::IndexMap;
use serde_json::Value;

use super::memory::Kinship;
use crate::browser::Element;
use crate::diagnostic::quoted;
use crate::locator::similarity::{mentions, same, words};
use crate::runner::StepObservation;
use crate::runner::pointer::{leaves, pointed};
use crate::template::Pattern;
use crate::template::{Template, escape};

/// What a read gave at the last pass, and where.
#[derive(Clone, Copy)]
pub struct Before<'a> {
    pub sighting: &'a StepObservation,
    /// The baseline ran this very case.
    pub is_exact: bool,
    pub inputs: &'a IndexMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sameness {
    /// The same label, in the same section and row.
    Label,
    /// The same value, under a label that is new.
    Value,
    /// It has no label and had none, and nothing speaks against it.
    Unlabelled,
}

impl Before<'_> {
    pub fn compare(&self, new: &Element, value: &Value) -> Result<Sameness, String> {
        let Some(old) = &self.sighting.element else {
            return Ok(Sameness::Unlabelled);
        };
        let same_label = same_but_for_numbers(&old.caption, &new.caption);
        let label = quoted(&new.caption);
        if !same_label
            && !new.caption.is_empty()
            && self
                .sighting
                .company
                .captions
                .iter()
                .any(|other| same(other, &new.caption))
        {
            return Err(format!("{label} was the label of another value"));
        }
        let keys = if value.is_array() {
            Vec::new()
        } else {
            self.row_keys(old)
        };
        let around = [new.record.as_slice(), std::slice::from_ref(&new.section)].concat();
        if let Some(key) = keys
            .iter()
            .find(|key| !around.iter().any(|piece| mentions(piece, key)))
        {
            return Err(format!("it is not in the row of {}", quoted(key)));
        }
        let same_section = !keys.is_empty() || self.is_same_section(old, new);
        match () {
            () if same_label && same_section && !old.caption.is_empty() => Ok(Sameness::Label),
            () if self.is_exact
                && self
                    .sighting
                    .value
                    .as_ref()
                    .is_some_and(|old| is_same_value(old, value)) =>
            {
                Ok(Sameness::Value)
            }
            () if same_label && same_section => Ok(Sameness::Unlabelled),
            () if same_label => Err(format!(
                "it stands under {}, not {}, and its value is another",
                quoted(&new.section),
                quoted(&old.section)
            )),
            () => Err(format!(
                "its label is {label}, not {}, and its value is another",
                quoted(&old.caption)
            )),
        }
    }

    /// What picked out the old element's row: the inputs that it showed, or else its first cell.
    fn row_keys(&self, old: &Element) -> Vec<String> {
        let others = || old.record.iter().filter(|piece| **piece != old.text);
        let is_key =
            |value: &&String| value.len() > 2 && others().any(|piece| mentions(piece, value));
        let keys: Vec<String> = self.inputs.values().filter(is_key).cloned().collect();
        let first_cell = others()
            .find(|piece| piece.contains(char::is_alphabetic))
            .filter(|_| old.in_column && self.is_exact);
        if keys.is_empty() {
            first_cell.into_iter().cloned().collect()
        } else {
            keys
        }
    }

    /// A page's main heading may be reworded, as long as it is still about the same input.
    fn is_same_section(&self, old: &Element, new: &Element) -> bool {
        let is_about = |value: &String| {
            if same(&old.section, value) {
                same(&new.section, value)
            } else {
                !mentions(&old.section, value) || mentions(&new.section, value)
            }
        };
        same_but_for_numbers(&old.section, &new.section)
            || (old.in_main_section && new.in_main_section && self.inputs.values().all(is_about))
    }
}

/// `Price (€)` is not `Price ($)`, nor is `Change` the same as `Change %`.
fn is_same_label(a: &str, b: &str) -> bool {
    let units = |text: &str| {
        text.matches(['%', '‰', '$', '€', '£', '¥', '₹', '°'])
            .collect::<String>()
    };
    same(a, b) && units(a) == units(b)
}

/// A count in a label changes by itself. A label that is little but its number, as in `95%`, does not.
fn same_but_for_numbers(a: &str, b: &str) -> bool {
    let bare = |text: &str| text.split('(').next().unwrap_or(text).to_owned();
    let counted = |text: &str| {
        text.split_once('(')
            .is_none_or(|(_, rest)| rest.trim_end_matches(')').parse::<u64>().is_ok())
    };
    is_same_label(a, b) || (counted(a) && counted(b) && is_same_label(&bare(a), &bare(b)))
}

/// A list may come in another order.
pub fn is_same_value(a: &Value, b: &Value) -> bool {
    let sorted = |list: &Vec<Value>| {
        list.iter()
            .map(Value::to_string)
            .collect::<std::collections::BTreeSet<_>>()
    };
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && sorted(a) == sorted(b),
        _ => a == b,
    }
}

/// For a number that now stands among other words: a pattern for anything of its form, and the one such thing in `text`.
pub fn pick_out(old: &str, text: &str) -> Option<(Pattern, String)> {
    let (start, end) = (
        old.find(|c: char| c.is_ascii_digit())?,
        old.rfind(|c: char| c.is_ascii_digit())? + 1,
    );
    if !old[start..end]
        .chars()
        .all(|c| c.is_ascii_digit() || ".,".contains(c))
    {
        return None;
    }
    let source = format!(
        r"{}\d+(?:[.,]\d+)*{}",
        escape::pattern("", &old[..start]),
        escape::pattern("", &old[end..])
    );
    let regex = regex::Regex::new(&source).ok()?;
    let mut found = regex.find_iter(text);
    let only = found
        .next()
        .filter(|only| found.next().is_none() && only.as_str() != text)?;
    // A sign or a scale beside the number is part of its value.
    let is_cut_short = text[..only.start()].ends_with(['-', '−'])
        || text[only.end()..].starts_with(['k', 'K', 'M']);
    (!is_cut_short).then(|| {
        (
            Pattern(Template::literal(&source)),
            only.as_str().to_owned(),
        )
    })
}

/// Whether a field of a JSON reply is the one that `old_pointer` read in the baseline's reply.
pub fn compare_fields(
    old_reply: Option<&Value>,
    kinship: Kinship,
    old_pointer: &str,
    pointer: &str,
    value: &Value,
) -> Result<Sameness, String> {
    let key = |pointer: &str| {
        words(
            pointer
                .rsplit('/')
                .find(|key| key.parse::<usize>().is_err())
                .unwrap_or_default(),
        )
    };
    let same_key = key(old_pointer) == key(pointer);
    let Some(reply) = old_reply else {
        return same_key
            .then_some(Sameness::Label)
            .ok_or_else(|| "it has another name".into());
    };
    let was_another = |other: &str| {
        other != old_pointer && (other == pointer || (!same_key && key(other) == key(pointer)))
    };
    if leaves(reply).iter().any(|(other, _)| was_another(other)) {
        return Err(format!("{pointer} was there before, as another value"));
    }
    let namesakes = leaves(reply)
        .iter()
        .filter(|(other, _)| key(other) == key(old_pointer))
        .count();
    match () {
        () if kinship == Kinship::Exact && pointed(reply, old_pointer) == Some(value) => {
            Ok(if same_key {
                Sameness::Label
            } else {
                Sameness::Value
            })
        }
        () if (same_key && namesakes == 1) || kinship == Kinship::Borrowed => {
            Ok(Sameness::Unlabelled)
        }
        () => Err(format!("{pointer} has another name and another value")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::browser::Neighbours;

    fn value(caption: &str, section: &str, in_main_section: bool) -> Element {
        Element {
            caption: caption.into(),
            section: section.into(),
            in_main_section,
            ..Element::default()
        }
    }

    #[test]
    fn a_new_label_needs_the_old_value_and_must_not_have_been_anothers() {
        let company = Neighbours {
            captions: vec!["Postage".into()],
            ..Neighbours::default()
        };
        let sighting = StepObservation {
            element: Some(value("Cost", "Kettle", true)),
            value: Some(json!("$5")),
            company,
            ..StepObservation::default()
        };
        let inputs = IndexMap::from([("product".to_owned(), "Kettle".to_owned())]);
        let before = Before {
            sighting: &sighting,
            is_exact: true,
            inputs: &inputs,
        };
        for (new, text, wanted) in [
            (value("Cost:", "Kettle", true), "$6", Some(Sameness::Label)),
            (value("Cost %", "Kettle", true), "6", None),
            (
                value("You pay", "Kettle", true),
                "$5",
                Some(Sameness::Value),
            ),
            (value("You pay", "Kettle", true), "$6", None),
            (value("Postage", "Kettle", true), "$5", None),
            (value("Postage ($)", "Kettle", true), "$5", None),
            (value("Cost", "Also try: Teapot", false), "$6", None),
            (value("Cost", "Kettle Stand", true), "$6", None),
        ] {
            assert_eq!(before.compare(&new, &json!(text)).ok(), wanted, "{new:?}");
        }
    }

    #[test]
    fn a_number_is_picked_out_only_when_it_is_the_one_of_its_form() {
        let picked = |old, text| pick_out(old, text).map(|(_, found)| found);
        assert_eq!(
            picked("$5.00", "Now $1,200.50 for 2").as_deref(),
            Some("$1,200.50")
        );
        assert_eq!(
            [
                picked("$5.00", "Was $6.00, now $5.00"),
                picked("$5.00", "$6.00"),
                picked("12", "1.2k"),
                picked("Paid", "Not Paid")
            ],
            [None, None, None, None]
        );
    }

    #[test]
    fn a_json_field_that_was_there_before_is_not_the_moved_one() {
        let reply = json!({"count": 3, "spare": 3});
        let compare = |pointer, value| {
            compare_fields(
                Some(&reply),
                Kinship::Exact,
                "/count",
                pointer,
                &json!(value),
            )
            .is_ok()
        };
        assert_eq!(
            [
                compare("/data/count", 4),
                compare("/units", 3),
                compare("/units", 4),
                compare("/data/spare", 3)
            ],
            [true, true, false, false]
        );
        let on_another_day = compare_fields(
            Some(&reply),
            Kinship::OtherInputs,
            "/count",
            "/units",
            &json!(4),
        );
        assert!(on_another_day.is_err());
    }
}
