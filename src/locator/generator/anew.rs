//! Names an element that no old step named, for a model's action or a person's.

use indexmap::IndexMap;

use super::Finder;
use super::{LocatorGenerator, Use, put_back};
use crate::browser::{Element, Handle};
use crate::locator::similarity::{mentions, same};
use crate::locator::syntax::Target;
use crate::template::{Expr, Scope, Template};

/// A shorter value turns up by chance, so it is put back only where it is the whole text.
const SHORTEST_PART: usize = 3;

/// It holds each value that singles the element out: first those of its row, then those in its own words.
pub async fn name_anew(
    finder: &dyn Finder,
    handle: &Handle,
    element: &Element,
    purpose: Use,
) -> Option<Target> {
    let shown_in = |pieces: &[&String]| {
        let is_shown = |value: &String| {
            pieces.iter().any(|piece| {
                same(piece, value) || (value.len() >= SHORTEST_PART && mentions(piece, value))
            })
        };
        values_of(finder.scope())
            .into_iter()
            .filter(|(value, _)| is_shown(value))
            .collect::<IndexMap<_, _>>()
    };
    let own: Vec<&String> = [&element.name, &element.text]
        .into_iter()
        .filter(|_| purpose == Use::Act)
        .collect();
    let is_one_of_many = purpose != Use::ReadAll && !element.editable;
    let row = element
        .record
        .iter()
        .filter(|piece| is_one_of_many && **piece != element.text);
    let (in_own, mut in_row) = (shown_in(&own), shown_in(&row.collect::<Vec<_>>()));
    // Beside an input, an output was only read from this same row.
    let is_output =
        |expr: &Expr| matches!(expr, Expr::Name(name) if finder.scope().outputs.contains_key(name));
    if !in_row.values().all(is_output) {
        in_row.retain(|_, expr| !is_output(expr));
    }
    let mut choices = vec![
        if in_own.is_empty() { in_row } else { in_own },
        IndexMap::new(),
    ];
    choices.dedup();
    let namers = choices.into_iter().map(|required| LocatorGenerator {
        finder,
        purpose,
        old: None,
        required,
        known_as: "",
    });
    let namers: Vec<LocatorGenerator> = namers.collect();
    for namer in &namers {
        let mut targets = namer.targets(handle, element).await;
        let best = if purpose == Use::ReadAll {
            most_alike(finder, targets, element).await
        } else {
            targets.pop()
        };
        if let Some(target) = best {
            return Some(target);
        }
    }
    for namer in namers.iter().filter(|_| purpose != Use::ReadAll) {
        if let Some(target) = namer.by_position(handle, element).await {
            return Some(target);
        }
    }
    None
}

/// The first target that gives a list of things like this one: in the same column, or at the same place in their items.
async fn most_alike(
    finder: &dyn Finder,
    targets: Vec<Target>,
    element: &Element,
) -> Option<Target> {
    const SAMPLE: usize = 12;
    let kind = |element: &Element| {
        (
            element.path.replace(|c: char| c.is_ascii_digit(), ""),
            element.in_column.then(|| element.caption.clone()),
        )
    };
    let mut lone = None;
    for target in targets {
        let found = finder.find(&target).await?;
        let sample = found
            .iter()
            .take(SAMPLE)
            .chain(found.last())
            .map(Handle::describe);
        if futures::future::try_join_all(sample)
            .await
            .ok()?
            .iter()
            .all(|other| kind(other) == kind(element))
        {
            if found.len() > 1 {
                return Some(target);
            }
            lone.get_or_insert(target);
        }
    }
    lone
}

/// What belongs to this run, by its text. An input comes before a date or an output that equals it.
pub fn values_of(scope: &Scope) -> IndexMap<String, Expr> {
    let named = scope
        .named_values()
        .into_iter()
        .map(|(name, value)| (value, Expr::Name(name)));
    let others = [
        Expr::RunId,
        Expr::Name("today".into()),
        Expr::Name("tomorrow".into()),
    ];
    let others = others
        .into_iter()
        .filter_map(|expr| Some((scope.text(&Template::from(expr.clone())).ok()?, expr)));
    let mut values = IndexMap::new();
    for (text, expr) in named
        .chain(others)
        .filter(|(text, _)| !text.trim().is_empty())
    {
        values.entry(text).or_insert(expr);
    }
    values
}

pub fn templated(template: &Template, values: &IndexMap<String, Expr>) -> Template {
    let whole = template.outline("");
    if let Some(expr) = values.get(&whole).filter(|_| template.is_literal()) {
        return expr.clone().into();
    }
    let long = values
        .iter()
        .filter(|(value, _)| value.len() >= SHORTEST_PART);
    let long = long
        .map(|(value, expr)| (value.clone(), expr.clone()))
        .collect();
    template.expand_text(|text| put_back(text, &long))
}
