//! Rewrites JSON pointers so that they find list items by name, because positions change.

use indexmap::IndexMap;
use serde_json::Value;

use super::session::BrowserSession;
use crate::locator::generator::parameterize_text;
use crate::locator::similarity::mentions;
use crate::runner::json_pointer::with_items_by_value;
use crate::skills::{Action, Step};
use crate::template::{Expr, Template, escape};

/// A shorter name could appear in the owner's text by chance.
const MIN_NAME_BYTES: usize = 3;

/// Rewrites the pointers of the `request` step that was just taken. Other steps are left alone.
pub(super) fn stabilize_pointers(session: &BrowserSession, step: &mut Step) {
    let Action::Request(request) = &mut step.action else {
        return;
    };
    let Some(response) = session.execution.last_response() else {
        return;
    };

    let escaped_values: IndexMap<String, Expr> = session
        .run_values()
        .into_iter()
        .map(|(value, expr)| (escape::json_pointer("", &value), expr))
        .collect();
    for pointer in request.read.values_mut() {
        if pointer.is_literal() {
            let stable = stable_pointer(session, response, &pointer.with_placeholder(""));
            *pointer = templated_pointer(&stable, &escaped_values);
        }
    }
}

/// Returns a pointer that names list items where `pointer` gives their positions.
///
/// A name is used only if it is one of this run's values, or if the skill's owner wrote it.
pub(super) fn stable_pointer(session: &BrowserSession, response: &Value, pointer: &str) -> String {
    let skill = session.execution.skill;
    let values = session.run_values();
    let mut owner_text = skill.contract().goal.clone();
    for planned in &skill.steps {
        owner_text += "\n";
        owner_text += &planned.step.describe();
    }

    with_items_by_value(response, pointer, |name| {
        let words = name.trim_matches(|character: char| !character.is_alphanumeric());
        let is_from_owner = words.len() >= MIN_NAME_BYTES && mentions(&owner_text, words);
        values.contains_key(name) || is_from_owner
    })
}

/// Replaces this run's values in a pointer with their expressions.
fn templated_pointer(pointer: &str, values: &IndexMap<String, Expr>) -> Template {
    let mut parts = Vec::new();
    for piece in pointer.split_inclusive(['/', '=']) {
        let word = piece.trim_end_matches('/');

        // A number is taken for a position in a list, even if an input happens to equal it.
        let is_run_value = values.contains_key(word) && word.parse::<usize>().is_err();
        let template = if is_run_value {
            parameterize_text(piece, values)
        } else {
            Template::literal(piece)
        };
        parts.extend_from_slice(template.parts());
    }
    parts.into_iter().collect()
}
