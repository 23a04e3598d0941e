//! Tells the data in a name from the words that the site always shows. These are pure functions.

use std::sync::LazyLock;

use regex::Regex;

use super::dates::{Piece, to_template};
use crate::locator::similarity::{is_same_text, mentions};
use crate::locator::syntax::{Target, TextMatcher};
use crate::outcome::Outputs;
use crate::skills::strings_in;
use crate::template::{Template, TemplatePart, escape};

/// Matches a word with several digits, such as a flight's number, a time or a price.
static CODE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b\p{Lu}*-?\d[\d:.,/-]*\d\p{Lu}*\b").expect("a fixed pattern"));

/// Matches what marks a text as a detail of the value beside it: a figure, an abbreviation, or a
/// bracket or a comma at its start.
static DETAIL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\d|\b\p{Lu}{3}\b|^\s*[(,]").expect("a fixed pattern"));

/// Matches each run of digits and of capitals in a code.
static CODE_RUN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\d+|\p{Lu}+|.").expect("a fixed pattern"));

/// A shorter value is in any target by chance.
const MIN_OUTPUT_CHARS: usize = 3;

/// Returns the matcher for a name, without the data that stands beside an input in it.
///
/// All that an option of a list says beside the input is data, as in "Oslo Gardermoen".
pub(super) fn matcher_for(pieces: &[Piece], is_option: bool, owner_text: &str) -> TextMatcher {
    let is_data = |piece: &Piece| {
        matches!(piece, Piece::Text(text)
            if text.contains(char::is_alphanumeric)
                && (is_option || DETAIL.is_match(text))
                && !mentions(owner_text, text.trim()))
    };
    let has_value = pieces.iter().any(|piece| matches!(piece, Piece::Value(_)));
    if !(has_value && pieces.iter().any(is_data))
        && let Some(template) = to_template(pieces)
    {
        return TextMatcher::Quoted(template);
    }

    let mut parts = Vec::new();
    let mut add = |text: &str| parts.push(TemplatePart::Text(text.to_owned()));
    if !pieces.first().is_some_and(is_data) {
        add("^");
    }
    for (index, piece) in pieces.iter().enumerate() {
        let part = match piece {
            Piece::Value(expr) => TemplatePart::Value(expr.clone()),
            Piece::OrdinalSuffix(_) => TemplatePart::Text("[a-z][a-z]".to_owned()),
            Piece::Text(text) if !is_data(piece) => TemplatePart::Text(escape::pattern("", text)),
            Piece::Text(_) if index == 0 => TemplatePart::Text(r"(^|\W)".to_owned()),
            Piece::Text(_) if index + 1 == pieces.len() => TemplatePart::Text(r"(\W|$)".to_owned()),
            Piece::Text(_) => TemplatePart::Text(r"\W(.*\W)?".to_owned()),
        };
        parts.push(part);
    }
    if !pieces.last().is_some_and(is_data) {
        parts.push(TemplatePart::Text("$".to_owned()));
    }

    TextMatcher::Pattern {
        source: parts.into_iter().collect(),
        ignore_case: true,
    }
}

/// Returns the first code in a text that the skill's owner has not written.
pub(super) fn code_in<'a>(text: &'a str, owner_text: &str) -> Option<&'a str> {
    let mut codes = CODE.find_iter(text).map(|code| code.as_str());
    codes.find(|code| !mentions(owner_text, code))
}

/// Returns a pattern for a name that matches it whatever its codes are.
pub(super) fn with_any_codes(name: &str) -> TextMatcher {
    let mut source = String::from("^");
    let mut done = 0;
    for code in CODE.find_iter(name) {
        source += &escape::pattern("", &name[done..code.start()]);
        for run in CODE_RUN.find_iter(code.as_str()).map(|run| run.as_str()) {
            if run.starts_with(char::is_numeric) {
                source += r"\d+";
            } else if run.starts_with(char::is_uppercase) {
                source += r"\w+";
            } else {
                source += &escape::pattern("", run);
            }
        }
        done = code.end();
    }
    source += &escape::pattern("", &name[done..]);

    TextMatcher::Pattern {
        source: Template::literal(&(source + "$")),
        ignore_case: false,
    }
}

