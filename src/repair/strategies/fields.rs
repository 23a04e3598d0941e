//! Several fields were merged into one, or one was split into several.

use itertools::Itertools;

use super::costs;
use super::new_step::{Aim, NewStep, ProposedEdit, stand_in_target};
use super::situation::Situation;
use crate::browser::Element;
use crate::locator::similarity::is_same_text;
use crate::repair::candidate::{CandidateStep, Edit, Operation};
use crate::repair::words::shares_content_word;
use crate::skills::{Action, Step};
use crate::template::{Template, TemplatePart};

/// A `fill` step whose field is gone.
struct MissingField<'a> {
    origin: usize,
    value: &'a Template,
    element: &'a Element,
}

/// Fills one new field with the values of several that are gone.
pub fn merge_fields(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let (origin, step) = situation.failed_unedited_step()?;
    let missing = missing_fields(situation);
    if missing.len() < 2 {
        return None;
    }

    let is_named_like_all = |&index: &usize| {
        missing
            .iter()
            .all(|old| share_a_word(old.element, situation.element(index)))
    };
    let merged = new_fields(situation)
        .into_iter()
        .filter(is_named_like_all)
        .exactly_one()
        .ok()?;

    let mut fill = fill_step(situation, step, merged, joined_value(&missing));
    fill.aim = Some(Aim {
        ends_explanation: true,
        ..Aim::at(merged)
    });
    let mut operations = vec![Operation::Replace(origin, fill)];
    operations.extend(
        missing[1..]
            .iter()
            .map(|later| Operation::Remove(later.origin)),
    );

    let names = missing.iter().map(|old| old.element.brief()).join(" and ");
    let explanation = format!("{names} are now one field,");
    Some(vec![Edit::new(
        costs::MERGE_FIELDS,
        explanation,
        operations,
    )])
}

/// Fills several new fields in place of one, if its value is already made of as many parts. Where
/// to cut a single input is for a person to say.
pub fn split_field(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let (origin, step) = situation.failed_unedited_step()?;
    let old = missing_fields(situation).into_iter().next()?;

    let mut fields = new_fields(situation);
    fields.retain(|&index| share_a_word(old.element, situation.element(index)));
    let is_space =
        |part: &&TemplatePart| matches!(part, TemplatePart::Text(text) if text.trim().is_empty());
    let parts: Vec<&TemplatePart> = old
        .value
        .parts()
        .iter()
        .filter(|part| !is_space(part))
        .collect();
    if fields.len() < 2 || fields.len() != parts.len() {
        return None;
    }

    let mut fills: Vec<NewStep> = fields
        .iter()
        .zip(parts)
        .map(|(&index, part)| {
            fill_step(situation, step, index, Template::from_iter([part.clone()]))
        })
        .collect();
    let last = fills.pop()?;
    let insertions = fills
        .into_iter()
        .filter_map(|fill| situation.insert_before_failed(fill));
    let operations = insertions.chain([Operation::Replace(origin, last)]);

    let explanation = format!("{} is now {} fields.", old.element.brief(), fields.len());
    Some(vec![Edit::new(costs::SPLIT_FIELD, explanation, operations)])
}

/// Returns the `fill` steps from the failed one on, for as long as their fields are gone and are
/// named alike.
fn missing_fields<'a>(situation: &Situation<'a>) -> Vec<MissingField<'a>> {
    let mut missing: Vec<MissingField> = Vec::new();
    for (position, step) in (situation.failure.position..).zip(situation.remaining_steps()) {
        let Some(field) = plain_fill(situation, step) else {
            break;
        };
        let is_gone =
            situation.found_by(position).is_empty() && !has_namesake(situation, field.element);
        if !is_gone
            || !missing
                .iter()
                .all(|other| share_a_word(field.element, other.element))
        {
            break;
        }
        missing.push(field);
    }
    missing
}

/// Returns the field of a `fill` step that is unedited and types no secret.
fn plain_fill<'a>(situation: &Situation<'a>, step: &'a CandidateStep) -> Option<MissingField<'a>> {
    let Action::Fill(_, value) = &step.step().action else {
        return None;
    };
    if step.changed || situation.scope.holds_secret(value) {
        return None;
    }
    Some(MissingField {
        origin: step.origin?,
        value,
        element: situation.baseline.element(step.origin)?,
    })
}

fn fill_step(situation: &Situation, old: &Step, index: usize, value: Template) -> NewStep {
    let target = stand_in_target(situation.element(index));
    NewStep::aimed(old.with_action(Action::Fill(target, value)), Aim::at(index))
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

fn new_fields(situation: &Situation) -> Vec<usize> {
    let fields = situation
        .page()
        .visible()
        .filter(|(_, item)| item.element.editable);
    let indices = fields.map(|(index, _)| index);
    indices
        .filter(|&index| situation.is_new_or_renamed(index))
        .collect()
}

/// Returns whether a field has the old one's words. A label that only lost its colon still counts.
fn has_namesake(situation: &Situation, old: &Element) -> bool {
    let mut visible = situation.page().visible();
    visible.any(|(_, item)| item.element.editable && is_same_text(&item.element.name, &old.name))
}

fn share_a_word(first: &Element, second: &Element) -> bool {
    let words_of = |field: &Element| format!("{} {}", field.name, field.attribute("autocomplete"));
    shares_content_word(&words_of(first), &words_of(second))
}
