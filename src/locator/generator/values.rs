//! Finds a run's values in a page's text, and replaces them with the templates that yield them.

use indexmap::IndexMap;

use super::ranking::MIN_DISTINCTIVE_VALUE_BYTES;
use crate::locator::similarity::find_whole_words;
use crate::template::{Expr, Scope, Template, TemplatePart};

/// The expression that yields each value, by the value's text.
pub(super) type Values = IndexMap<String, Expr>;

/// Returns the values that belong to this run: inputs, outputs, the run's id and the nearest dates.
///
/// An input wins over an output or a date that has the same text.
pub fn run_values(scope: &Scope) -> Values {
    let mut candidates = Vec::new();
    for (name, text) in scope.named_values() {
        candidates.push((text, Expr::Name(name)));
    }
    for built_in in [
        Expr::RunId,
        Expr::Name("today".into()),
        Expr::Name("tomorrow".into()),
    ] {
        if let Ok(text) = scope.text(&Template::from(built_in.clone())) {
            candidates.push((text, built_in));
        }
    }

    let mut values = Values::new();
    for (text, expr) in candidates {
        if !text.trim().is_empty() {
            values.entry(text).or_insert(expr);
        }
    }
    values
}

/// Returns whether a value is so short that another text may have it as a word by chance.
pub fn is_short_value(value: &str) -> bool {
    (1..MIN_DISTINCTIVE_VALUE_BYTES).contains(&value.len())
}

/// Replaces each of `values` in the fixed text of `template` with its expression.
///
/// A short value turns up by chance, so it is replaced only where it is the whole text.
pub fn parameterize(template: &Template, values: &Values) -> Template {
    if template.is_literal()
        && let Some(expr) = values.get(&template.with_placeholder(""))
    {
        return Template::from(expr.clone());
    }

    let mut distinctive = values.clone();
    distinctive.retain(|value, _| value.len() >= MIN_DISTINCTIVE_VALUE_BYTES);
    template.expand_text(|text| parameterize_text(text, &distinctive))
}

/// Replaces each of `values` that `text` shows as whole words with its expression. Longer values
/// are replaced first.
pub fn parameterize_text(text: &str, values: &Values) -> Template {
    let longest_match = values
        .iter()
        .filter_map(|(value, expr)| Some((find_whole_words(text, value)?, expr)))
        .max_by_key(|(span, _)| span.len());
    let Some((span, expr)) = longest_match else {
        return Template::literal(text);
    };

    let before = parameterize_text(&text[..span.start], values);
    let after = parameterize_text(&text[span.end..], values);

    let mut parts = before.parts().to_vec();
    parts.push(TemplatePart::Value(expr.clone()));
    parts.extend_from_slice(after.parts());
    Template::from_iter(parts)
}
