//! Finds the elements of a page that may hold the value of a failed read.

use itertools::Itertools;
use serde_json::Value;

use super::patterns::{extract_member, extract_number, extract_text};
use super::situation::Situation;
use super::step_match::StepMatch;
use crate::browser::Element;
use crate::diagnostic::quoted;
use crate::locator::similarity::{is_same_text, mentions};
use crate::repair::judge::{NewRead, OldRead, Witness, has_other_unit, texts_of, words_around};
use crate::skills::ReadAction;
use crate::template::Pattern;

/// An element that may hold the value.
#[derive(Clone)]
pub struct Holder {
    pub index: usize,

    /// The pattern that a read of the element would need.
    pub pattern: Option<Pattern>,

    pub is_column_with_old_header: bool,

    /// Whether a read of the element gives the old value, or a member of the old list.
    pub has_old_value: bool,
}

/// Returns the elements that may hold the value of `read`, the likeliest first. `texts` are what it
/// would read from the elements of the matched page, by their indices.
pub fn find_holders<'t>(
    situation: &Situation,
    matched: &StepMatch,
    read: &ReadAction,
    texts: impl Iterator<Item = (usize, &'t str)>,
) -> Option<Vec<Holder>> {
    let texts = texts.sorted();
    let Some(old) = OldRead::new(&matched.context) else {
        let holder = find_by_label(situation, matched, read, texts.map(|(index, _)| index))?;
        return Some(vec![holder]);
    };

    let mut witnessed = Vec::new();
    for (index, text) in texts {
        witnessed.extend(examine(situation, matched, (read, &old), index, text));
    }

    // A list is known by its old members, or by its column. What stands beside a member is data.
    if read.all {
        witnessed.retain(|(_, holder)| holder.has_old_value || holder.is_column_with_old_header);
    }
    let strongest = witnessed.iter().map(|(witness, _)| witness.clone()).min()?;
    witnessed.retain(|(witness, _)| *witness == strongest);

    let holders = witnessed.into_iter().map(|(_, holder)| holder).collect();
    in_order_of_fit(situation, matched, read, holders)
}

/// Returns an element as a holder, if the judge would accept a read of it.
fn examine(
    situation: &Situation,
    matched: &StepMatch,
    (read, old): (&ReadAction, &OldRead),
    index: usize,
    text: &str,
) -> Option<(Witness, Holder)> {
    let element = matched.page.element(index);
    let (pattern, text) = value_in(situation, read, old, text)?;
    let value = value_to_compare(read, old.value, &text);
    let old_text = texts_of(old.value).first().copied().unwrap_or_default();
    let is_same_kind = value == *old.value || !has_other_unit(old_text, &text);

    let is_old_label =
        |words: &String| !words.is_empty() && is_same_text(words, &old.element.caption);
    let shows_label = is_old_label(&element.text)
        || (pattern.is_none() && element.pieces.iter().any(is_old_label));
    if shows_label || !is_same_kind {
        return None;
    }

    let new = NewRead {
        element,
        value: &value,
        page: Some(matched.page),
        reply_value: situation.failure.reply_value.as_ref(),
    };
    match old.find_witness(new) {
        Ok(witness) => {
            let holder = Holder {
                index,
                pattern,
                is_column_with_old_header: witness == Witness::SameLabel && element.in_column,
                has_old_value: value == *old.value,
            };
            Some((witness, holder))
        }
        Err(objection) => {
            if element.visible && (element.tag == old.element.tag || value == *old.value) {
                let reason = format!("{} was not taken: {objection}", quoted(&text));
                situation.rule_out((&objection).into(), reason);
            }
            None
        }
    }
}

