//! Targets as Playwright's locators.

use super::values::{Place, Writer, quote};
use crate::locator::syntax::Target;
use crate::locator::syntax::{Filter, Part, Words};

impl Writer<'_> {
    pub fn locator(&mut self, target: &Target) -> String {
        target
            .parts
            .iter()
            .fold("page.frameLocator()".to_owned(), |scope, part| {
                self.part(&scope, part)
            })
    }

    fn part(&mut self, scope: &str, part: &Part) -> String {
        let name = part.name.as_ref().map(|name| self.words(name, "whole"));
        let selector = part
            .name
            .as_ref()
            .map(Words::template)
            .cloned()
            .unwrap_or_default();
        let mut locator = match (part.kind.as_str(), name) {
            ("css", _) => format!("{scope}.locator({})", self.within(&selector, Place::Css)),
            ("xpath", _) => format!("{scope}.locator(\"xpath=\" + {})", self.text(&selector)),
            ("text", Some(name)) => format!("{scope}.getByText({name})"),
            ("label", Some(name)) => format!("{scope}.getByLabel({name})"),
            ("placeholder", Some(name)) => format!("{scope}.getByPlaceholder({name})"),
            ("title", Some(name)) => format!("{scope}.getByTitle({name})"),
            ("testid", Some(name)) if matches!(part.name, Some(Words::Pattern { .. })) => {
                format!("{scope}.getByTestId({name})")
            }
            ("testid", _) => format!("{scope}.locator(testId({}))", self.text(&selector)),
            ("name", Some(name)) => format!("{scope}.locator(inAnyRole(page, {name}))"),
            (role, name) => {
                let options = name
                    .map(|name| format!(", {{ name: {name} }}"))
                    .unwrap_or_default();
                format!(
                    "{scope}.getByRole({}{options})",
                    quote(if role == "image" { "img" } else { role })
                )
            }
        };
        if !part.is_role() {
            locator += ".filter({ visible: true })";
        }
        for (filter, words) in &part.filters {
            locator = match filter {
                Filter::Has => {
                    format!("{locator}.filter({{ hasText: {} }})", self.words(words, ""))
                }
                Filter::Holds => {
                    format!(
                        "{locator}.filter({{ has: page.getByText({}) }})",
                        self.words(words, "whole")
                    )
                }
                Filter::Under => {
                    format!("(await under({locator}, {}))", self.words(words, "whole"))
                }
                Filter::Near => {
                    self.left_out.insert(
                        "`near` goes by distance alone, and may pick another element".into(),
                    );
                    format!("(await near({locator}, {}))", self.words(words, ""))
                }
            };
        }
        locator
            + &part
                .nth
                .map(|nth| format!(".nth({})", nth - 1))
                .unwrap_or_default()
    }

    /// `wrapper` is the helper for text that must match whole, or empty.
    fn words(&mut self, words: &Words, wrapper: &str) -> String {
        match words {
            Words::Whole(text) if wrapper.is_empty() => self.text(text),
            Words::Whole(text) => format!("{wrapper}({})", self.text(text)),
            Words::Pattern {
                source,
                ignore_case,
            } => {
                format!(
                    "pattern({}{})",
                    self.within(source, Place::Pattern),
                    if *ignore_case { ", \"i\"" } else { "" }
                )
            }
        }
    }
}
