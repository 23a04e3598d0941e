//! Writes the target for a calendar's day that shows only its number.
//!
//! The number alone would pick that day of whichever month is shown, so the target names the month.

use super::dates::KnownDates;
use crate::browser::{Ancestor, Element, ElementHandle};
use crate::locator::similarity::mentions;
use crate::locator::syntax::{Filter, Target, TargetPart, TextMatcher};
use crate::runner::Execution;
use crate::template::{Expr, Template, TemplatePart};

/// A page with this many bare numbers of one role shows a month.
const MIN_DAYS_IN_CALENDAR: usize = 20;

/// Returns whether a control of this kind and name is one of the days of a month.
pub(super) async fn is_day(execution: &Execution<'_>, kind: &str, name: &str) -> bool {
    if !name.parse::<u8>().is_ok_and(|day| (1..=31).contains(&day)) {
        return false;
    }
    let any_day = TextMatcher::Pattern {
        source: Template::literal(r"^[0-3]?\d$"),
        ignore_case: false,
    };
    let days = execution
        .find(&TargetPart::matching(kind, any_day).into())
        .await;
    days.is_ok_and(|days| days.len() >= MIN_DAYS_IN_CALENDAR)
}

/// Returns a target that finds only this day, by the date in an attribute or by its month's name.
pub(super) async fn target_for_day(
    execution: &Execution<'_>,
    dates: &KnownDates,
    handle: &ElementHandle,
    element: &Element,
    kind: &str,
) -> Option<Target> {
    let number = element.name_or_text();
    let date = dates.on_day_of_month(number)?;
    let formatted =
        |format: &str| Template::from(Expr::Date(Box::new(date.clone()), format.into()));
    let day = TargetPart::named(
        kind,
        formatted(if number.starts_with('0') { "%d" } else { "%-d" }),
    );

    let mut candidates = Vec::new();
    let iso_date = execution.scope.text(&Template::from(date.clone())).ok()?;
    for (attribute, _) in element
        .attributes
        .iter()
        .filter(|(_, value)| **value == iso_date)
    {
        let selector = Template::from_iter([
            TemplatePart::Text(format!("[{attribute}='")),
            TemplatePart::Value(date.clone()),
            TemplatePart::Text("']".to_owned()),
        ]);
        candidates.push(Target::from(TargetPart::named("css", selector)));
    }

    let ancestors = handle.self_and_ancestors().await.ok()?;
    for month in [formatted("%B"), formatted("%b")] {
        let name = execution.scope.text(&month).ok()?;
        let shows_month =
            |level: &&Ancestor| level.pieces.iter().any(|piece| mentions(piece, &name));
        for container in ancestors
            .iter()
            .find(shows_month)
            .into_iter()
            .flat_map(ways_to_name)
        {
            let container = container.with_filter(Filter::Has, month.clone());
            candidates.push(Target::from(day.clone()).inside(container));
        }
    }

    for candidate in candidates {
        if execution
            .find(&candidate)
            .await
            .is_ok_and(|found| found == [handle.clone()])
        {
            return Some(candidate);
        }
    }
    None
}

fn ways_to_name(container: &Ancestor) -> Vec<TargetPart> {
    let mut parts = Vec::new();
    if container.role != "generic" && TargetPart::is_known_role(&container.role) {
        parts.push(TargetPart::bare(&container.role));
    }
    for selector in container.selectors.iter().chain([&container.tag]) {
        parts.push(TargetPart::named("css", Template::literal(selector)));
    }
    parts
}
