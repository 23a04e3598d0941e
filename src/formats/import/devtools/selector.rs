//! Turns the Recorder's selectors into targets, and picks the best of them.

use regex::Regex;

use super::recording::{FlowStep, Selector};
use crate::diagnostic::one_line;
use crate::formats::import::steps::{SkipReason, part_matching};
use crate::locator::syntax::{Target, TargetPart};
use crate::template::{Template, escape};

/// A text of this length may be only the start of the element's text.
///
/// The Recorder keeps the shortest start that is unique, from 12 characters, and then trims it.
const MIN_TRUNCATED_TEXT_LENGTH: usize = 11;

/// The kinds of target, from the least likely to break in a redesign to the most.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Preference {
    AccessibleName,
    Text,
    Css,
    RoleAlone,
    XPath,

    /// The text of a field, which is only what was typed into it.
    TypedText,
}

/// Returns the target for the step's selector that a redesign is least likely to break.
pub fn best_target(step: &FlowStep) -> Result<Target, SkipReason> {
    let targets = step.selectors.iter().filter_map(to_target);
    targets
        .min_by_key(|target| preference(target, step))
        .ok_or(SkipReason::NoUsableSelector)
}

fn preference(target: &Target, step: &FlowStep) -> Preference {
    let element = target.last();
    match element.kind.as_str() {
        "text" if step.kind == "change" => Preference::TypedText,
        "text" => Preference::Text,
        "css" => Preference::Css,
        _ if element.name.is_none() => Preference::RoleAlone,
        "xpath" => Preference::XPath,
        _ => Preference::AccessibleName,
    }
}

/// Returns `None` if the selector is empty, or has a part that a target cannot express.
fn to_target(selector: &Selector) -> Option<Target> {
    let mut parts = Vec::new();
    for part in selector.parts() {
        parts.push(to_part(part)?);
    }

    if parts.is_empty() {
        return None;
    }
    Some(Target { parts })
}

fn to_part(selector: &str) -> Option<TargetPart> {
    match selector.split_once('/') {
        Some(("aria", query)) => aria_part(query),
        Some(("text", text)) => text_part(text),
        Some(("xpath", path)) => named_part("xpath", path),
        Some(("pierce", css)) => named_part("css", css),
        _ => named_part("css", selector),
    }
}

fn named_part(kind: &str, name: &str) -> Option<TargetPart> {
    if name.trim().is_empty() {
        return None;
    }
    Some(TargetPart::named(kind, Template::literal(name)))
}

fn text_part(text: &str) -> Option<TargetPart> {
    if text.chars().count() < MIN_TRUNCATED_TEXT_LENGTH {
        return named_part("text", &one_line(text));
    }

    let pattern = escape::pattern("", &one_line(text));
    Some(part_matching("text", Template::literal(&pattern)))
}

/// Converts an ARIA query, such as `Search[role="button"]`.
fn aria_part(query: &str) -> Option<TargetPart> {
    let attribute_pattern = Regex::new(r#"\[\s*(role|name)\s*=\s*(?:"([^"]*)"|'([^']*)')\s*\]"#)
        .expect("a fixed pattern");
    let attribute = |wanted: &str| {
        attribute_pattern.captures_iter(query).find_map(|found| {
            let (_, [name, value]) = found.extract();
            (name == wanted).then_some(value)
        })
    };

    let role = attribute("role");
    if role.is_some_and(|role| !TargetPart::is_known_role(role)) {
        return None;
    }

    let name = match attribute("name") {
        Some(name) => one_line(name),
        None => one_line(&attribute_pattern.replace_all(query, "")),
    };

    // The glyph of an icon font is not a name that a person reads.
    if !name.contains(char::is_alphanumeric) {
        return role.map(TargetPart::bare);
    }
    Some(TargetPart::named(
        role.unwrap_or("name"),
        Template::literal(&name),
    ))
}
