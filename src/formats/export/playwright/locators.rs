//! Writes targets as Playwright's locators.

use super::expressions::{Escape, ExpressionWriter};
use super::javascript::quote;
use crate::locator::syntax::{Filter, Target, TargetPart, TextMatcher};

/// Narrows a locator to visible elements.
pub const ONLY_VISIBLE: &str = ".filter({ visible: true })";

/// The scope that covers the page and its frames.
pub const WHOLE_PAGE: &str = "page.frameLocator()";

/// Returns an expression for the locator of `target`.
pub fn locator(writer: &mut ExpressionWriter, target: &Target) -> String {
    locator_inside(writer, WHOLE_PAGE, target)
}

/// Returns the same for a field inside `record`, or for a condition. Neither is waited for.
pub fn optional_locator(writer: &mut ExpressionWriter, scope: &str, target: &Target) -> String {
    writer.looks_once = true;
    let locator = locator_inside(writer, scope, target);
    writer.looks_once = false;
    locator
}

/// Returns an expression for the locator of `target` inside the locator `scope`.
fn locator_inside(writer: &mut ExpressionWriter, scope: &str, target: &Target) -> String {
    let mut locator = scope.to_owned();
    for part in &target.parts {
        locator = locate_within(writer, &locator, part);
    }
    locator
}

/// Returns a locator for `part` inside the locator `scope`.
fn locate_within(writer: &mut ExpressionWriter, scope: &str, part: &TargetPart) -> String {
    let mut locator = format!("{scope}.{}", query(writer, part));

    // A query by role leaves out hidden elements by itself.
    if !part.is_role() {
        locator.push_str(ONLY_VISIBLE);
    }
    for (filter, words) in &part.filters {
        locator = apply_filter(writer, &locator, filter, words);
    }

    // A target counts from 1, and Playwright from 0.
    if let Some(nth) = part.nth {
        locator.push_str(&format!(".nth({})", nth - 1));
    }
    locator
}

/// Returns the method call that finds elements of the part's kind and name.
fn query(writer: &mut ExpressionWriter, part: &TargetPart) -> String {
    let name = part.name.as_ref().map(|name| whole_match(writer, name));
    let selector = part
        .name
        .as_ref()
        .map(TextMatcher::template)
        .cloned()
        .unwrap_or_default();
    let is_pattern = matches!(part.name, Some(TextMatcher::Pattern { .. }));

    match (part.kind.as_str(), name) {
        ("css", _) => format!("locator({})", writer.escaped(&selector, Escape::Css)),
        ("xpath", _) => format!("locator(\"xpath=\" + {})", writer.text(&selector)),
        ("text", Some(name)) => format!("getByText({name})"),
        ("label", Some(name)) => format!("getByLabel({name})"),
        ("placeholder", Some(name)) => format!("getByPlaceholder({name})"),
        ("title", Some(name)) => format!("getByTitle({name})"),
        ("testid", Some(name)) if is_pattern => format!("getByTestId({name})"),
        ("testid", _) => format!("locator(testId({}))", writer.text(&selector)),
        ("name", Some(name)) => format!("locator(inAnyRole(page, {name}))"),
        (role, Some(name)) => format!("getByRole({}, {{ name: {name} }})", aria_role(role)),
        (role, None) => format!("getByRole({})", aria_role(role)),
    }
}

/// Returns a string literal for Playwright's name of a role.
fn aria_role(role: &str) -> String {
    quote(if role == "image" { "img" } else { role })
}

fn apply_filter(
    writer: &mut ExpressionWriter,
    locator: &str,
    filter: &Filter,
    words: &TextMatcher,
) -> String {
    match filter {
        Filter::Has => {
            let text = partial_match(writer, words);
            format!("{locator}.filter({{ hasText: {text} }})")
        }
        Filter::Holds => {
            let text = whole_match(writer, words);
            format!("{locator}.filter({{ has: page.getByText({text}) }})")
        }
        Filter::Under => {
            let header = whole_match(writer, words);
            let waits = if writer.looks_once { ", 0" } else { "" };
            format!("(await under({locator}, {header}{waits}))")
        }
        Filter::Near => {
            writer.leave_out("`near` goes by distance alone, and may pick another element");
            let text = partial_match(writer, words);
            format!("(await near({locator}, {text}))")
        }
    }
}

/// Returns an expression that matches a text only if all of it is `words`, or a pattern fits it.
fn whole_match(writer: &mut ExpressionWriter, words: &TextMatcher) -> String {
    match words {
        TextMatcher::Quoted(text) => format!("whole({})", writer.text(text)),
        TextMatcher::Pattern { .. } => partial_match(writer, words),
    }
}

/// Returns an expression that matches a text that has `words` anywhere in it.
fn partial_match(writer: &mut ExpressionWriter, words: &TextMatcher) -> String {
    match words {
        TextMatcher::Quoted(text) => writer.text(text),
        TextMatcher::Pattern {
            source,
            ignore_case: false,
        } => writer.pattern(source),
        TextMatcher::Pattern {
            source,
            ignore_case: true,
        } => {
            format!(
                "pattern({}, \"i\")",
                writer.escaped(source, Escape::Pattern)
            )
        }
    }
}
