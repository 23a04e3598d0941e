//! Selenium's locators as targets.

use serde_json::Value;

use crate::diagnostic::one_line;
use crate::locator::syntax::Target;
use crate::locator::syntax::{Part, Words};
use crate::skills::Action;
use crate::template::{Template, escape};

/// `own` is the command's locator. XPath gives way to any that says more of the element.
pub fn best<'a>(own: &'a str, alternatives: impl Iterator<Item = &'a str>) -> &'a str {
    let is_telling = |locator: &&str| {
        matches!(
            locator.split_once('='),
            Some(("id" | "name" | "css" | "link" | "linkText", _))
        )
    };
    std::iter::once(own)
        .chain(alternatives)
        .find(is_telling)
        .unwrap_or(own)
}

/// `template` puts in the variables. Selenium takes the first of several matches.
pub fn target(locator: &str, mut template: impl FnMut(&str) -> Template) -> Result<Target, String> {
    let is_plain = |id: &str| {
        id.starts_with(char::is_alphabetic)
            && id
                .chars()
                .all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'))
    };
    let attribute = |name: &str, value: &str| {
        format!(
            "[{name}='{}']",
            value.replace('\\', r"\\").replace('\'', r"\'")
        )
    };
    let (kind, text) = match locator.split_once('=') {
        _ if locator.starts_with(['/', '(']) || locator.starts_with("./") => {
            ("xpath", locator.to_owned())
        }
        Some((_, "")) => return Err("its locator is empty".into()),
        Some(("id", id)) if is_plain(id) => ("css", format!("#{id}")),
        Some((name @ ("id" | "name"), value)) => ("css", attribute(name, value)),
        Some((kind @ ("css" | "xpath"), selector)) => (kind, selector.to_owned()),
        Some(("link" | "linkText", text)) => ("link", one_line(text)),
        Some(("partialLinkText", text)) => {
            let source = template(&one_line(text)).map_text(|text| escape::pattern("", text));
            let name = Some(Words::Pattern {
                source,
                ignore_case: false,
            });
            return Ok(Part {
                name,
                nth: Some(1),
                ..Part::bare("link")
            }
            .into());
        }
        None if is_plain(locator) => ("css", format!("#{locator}, {}", attribute("name", locator))),
        _ => return Err("its locator is of no kind that a target can say".into()),
    };
    Ok(Part {
        nth: Some(1),
        ..Part::named(kind, template(&text))
    }
    .into())
}

/// Gives an element the focus, and does not click it.
pub fn focus(target: &Target) -> Result<Action, String> {
    let text = match &target.last().name {
        Some(Words::Whole(text)) if text.is_literal() => Value::from(text.outline("")),
        _ => return Err("its element cannot be given the focus without a click".into()),
    };
    let element = match target.last().kind.as_str() {
        "css" => format!("document.querySelector({text})"),
        "xpath" => format!("document.evaluate({text}, document).iterateNext()"),
        _ => format!("[...document.links].find((link) => link.innerText.trim() === {text})"),
    };
    Ok(Action::Eval {
        source: format!("{element}.focus()"),
        output: None,
    })
}
