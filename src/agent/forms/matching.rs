//! Decides which value belongs in which field. It leaves a field alone where it is unsure.

use itertools::Itertools;

use crate::browser::Element;
use crate::diagnostic::word_list;
use crate::locator::similarity::{is_same_text, mentions};
use crate::template::{Expr, Template};

/// The usual labels of fields, in one section for each `autocomplete` token.
const FIELD_SYNONYMS: &str = include_str!("../../../healing/fields.txt");

/// A value that can be filled into a form.
pub struct FormValue {
    pub name: String,
    pub text: String,

    /// How a step writes the value.
    pub template: Template,

    source: ValueSource,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ValueSource {
    Input,
    ProfileValue,

    /// The value's name is some words of a question, which need not be the field's whole label.
    ProfileAnswer,
}

/// What a value and a field have in common, the most reliable kind first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum MatchKind {
    Autocomplete,
    Label,
    Name,
    Synonym,
    Question,
}

impl FormValue {
    /// Returns one of the skill's inputs, which a step refers to by name.
    pub fn input(name: &str, text: &str) -> Self {
        Self {
            name: name.to_owned(),
            text: text.to_owned(),
            template: Expr::Name(name.to_owned()).into(),
            source: ValueSource::Input,
        }
    }

    /// Returns a value that a step spells out.
    pub(super) fn literal(name: &str, text: &str, source: ValueSource) -> Self {
        Self {
            name: name.to_owned(),
            text: text.to_owned(),
            template: Template::literal(text),
            source,
        }
    }

    pub fn is_input(&self) -> bool {
        self.source == ValueSource::Input
    }
}

/// Returns the value for each field. An earlier value wins over a later one.
pub fn assign_values<'v>(
    fields: &[&Element],
    values: &'v [FormValue],
) -> Vec<Option<&'v FormValue>> {
    let mut assigned = vec![None; fields.len()];
    for value in values {
        let best_matches = fields
            .iter()
            .enumerate()
            .filter_map(|(index, field)| Some((index, match_kind(field, value)?)))
            .min_set_by_key(|(_, kind)| *kind);

        // Two fields that match equally well, as in a billing and a shipping address, are left for
        // the doer to tell apart.
        if let [(index, _)] = best_matches[..] {
            assigned[index].get_or_insert(value);
        }
    }
    assigned
}

/// Returns the most reliable way in which a value matches a field.
fn match_kind(field: &Element, value: &FormValue) -> Option<MatchKind> {
    // A radio button stands for one answer, and matches only a value that gives that answer.
    if field.role == "radio"
        && !is_same_text(&field.name, &value.text)
        && !is_same_text(field.attribute("value"), &value.text)
    {
        return None;
    }

    let label = label_of(field);
    let name = short_name_of(field);
    let value_token = autocomplete_token(&value.name);
    let field_token = field
        .attribute("autocomplete")
        .rsplit(' ')
        .next()
        .and_then(autocomplete_token);

    if value_token.is_some() && field_token == value_token {
        return Some(MatchKind::Autocomplete);
    }
    if is_same_text(label, &value.name) {
        return Some(MatchKind::Label);
    }
    if is_same_text(name, &value.name) {
        return Some(MatchKind::Name);
    }

    // A field that declares its own token is taken at its word.
    if value_token.is_some() && field_token.is_none() {
        let implied_token = autocomplete_token(label).or_else(|| autocomplete_token(name));
        if implied_token == value_token {
            return Some(MatchKind::Synonym);
        }
    }
    if value.source == ValueSource::ProfileAnswer && mentions(label, &value.name) {
        return Some(MatchKind::Question);
    }
    None
}

/// Returns a field's label, without a suffix such as `(optional)` or `*`.
fn label_of(field: &Element) -> &str {
    let label = if field.role == "radio" {
        // A radio button's own name is an answer. The question is the heading above it.
        &field.section
    } else if field.name.is_empty() {
        &field.caption
    } else {
        &field.name
    };
    label.split(['(', '*']).next().unwrap_or_default().trim()
}

/// Returns the last part of the `name` attribute: `city` for `address[city]` or `address.city`.
fn short_name_of(field: &Element) -> &str {
    let name = field.attribute("name").trim_end_matches(']');
    name.rsplit(['[', '.']).next().unwrap_or_default()
}

/// Returns the `autocomplete` token that a name or a label stands for.
fn autocomplete_token(text: &str) -> Option<&'static str> {
    let text = text.to_lowercase();
    let text = text.strip_prefix("your ").unwrap_or(&text);

    let mut tokens = FIELD_SYNONYMS
        .lines()
        .filter_map(|line| line.strip_prefix('[')?.strip_suffix(']'));
    tokens.find(|token| {
        is_same_text(token, text)
            || word_list(FIELD_SYNONYMS, token).any(|synonym| is_same_text(synonym, text))
    })
}
