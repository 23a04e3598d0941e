//! Writes a pattern for a value that has gained other text around it.

use itertools::Itertools;
use regex::Regex;

use crate::template::{Pattern, Template, escape};

/// What a site may put around a name without changing its meaning: a number in a list, a count, or
/// a figure such as a version. Words are never cut off, as `Not paid` would become `paid`.
const DECORATED_NAMES: [&str; 3] = [
    r"^\d+[.)] (.+)$",
    r"^(.+) \(\d+\)$",
    r"^(.+): [\^~<>=]*\d[\d.]*$",
];

/// The same decorations, for a list. A list leaves out a member that its pattern does not match, so
/// these match every text.
const DECORATED_MEMBERS: [&str; 3] = [
    r"^(?:\d+[.)] )?(.+)$",
    r"^(.+?)(?: \(\d+\))?$",
    r"^(.+?)(?:: [\^~<>=]*\d[\d.]*)?$",
];

/// Finds, among the other words of `text`, the only number that has the form of `old`.
///
/// Returns a pattern for any number of that form, and the number that was found.
pub fn extract_number(old: &str, text: &str) -> Option<(Pattern, String)> {
    let is_digit = |character: char| character.is_ascii_digit();
    let start = old.find(is_digit)?;
    let end = old.rfind(is_digit)? + 1;
    let is_one_number = old[start..end]
        .chars()
        .all(|character| is_digit(character) || matches!(character, '.' | ','));
    if !is_one_number {
        return None;
    }

    let prefix = escape::pattern("", &old[..start]);
    let suffix = escape::pattern("", &old[end..]);
    let source = format!(r"{prefix}\d+(?:[.,]\d+)*{suffix}");
    let regex = Regex::new(&source).ok()?;
    let found = regex.find_iter(text).exactly_one().ok()?;
    if found.as_str() == text {
        return None;
    }

    // A sign, a currency or a scale beside the number is part of its value, and the pattern would
    // cut it off.
    let is_sign = |character: char| "-−".contains(character) || character.is_uppercase();
    let has_sign = text[..found.start()].ends_with(is_sign);
    let has_scale = text[found.end()..].starts_with(['k', 'K', 'M']);
    if has_sign || has_scale {
        return None;
    }
    Some((
        Pattern(Template::literal(&source)),
        found.as_str().to_owned(),
    ))
}

/// Finds a value in `text` that stands after its old `label` and a colon, or that is decorated.
///
/// Returns a pattern for any value in that place, and the value that was found.
pub fn extract_text(label: &str, text: &str) -> Option<(Pattern, String)> {
    let label = label.trim_end_matches(':').trim();
    let mut sources = Vec::new();
    if !label.is_empty() {
        for colon in [":", " :"] {
            sources.push(format!(r"^{}{colon}\s*(.+)$", escape::pattern("", label)));
        }
    }
    sources.extend(DECORATED_NAMES.map(str::to_owned));
    first_that_cuts(sources, text)
}

/// Finds a member of a list in `text`, where it is decorated.
pub fn extract_member(text: &str) -> Option<(Pattern, String)> {
    first_that_cuts(DECORATED_MEMBERS.map(str::to_owned), text)
}

/// Returns the first of some patterns that finds only a part of `text`, and that part.
fn first_that_cuts(
    sources: impl IntoIterator<Item = String>,
    text: &str,
) -> Option<(Pattern, String)> {
    sources.into_iter().find_map(|source| {
        let value = Regex::new(&source).ok()?.captures(text)?.get(1)?.as_str();
        (value != text).then(|| (Pattern(Template::literal(&source)), value.to_owned()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_extracted_only_when_it_is_the_one_of_its_form() {
        for (old, text, expected) in [
            ("$5.00", "Now $1,200.50 for 2", Some("$1,200.50")),
            ("$5.00", "Was $6.00, now $5.00", None),
            ("$5.00", "$6.00", None),
            ("12", "1.2k", None),
            ("$5.00", "MX$90.00", None),
            ("Paid", "Not Paid", None),
        ] {
            let found = extract_number(old, text).map(|(_pattern, found)| found);
            assert_eq!(found.as_deref(), expected, "{text}");
        }
    }

    #[test]
    fn a_text_is_cut_only_from_its_own_label_and_from_figures() {
        for (text, expected) in [
            ("State: Paid", Some("Paid")),
            ("State : Paid", Some("Paid")),
            ("3. Paid", Some("Paid")),
            ("Paid (12)", Some("Paid")),
            ("Paid: ^4.1.0", Some("Paid")),
            ("Former state: Paid", None),
            ("Not Paid", None),
            ("Paid (in part)", None),
            ("Paid: no", None),
        ] {
            let found = extract_text("State", text).map(|(_pattern, found)| found);
            assert_eq!(found.as_deref(), expected, "{text}");
        }
    }
}
