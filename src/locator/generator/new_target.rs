//! Writes a target for an element that no old step named, when a model or a person acts on it.

use futures::future::try_join_all;

use super::finder::Finder;
use super::ranking::{LIST_SAMPLE_SIZE, MIN_DISTINCTIVE_VALUE_BYTES, TargetPurpose};
use super::search::LocatorGenerator;
use super::values::{Values, is_short_value, run_values};
use crate::browser::{Element, ElementHandle};
use crate::locator::similarity::{is_same_text, mentions, without_digits};
use crate::locator::syntax::Target;
use crate::template::{Expr, Scope, Template};

/// Writes a target for `element`.
///
/// The target uses the run's values that single the element out, if it can. Failing that it goes
/// without them, and as a last resort it uses the element's position.
pub async fn generate_target(
    finder: &dyn Finder,
    handle: &ElementHandle,
    element: &Element,
    purpose: TargetPurpose,
) -> Option<Target> {
    let generator_requiring = |required| LocatorGenerator {
        finder,
        purpose,
        old: None,
        required,
        old_name: "",
    };

    let mut generators = Vec::new();
    let values = identifying_values(finder.scope(), element, purpose);
    if !values.is_empty() {
        generators.push(generator_requiring(values));
    }
    generators.push(generator_requiring(Values::new()));

    for generator in &generators {
        let mut targets = generator.targets(handle, element).await;
        let best = match purpose {
            TargetPurpose::ReadAll => best_for_list(finder, targets, element).await,
            TargetPurpose::Act | TargetPurpose::Read => targets.pop(),
        };
        if best.is_some() {
            return best;
        }
    }

    // A position picks one element, so it is of no use for a list.
    if purpose == TargetPurpose::ReadAll {
        return None;
    }
    for generator in &generators {
        if let Some(target) = generator.by_position(handle, element).await {
            return Some(target);
        }
    }
    None
}

/// Writes a target that picks `element` by its position, and by nothing that its record says.
pub async fn target_by_position(
    finder: &dyn Finder,
    handle: &ElementHandle,
    element: &Element,
    purpose: TargetPurpose,
) -> Option<Target> {
    let generator = LocatorGenerator {
        finder,
        purpose,
        old: None,
        required: Values::new(),
        old_name: "",
    };
    generator.by_position(handle, element).await
}

/// Returns the text of the element's record that has a short `value` as a word, if `target` picks
/// that record by other words or by its position.
///
/// The record may have been chosen by that value, which [`generate_target`] is not sure enough to use.
pub fn short_value_in_record<'a>(
    element: &'a Element,
    target: &Target,
    value: &str,
) -> Option<&'a str> {
    let picks_record = target.parts.iter().any(|part| {
        part.nth.is_some() || part.filters.iter().any(|(filter, _)| filter.looks_inside())
    });
    let ignores_value = target
        .templates()
        .all(|text| text.is_literal() && !text.has_word(value));
    if !is_short_value(value) || element.editable || !picks_record || !ignores_value {
        return None;
    }

    let mut texts = element.record.iter().map(String::as_str);
    texts.find(|text| Template::literal(text).has_word(value))
}

/// Returns the run's values that single the element out: those in its own words if it is acted on,
/// or else those in its row.
fn identifying_values(scope: &Scope, element: &Element, purpose: TargetPurpose) -> Values {
    if purpose == TargetPurpose::Act {
        let in_own_words = values_shown_in(scope, &[&element.name, &element.text]);
        if !in_own_words.is_empty() {
            return in_own_words;
        }
    }
    // What stands beside a field may be its own value.
    if purpose == TargetPurpose::ReadAll || element.editable || element.role == "slider" {
        return Values::new();
    }

    let rest_of_row: Vec<&String> = element
        .record
        .iter()
        .filter(|piece| **piece != element.text)
        .collect();
    let mut in_row = values_shown_in(scope, &rest_of_row);

    // If an input picks the row, any output in it was only read from this same row.
    let is_output =
        |expr: &Expr| matches!(expr, Expr::Name(name) if scope.outputs.contains_key(name));
    if !in_row.values().all(is_output) {
        in_row.retain(|_, expr| !is_output(expr));
    }
    in_row
}

/// Returns the run's values that one of `texts` shows. A short value must be the whole text.
fn values_shown_in(scope: &Scope, texts: &[&String]) -> Values {
    let shows = |text: &str, value: &str| {
        is_same_text(text, value)
            || (value.len() >= MIN_DISTINCTIVE_VALUE_BYTES && mentions(text, value))
    };

    let mut values = run_values(scope);
    values.retain(|value, _| texts.iter().any(|text| shows(text, value)));
    values
}

/// Returns the first target that matches several elements which are all like `element`. If there
/// is none, it returns the first that matches just one such element.
async fn best_for_list(
    finder: &dyn Finder,
    targets: Vec<Target>,
    element: &Element,
) -> Option<Target> {
    let mut first_with_one_match = None;

    for target in targets {
        let matches = finder.find(&target).await?;
        let sampled = matches.iter().take(LIST_SAMPLE_SIZE).chain(matches.last());
        let sample = try_join_all(sampled.map(ElementHandle::describe))
            .await
            .ok()?;
        if !sample.iter().all(|other| is_in_same_list(other, element)) {
            continue;
        }

        if matches.len() > 1 {
            return Some(target);
        }
        first_with_one_match.get_or_insert(target);
    }
    first_with_one_match
}

/// Returns whether two elements are at the same place in their items and, in a table, are in the
/// same column.
fn is_in_same_list(left: &Element, right: &Element) -> bool {
    without_digits(&left.path) == without_digits(&right.path) && column(left) == column(right)
}

fn column(element: &Element) -> Option<&str> {
    element.in_column.then_some(element.caption.as_str())
}
