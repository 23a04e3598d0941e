//! Which value belongs in which field. It is a pure function, and leaves a field alone where it is unsure.

use crate::browser::Element;
use crate::diagnostic::word_list;
use crate::locator::similarity::{mentions, same};
use crate::template::Template;

const FIELDS: &str = include_str!("../../../healing/fields.txt");

/// A value that can be filled in.
pub struct Offer {
    pub name: String,
    pub text: String,
    /// How a step writes it.
    pub template: Template,
    /// Its name is words of a question, which need not be the whole label.
    pub is_answer: bool,
}

/// The surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Autocomplete,
    Label,
    Name,
    Synonym,
    Question,
}

/// For each field, the offer that it takes. Earlier offers come first, so an input beats the profile.
pub fn place<'a>(fields: &[Element], offers: &'a [Offer]) -> Vec<Option<&'a Offer>> {
    let mut placed = vec![None; fields.len()];
    for offer in offers {
        let fits = fields
            .iter()
            .enumerate()
            .filter_map(|(at, field)| Some((fit(field, offer)?, at)));
        let fits: Vec<_> = fits.collect();
        let best = fits.iter().map(|(fit, _)| *fit).min();
        // Two fields that fit alike, as in a billing and a shipping address, are for the doer to tell apart.
        if let [(_, at)] = fits
            .iter()
            .filter(|(fit, _)| Some(*fit) == best)
            .collect::<Vec<_>>()[..]
        {
            placed[*at].get_or_insert(offer);
        }
    }
    placed
}

fn fit(field: &Element, offer: &Offer) -> Option<Fit> {
    let is_radio = field.role == "radio";
    if is_radio && !same(&field.name, &offer.text) && !same(field.attribute("value"), &offer.text) {
        return None;
    }
    // A radio's own name is its answer, and its question is the heading above it.
    let label = if is_radio {
        &field.section
    } else if field.name.is_empty() {
        &field.caption
    } else {
        &field.name
    };
    let label = label.split(['(', '*']).next().unwrap_or_default().trim();
    let name = field
        .attribute("name")
        .trim_end_matches(']')
        .rsplit(['[', '.'])
        .next()
        .unwrap_or_default();
    let token = field
        .attribute("autocomplete")
        .rsplit(' ')
        .next()
        .and_then(meaning);
    let meant = meaning(&offer.name);
    let fits = [
        (Fit::Autocomplete, meant.is_some() && token == meant),
        (Fit::Label, same(label, &offer.name)),
        (Fit::Name, same(name, &offer.name)),
        (
            Fit::Synonym,
            meant.is_some() && token.is_none() && meaning(label).or_else(|| meaning(name)) == meant,
        ),
        (
            Fit::Question,
            offer.is_answer && mentions(label, &offer.name),
        ),
    ];
    fits.into_iter()
        .find_map(|(fit, holds)| holds.then_some(fit))
}

/// The `autocomplete` token that a name or a label stands for.
fn meaning(text: &str) -> Option<&'static str> {
    let text = text.to_lowercase();
    let text = text.strip_prefix("your ").unwrap_or(&text);
    let mut tokens = FIELDS
        .lines()
        .filter_map(|line| line.strip_prefix('[')?.strip_suffix(']'));
    tokens
        .find(|token| same(token, text) || word_list(FIELDS, token).any(|words| same(words, text)))
}
