//! Rejects a `read` step that would be useless in a later run.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::error::Refusal;
use crate::locator::similarity::mentions;
use crate::skills::{ReadAction, strings_in};
use crate::template::Template;

/// Matches the parts of a pattern that are not literal text: escapes, character classes, and counts
/// such as the one in `\d{2}`.
static PATTERN_SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\\[dwsDWSb]|\\|\{\d+,?\d*\}|\[[^\]]*\]").expect("a fixed pattern")
});

/// Refuses a read that found nothing, or that names its own value and so could never read another.
///
/// Of a list, only the first item is checked.
pub(super) fn check_read(read: &ReadAction, value: &Value) -> Result<(), Refusal> {
    let text = strings_in(value).first().copied().unwrap_or_default();
    let is_empty_list = read.list.empty.is_some() && value.as_array().is_some_and(Vec::is_empty);
    if is_empty_list {
        return Ok(());
    }
    if text.is_empty() {
        return Err(Refusal::EmptyRead);
    }

    for template in search_texts(read) {
        let outline = template.with_placeholder(" ");
        let literal_text = PATTERN_SYNTAX.replace_all(&outline, "");
        if mentions(&literal_text, text) {
            return Err(Refusal::ReadNamesItsValue);
        }
    }
    Ok(())
}

/// Returns the texts that a read finds its value by: its target's names and filters, and its
/// pattern. Selectors do not count.
fn search_texts(read: &ReadAction) -> Vec<&Template> {
    let mut texts = Vec::new();
    for part in read.target.parts.iter().filter(|part| !part.is_selector()) {
        if let Some(name) = &part.name {
            texts.push(name.template());
        }
        texts.extend(part.filters.iter().map(|(_, words)| words.template()));
    }
    if let Some(pattern) = &read.pattern {
        texts.push(&pattern.0);
    }
    texts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::template::Pattern;

    #[test]
    fn a_read_may_not_name_its_own_value() {
        let cases = [
            (r#"text "$4.25""#, None, "$4.25", false),
            (r"text /\$4\.25/", None, "$4.25", false),
            ("status", Some(r"(12) left"), "12", false),
            ("status", None, "", false),
            ("status", Some(r"(\d{2}) left"), "2", true),
            (r#"css "td:nth-child(2)""#, None, "2", true),
            (r#"text "{{ count }}""#, None, "2", true),
        ];
        for (target, pattern, value, is_accepted) in cases {
            let read = ReadAction {
                target: target.parse().unwrap(),
                output: "x".into(),
                attribute: None,
                pattern: pattern.map(|pattern| Pattern(Template::literal(pattern))),
                all: false,
                list: Box::default(),
            };
            assert_eq!(
                check_read(&read, &value.into()).is_ok(),
                is_accepted,
                "{target}"
            );
        }
    }
}