/// Returns the fixed texts by which a target picks a record, such as `SK760` in `row holds "SK760"`.
pub(super) fn record_keys(target: &Target) -> Vec<String> {
    let mut keys = Vec::new();
    for part in &target.parts {
        let contents = part
            .filters
            .iter()
            .filter(|(filter, _)| filter.looks_inside());
        for (_, matcher) in contents {
            keys.extend(fixed_text(matcher));
        }
        if !part.is_selector() {
            let name = part.name.as_ref().and_then(fixed_text);
            keys.extend(name.filter(|name| CODE.is_match(name)));
        }
    }
    keys
}

/// Returns the value of an output that a target spells out, unless the skill's owner wrote it.
pub fn output_in_target(target: &Target, outputs: &Outputs, owner_text: &str) -> Option<String> {
    let keys = record_keys(target);
    let is_in_key = |value: &str| {
        keys.iter()
            .any(|key| is_same_text(key, value) || (CODE.is_match(value) && mentions(key, value)))
    };

    let mut values = outputs.values().flat_map(strings_in);
    let found = values.find(|value| {
        value.chars().count() >= MIN_OUTPUT_CHARS
            && is_in_key(value)
            && !mentions(owner_text, value)
    });
    found.map(str::to_owned)
}

fn fixed_text(matcher: &TextMatcher) -> Option<String> {
    match matcher {
        TextMatcher::Quoted(text) if text.is_literal() => Some(text.with_placeholder(" ")),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::locator::syntax::TargetPart;
    use crate::template::Expr;

    fn shown(matcher: TextMatcher) -> String {
        TargetPart::matching("link", matcher).to_string()[5..].to_owned()
    }

    #[test]
    fn data_beside_an_input_is_left_out() {
        for (before, after, is_option, expected) in [
            ("", " (OSL)", false, r"/^{{ city }}(\W|$)/i"),
            ("", " Gardermoen", true, r"/^{{ city }}(\W|$)/i"),
            ("OSL ", "", false, r"/(^|\W){{ city }}$/i"),
            ("Fly to ", ", Norway", false, r"/^Fly to {{ city }}(\W|$)/i"),
            (
                "Add ",
                " to the trip",
                false,
                r#""Add {{ city }} to the trip""#,
            ),
            (
                "",
                " (all airports)",
                true,
                r#""{{ city }} (all airports)""#,
            ),
        ] {
            let mut pieces = vec![
                Piece::Text(before.into()),
                Piece::Value(Expr::Name("city".into())),
                Piece::Text(after.into()),
            ];
            pieces.retain(|piece| *piece != Piece::Text(String::new()));
            let matcher = matcher_for(&pieces, is_option, "Choose (all airports)");
            assert_eq!(shown(matcher), expected);
        }
    }

    #[test]
    fn a_code_is_matched_by_its_shape() {
        assert_eq!(
            shown(with_any_codes("Book SK760 at 07:15")),
            r"/^Book \w+\d+ at \d+:\d+$/"
        );
        assert_eq!(code_in("Address line 1, 2FA, S3", ""), None);
        assert_eq!(code_in("Report 2024", "The report of 2024"), None);
    }

    #[test]
    fn a_target_may_not_pick_its_record_by_an_output() {
        let outputs = json!({"all": [{"flight": "SK760", "state": "Shipped"}]});
        let found = |target: &str, goal| {
            output_in_target(&target.parse().unwrap(), outputs.as_object().unwrap(), goal)
        };
        assert_eq!(found(r#"row holds "SK760" >> cell"#, "").unwrap(), "SK760");
        assert_eq!(found(r#"button "Book SK760""#, "").unwrap(), "SK760");
        assert_eq!(found(r#"row holds "SK760""#, "Find SK760"), None);
        assert_eq!(found(r#"tab "Shipped""#, ""), None);
    }
}