/// Ranks holders that have the same witness. Returns `None` if nothing could decide between them.
fn in_order_of_fit(
    situation: &Situation,
    matched: &StepMatch,
    read: &ReadAction,
    mut holders: Vec<Holder>,
) -> Option<Vec<Holder>> {
    let element_of = |holder: &Holder| matched.page.element(holder.index);

    // The cells of a column may hold more than the members of the old list did.
    if read.all && holders.iter().any(|holder| holder.has_old_value) {
        holders.retain(|holder| holder.has_old_value);
    }

    // The closest fit to a single value is the element that holds nothing else.
    if !read.all {
        let shortest = holders
            .iter()
            .map(|holder| element_of(holder).text.len())
            .min()?;
        holders.retain(|holder| {
            let needs_no_pattern = holder.pattern.is_none() && read.pattern.is_none();
            element_of(holder).text.len() == shortest || needs_no_pattern
        });
    }
    let ranking = matched.rank_by_similarity(holders.iter().map(|holder| holder.index));

    // One value under several new labels may be chance. Only further cases, or the element's
    // markup, can tell them apart.
    let labels = holders.iter().map(|holder| &element_of(holder).caption);
    let has_one_label = labels.filter(|label| !label.is_empty()).all_equal();
    let has_further_cases = !situation.skill.contract().cases.is_empty();
    if !has_one_label && !read.all && !has_further_cases && !ranking.first()?.is_sure() {
        let reason = format!(
            "the old value of `{}` stands under several labels, and one case cannot tell which is meant",
            read.output
        );
        situation.rule_out("several_holders", reason);
        return None;
    }

    let holder_at = |index| holders.iter().find(|holder| holder.index == index).cloned();
    ranking
        .iter()
        .map(|ranked| holder_at(ranked.index))
        .collect()
}

/// Returns the pattern that a read of `text` would use, and the value that it would give.
///
/// The read keeps its pattern, unless only another pattern or none gives the old value.
fn value_in(
    situation: &Situation,
    read: &ReadAction,
    old: &OldRead,
    text: &str,
) -> Option<(Option<Pattern>, String)> {
    let with_pattern = |(pattern, value)| (Some(pattern), value);
    let whole_text = (!text.is_empty()).then(|| (None, text.to_owned()));
    let number = old.value.as_str().and_then(|old| extract_number(old, text));
    let number = number.map(with_pattern);

    let usual = match &read.pattern {
        Some(pattern) => {
            let value = pattern.extract(situation.scope, text).ok().flatten();
            value.map(|value| (Some(pattern.clone()), value))
        }
        None => number.clone().or(whole_text.clone()),
    };
    let old_texts = texts_of(old.value);
    if !old_texts.iter().any(|old_text| text.contains(old_text)) {
        return usual;
    }

    let label = match words_around(old.element, old.value) {
        words if words.is_empty() => old.element.caption.clone(),
        words => words,
    };
    let decorated = if read.all {
        extract_member(text)
    } else {
        extract_text(&label, text)
    };
    let decorated = decorated.map(with_pattern);
    let mut readings = [usual.clone(), whole_text, number, decorated]
        .into_iter()
        .flatten();
    readings
        .find(|(_, value)| old_texts.contains(&value.as_str()))
        .or(usual)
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

/// Finds the holder with no baseline. Its label must be the very word that the route uses for the
/// value, and no other value may have that label.
fn find_by_label(
    situation: &Situation,
    matched: &StepMatch,
    read: &ReadAction,
    indices: impl Iterator<Item = usize>,
) -> Option<Holder> {
    if read.all {
        return None;
    }

    let expected = &matched.expected;
    let mut labels: Vec<&str> = vec![&read.output, &expected.caption, expected.attribute("id")];
    labels.extend(expected.classes.iter().map(String::as_str));
    labels.retain(|label| !label.is_empty());

    let row_keys = situation.values_in(read.target.templates());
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

    let found: Vec<usize> = indices
        .filter(|&index| {
            is_in_place(matched.page.element(index)) && is_labelled(matched.page.element(index))
        })
        .collect();
    if !found
        .iter()
        .map(|&index| &matched.page.element(index).text)
        .all_equal()
    {
        return None;
    }
    Some(Holder {
        index: *found.last()?,
        pattern: read.pattern.clone(),
        is_column_with_old_header: false,
        has_old_value: false,
    })
}
