//! Escapes a template's values, with one function for each context that a value can be put in.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Takes the text that has been rendered so far and the next value, and returns the escaped value.
pub type Escape = fn(before: &str, value: &str) -> String;

/// Everything but the unreserved characters of a URL.
const URL_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

const REGEX_METACHARACTERS: &str = r"\^$.*+?()[]{}|/";

/// XPath has no escapes, so a quote inside a literal becomes this character until [`close_xpath`].
const QUOTE_PLACEHOLDER: char = '\u{e000}';

/// Leaves the value as it is.
pub fn none(_before: &str, value: &str) -> String {
    value.to_owned()
}

/// Escapes a value in a URL. A value at the very start is a URL itself, and is left as it is.
/// Anywhere else a value is one component.
pub fn url(before: &str, value: &str) -> String {
    if before.is_empty() {
        value.to_owned()
    } else {
        form(before, value)
    }
}

/// Percent-encodes a value in a form's body.
pub fn form(_before: &str, value: &str) -> String {
    utf8_percent_encode(value, URL_COMPONENT).to_string()
}

/// Escapes a value in a regular expression, in a way that JavaScript and Rust read alike.
pub fn pattern(_before: &str, value: &str) -> String {
    let mut escaped = String::new();
    for character in value.chars() {
        if REGEX_METACHARACTERS.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// Escapes a value inside the quotes of a JSON string.
pub fn json_string(_before: &str, value: &str) -> String {
    let quoted = serde_json::Value::from(value).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// Escapes a value as one segment of a JSON pointer.
pub fn json_pointer(_before: &str, value: &str) -> String {
    value.replace('~', "~0").replace('/', "~1")
}

/// Escapes a value in a CSS selector. Hex escapes work both in a string and in an identifier.
pub fn css(before: &str, value: &str) -> String {
    let starts_identifier = before.ends_with(['#', '.', '=']);

    let mut escaped = String::new();
    for (index, character) in value.chars().enumerate() {
        let is_word_character = character.is_alphanumeric() || character == '_';
        let is_leading_digit = starts_identifier && index == 0 && character.is_ascii_digit();

        if is_word_character && !is_leading_digit {
            escaped.push(character);
        } else {
            escaped += &format!("\\{:06x} ", u32::from(character));
        }
    }
    escaped
}

/// Escapes a value in an XPath expression, which must then be passed through [`close_xpath`].
///
/// Outside a string literal, a whole number stays a number and anything else becomes a literal.
pub fn xpath(before: &str, value: &str) -> String {
    if let Some(quote) = unclosed_quote(before) {
        return hide_quote(value, quote);
    }
    if value.parse::<u32>().is_ok() {
        return value.to_owned();
    }
    format!("'{}'", hide_quote(value, '\''))
}

/// Turns each string literal in which [`xpath`] hid a quote into a call of `concat`.
pub fn finish_xpath(expression: &str) -> String {
    let mut finished = String::new();
    let mut rest = expression;

    while let Some(start) = rest.find(['"', '\'']) {
        let quote = &rest[start..=start];
        let Some((content, after)) = rest[start + 1..].split_once(quote) else {
            break;
        };

        finished += &rest[..start];
        finished += &xpath_literal(content, quote);
        rest = after;
    }
    finished + rest
}

fn hide_quote(value: &str, quote: char) -> String {
    value
        .replace(QUOTE_PLACEHOLDER, "")
        .replace(quote, &QUOTE_PLACEHOLDER.to_string())
}

/// Puts `content` between quotes. Each hidden quote becomes a literal of its own, in quotes of the
/// other kind.
fn xpath_literal(content: &str, quote: &str) -> String {
    if !content.contains(QUOTE_PLACEHOLDER) {
        return format!("{quote}{content}{quote}");
    }

    let other_quote = if quote == "'" { '"' } else { '\'' };
    let separator = format!("{quote}, {other_quote}{quote}{other_quote}, {quote}");
    let arguments = content.replace(QUOTE_PLACEHOLDER, &separator);
    format!("concat({quote}{arguments}{quote})")
}

/// Returns the quote of the string literal that is still open at the end of `text`.
fn unclosed_quote(text: &str) -> Option<char> {
    let mut open = None;
    for character in text.chars() {
        if open == Some(character) {
            open = None;
        } else if open.is_none() && matches!(character, '"' | '\'') {
            open = Some(character);
        }
    }
    open
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_cannot_leave_its_xpath_literal() {
        let before = "//a[text()='";
        let expression = format!("{before}{}']", xpath(before, "Tom's \"pan\""));
        assert_eq!(
            finish_xpath(&expression),
            r#"//a[text()=concat('Tom', "'", 's "pan"')]"#
        );
        assert_eq!(xpath("//li[", "2"), "2");
        assert_eq!(xpath("//li[", "1]|//b[1"), "'1]|//b[1'");
    }

    #[test]
    fn a_value_cannot_leave_its_css_string() {
        assert_eq!(css("[a='", "x']"), "x\\000027 \\00005d ");
        assert_eq!(css("li:nth-child(", "3"), "3");
        assert_eq!(css("#", "3a"), "\\000033 a");
    }
}
