//! Turns guesses at a step's new URL into edits.
//!
//! URLs are handled as text here, with a placeholder for each value of their template.

use itertools::Itertools;

use super::new_step::ProposedEdit;
use super::situation::Situation;
use crate::repair::candidate::{Edit, Operation};
use crate::repair::words::dangers_in_address;
use crate::skills::Action;
use crate::template::{Template, TemplatePart};

pub const PLACEHOLDER: &str = "\u{1}";

const MAX_EDITS: usize = 4;

/// A URL to try, with placeholders.
pub struct Guess {
    pub url: String,
    pub cost: f64,
}

/// Returns the edits that give the step at `position` the cheapest of the guessed URLs, apart from
/// those that are more dangerous than `old_url`.
pub fn edits_from(
    situation: &Situation,
    position: usize,
    old_url: &Template,
    guesses: Vec<Guess>,
    action_with: impl Fn(Template) -> Action,
) -> Option<Vec<ProposedEdit>> {
    let step = &situation.steps[position];
    let origin = step.origin?;
    let allowed_dangers = situation.context_of(position).allowed_dangers();

    let guesses = guesses
        .into_iter()
        .sorted_by(|first, second| first.cost.total_cmp(&second.cost))
        .unique_by(|guess| guess.url.clone())
        .filter(|guess| dangers_in_address(&guess.url).is_subset(&allowed_dangers));

    let mut edits = Vec::new();
    for Guess { url, cost } in guesses {
        if let Some(new_url) = fill_placeholders(&url, old_url)
            && new_url != *old_url
        {
            let explanation = format!("{old_url} is now {new_url}.");
            let new = step.step().with_action(action_with(new_url));
            edits.push(Edit::new(
                cost,
                explanation,
                [Operation::Replace(origin, new.into())],
            ));
        }
    }
    edits.truncate(MAX_EDITS);
    Some(edits)
}

/// Puts the values of the old URL's template into the placeholders, in order. There must be as many
/// of each.
fn fill_placeholders(url: &str, old: &Template) -> Option<Template> {
    let values: Vec<&TemplatePart> = old
        .parts()
        .iter()
        .filter(|part| matches!(part, TemplatePart::Value(_)))
        .collect();
    if url.matches(PLACEHOLDER).count() != values.len() {
        return None;
    }

    let texts = url
        .split(PLACEHOLDER)
        .map(|text| TemplatePart::Text(text.to_owned()));
    Some(texts.interleave(values.into_iter().cloned()).collect())
}
