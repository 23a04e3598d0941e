//! Turns Selenium's locators into targets.

use serde_json::Value;

use crate::diagnostic::one_line;
use crate::formats::import::steps::{SkipReason, part_matching};
use crate::locator::syntax::{Target, TargetPart, TextMatcher};
use crate::skills::Action;
use crate::template::{Template, escape};

/// The kinds of locator that say more about an element than XPath does.
const DESCRIPTIVE_KINDS: [&str; 5] = ["id", "name", "css", "link", "linkText"];

/// Returns the first locator of a descriptive kind, or else the command's `primary` one.
pub fn best<'a>(primary: &'a str, alternatives: impl Iterator<Item = &'a str>) -> &'a str {
    let mut locators = std::iter::once(primary).chain(alternatives);
    locators
        .find(|locator| is_descriptive(locator))
        .unwrap_or(primary)
}

/// Converts a locator. `to_template` turns a text that may hold variables into a template.
pub fn to_target(
    locator: &str,
    to_template: impl FnOnce(&str) -> Template,
) -> Result<Target, SkipReason> {
    if locator.starts_with(['/', '(']) || locator.starts_with("./") {
        return Ok(first_match(TargetPart::named(
            "xpath",
            to_template(locator),
        )));
    }

    let (kind, text) = match locator.split_once('=') {
        Some((_, "")) => return Err(SkipReason::EmptyLocator),
        Some(("id", id)) if is_css_identifier(id) => ("css", format!("#{id}")),
        Some((attribute @ ("id" | "name"), value)) => ("css", attribute_selector(attribute, value)),
        Some((kind @ ("css" | "xpath"), selector)) => (kind, selector.to_owned()),
        Some(("link" | "linkText", text)) => ("link", one_line(text)),
        Some(("partialLinkText", text)) => {
            let pattern = to_template(&one_line(text)).map_text(|text| escape::pattern("", text));
            return Ok(first_match(part_matching("link", pattern)));
        }
        // A locator without a kind is an id or a name.
        None if is_css_identifier(locator) => {
            let by_name = attribute_selector("name", locator);
            ("css", format!("#{locator}, {by_name}"))
        }
        _ => return Err(SkipReason::UnknownLocator),
    };
    Ok(first_match(TargetPart::named(kind, to_template(&text))))
}

/// Returns a target for the first element that `part` matches, which is the one Selenium takes.
pub fn first_match(part: TargetPart) -> Target {
    TargetPart {
        nth: Some(1),
        ..part
    }
    .into()
}

/// Returns an action that gives an element the focus without clicking it.
pub fn focus(target: &Target) -> Result<Action, SkipReason> {
    let part = target.last();
    let quoted = match &part.name {
        Some(TextMatcher::Quoted(text)) if text.is_literal() => {
            Value::from(text.with_placeholder(""))
        }
        _ => return Err(SkipReason::CannotFocus),
    };

    let element = match part.kind.as_str() {
        "css" => format!("document.querySelector({quoted})"),
        "xpath" => format!("document.evaluate({quoted}, document).iterateNext()"),
        _ => format!("[...document.links].find((link) => link.innerText.trim() === {quoted})"),
    };
    Ok(Action::Eval {
        source: format!("{element}.focus()"),
        output: None,
    })
}

fn is_descriptive(locator: &str) -> bool {
    locator
        .split_once('=')
        .is_some_and(|(kind, _)| DESCRIPTIVE_KINDS.contains(&kind))
}

/// Returns whether `id` can follow `#` in a selector without being escaped.
fn is_css_identifier(id: &str) -> bool {
    let is_allowed = |character: char| character.is_alphanumeric() || "-_".contains(character);
    id.starts_with(char::is_alphabetic) && id.chars().all(is_allowed)
}

fn attribute_selector(attribute: &str, value: &str) -> String {
    let escaped = value.replace('\\', r"\\").replace('\'', r"\'");
    format!("[{attribute}='{escaped}']")
}
