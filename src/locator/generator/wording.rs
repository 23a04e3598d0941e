//! Turns a page's text into text that a target can quote, and that will still match next time.

use std::sync::LazyLock;

use regex::Regex;

use super::ranking::{MAX_NAME_BYTES, MIN_DISTINCTIVE_VALUE_BYTES, VAGUE_ROLES};
use super::values::{Values, parameterize_text};
use crate::locator::similarity::{mentions, split_words};
use crate::locator::syntax::{TargetPart, TextMatcher};
use crate::secret::scrub;
use crate::template::{self, Scope, Template, escape};

/// Matches a number that changes from day to day: a count in brackets, a price, or a number at the
/// very start. A number among words, as in "Address line 1", is part of the name.
static CHANGING_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\\?\(\d+\\?\)|\\?\p{Sc} ?\d[\d,]*(\\?\.\d+)?|^\d+\b").expect("a fixed pattern")
});

/// Matches any number in text that has been escaped for a regular expression.
static ESCAPED_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\d[\d,]*(\\\.\d+)?").expect("a fixed pattern"));

/// The pattern that a target uses in place of a number.
const ANY_NUMBER: &str = r"[\d.,]+";

/// Decides how a page's text is written in a target, and which text cannot be used at all.
pub(super) struct Wording<'a> {
    pub scope: &'a Scope,

    /// The values that the target must use through their templates.
    pub required: &'a Values,

    /// What the old step called its control. It may be empty.
    pub old_name: &'a str,
}

impl Wording<'_> {
    /// Returns a part of the given kind that is named by `text`.
    ///
    /// The name has templates for the required values, and is a pattern if some of it will change.
    pub fn named(&self, kind: &str, text: &str) -> Option<TargetPart> {
        Some(TargetPart::matching(kind, self.matcher(text)?))
    }

    /// Returns a `css` part for each of the selectors that is the same in every run.
    pub fn css_parts(&self, selectors: &[String]) -> Vec<TargetPart> {
        selectors
            .iter()
            .filter_map(|selector| self.constant(selector))
            .map(|selector| TargetPart::named("css", selector))
            .collect()
    }

    /// Returns `text` as a literal, if it is usable and shows no required value.
    pub fn constant(&self, text: &str) -> Option<Template> {
        self.template(text).filter(Template::is_literal)
    }

    /// Returns a pattern for a text that ends with a figure in brackets, as `Top seller (week 12)`
    /// does. The figure will differ in other runs.
    pub fn start_before_figure(&self, text: &str) -> Option<TextMatcher> {
        let (start, note) = text.strip_suffix(')')?.split_once(" (")?;
        if !note.contains(char::is_numeric) {
            return None;
        }
        let start = self.constant(start)?.with_placeholder("");
        let source = format!(r"^{} \(", escape::pattern("", &start));
        Some(case_sensitive(Template::literal(&source)))
    }

    fn matcher(&self, text: &str) -> Option<TextMatcher> {
        if self.is_old_name_with_state(text) {
            let name = escape::pattern("", self.old_name);
            return Some(case_sensitive(Template::literal(&format!("^{name}:"))));
        }

        let template = self.template(text)?;
        if CHANGING_NUMBER.is_match(&template.with_placeholder(" x ")) {
            return Some(case_sensitive(pattern_with_any_numbers(&template)));
        }
        Some(TextMatcher::Quoted(template))
    }

    /// Returns whether `text` is the old name followed by a state, as in "Sort by: Price".
    fn is_old_name_with_state(&self, text: &str) -> bool {
        if self.old_name.is_empty() {
            return false;
        }
        let Some(after_name) = text.strip_prefix(self.old_name) else {
            return false;
        };
        after_name.starts_with(':') && after_name.len() > ": ".len()
    }

    /// Returns `text` with a template for each required value.
    ///
    /// Returns `None` if the text is empty, is too long, contains a secret, or shows anything else
    /// that belongs to this run.
    fn template(&self, text: &str) -> Option<Template> {
        if text.is_empty() || text.len() > MAX_NAME_BYTES {
            return None;
        }
        let contains_secret = *scrub(text) != text;
        if contains_secret {
            return None;
        }

        let template = parameterize_text(text, self.required);
        if self.belongs_to_this_run(&template.with_placeholder(" ")) {
            return None;
        }
        Some(template)
    }

    fn belongs_to_this_run(&self, text: &str) -> bool {
        if text.contains(&self.scope.run_id) {
            return true;
        }
        let values = self.scope.named_values();
        values.values().any(|value| shows_value(text, value))
    }
}

/// Returns `role`, if a target can name it and it says enough to find an element by.
pub(super) fn usable_role(role: &str) -> Option<&str> {
    let is_usable = TargetPart::is_known_role(role) && !VAGUE_ROLES.contains(&role);
    is_usable.then_some(role)
}

/// Returns whether `text` shows `value`. For an email address, a word from before the `@` is
/// enough, because sites greet their users by it.
fn shows_value(text: &str, value: &str) -> bool {
    let is_shown = |part: &str| part.len() >= MIN_DISTINCTIVE_VALUE_BYTES && mentions(text, part);

    if is_shown(value) {
        return true;
    }
    let Some((local_part, _domain)) = value.split_once('@') else {
        return false;
    };
    split_words(local_part).iter().any(|word| is_shown(word))
}

/// Returns an anchored pattern that matches `name` whatever its numbers are.
fn pattern_with_any_numbers(name: &Template) -> Template {
    let body = name.map_text(|text| {
        let escaped = escape::pattern("", text);
        ESCAPED_NUMBER
            .replace_all(&escaped, ANY_NUMBER)
            .into_owned()
    });

    let mut parts = vec![template::TemplatePart::Text("^".into())];
    parts.extend_from_slice(body.parts());
    parts.push(template::TemplatePart::Text("$".into()));
    Template::from_iter(parts)
}

fn case_sensitive(source: Template) -> TextMatcher {
    TextMatcher::Pattern {
        source,
        ignore_case: false,
    }
}
