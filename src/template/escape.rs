//! How a value is written where it lands. Each takes the text so far and the value.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

pub type Escape = fn(&str, &str) -> String;

const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

pub fn none(_: &str, value: &str) -> String {
    value.to_owned()
}

/// A value that starts a URL is an address. Anywhere else it is one component.
pub fn url(before: &str, value: &str) -> String {
    if before.is_empty() {
        value.to_owned()
    } else {
        form(before, value)
    }
}

pub fn form(_: &str, value: &str) -> String {
    utf8_percent_encode(value, COMPONENT).to_string()
}

/// Means the same to JavaScript and to Rust.
pub fn pattern(_: &str, value: &str) -> String {
    let special = |c| r"\^$.*+?()[]{}|/".contains(c);
    value
        .chars()
        .flat_map(|c| special(c).then_some('\\').into_iter().chain([c]))
        .collect()
}

pub fn json_string(_: &str, value: &str) -> String {
    let quoted = serde_json::Value::from(value).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

pub fn json_pointer(_: &str, value: &str) -> String {
    value.replace('~', "~0").replace('/', "~1")
}

/// Hex escapes hold both inside a CSS string and in a name.
pub fn css(before: &str, value: &str) -> String {
    let starts_name = before.ends_with(['#', '.', '=']);
    let letters = value.chars().enumerate().map(|(at, c)| {
        let plain =
            (c.is_alphanumeric() || c == '_') && !(at == 0 && starts_name && c.is_ascii_digit());
        if plain {
            c.to_string()
        } else {
            format!("\\{:06x} ", u32::from(c))
        }
    });
    letters.collect()
}

/// XPath has no escapes, so a quote inside a literal becomes this mark until [`close_xpath`].
const QUOTE_MARK: char = '\u{e000}';

pub fn xpath(before: &str, value: &str) -> String {
    match open_quote(before) {
        Some(quote) => value
            .replace(QUOTE_MARK, "")
            .replace(quote, &QUOTE_MARK.to_string()),
        None if value.parse::<u32>().is_ok() => value.to_owned(),
        None => format!("'{}'", xpath("'", value)),
    }
}

/// Turns each literal that holds a marked quote into a call of `concat`.
pub fn close_xpath(expression: &str) -> String {
    let (mut closed, mut rest) = (String::new(), expression);
    while let Some(start) = rest.find(['"', '\'']) {
        let quote = &rest[start..=start];
        let Some((literal, after)) = rest[start + 1..].split_once(quote) else {
            break;
        };
        let other = if quote == "'" { '"' } else { '\'' };
        let joined = literal.replace(
            QUOTE_MARK,
            &format!("{quote}, {other}{quote}{other}, {quote}"),
        );
        closed += &rest[..start];
        closed += &match literal.contains(QUOTE_MARK) {
            true => format!("concat({quote}{joined}{quote})"),
            false => format!("{quote}{literal}{quote}"),
        };
        rest = after;
    }
    closed + rest
}

fn open_quote(text: &str) -> Option<char> {
    text.chars().fold(None, |open, c| match (open, c) {
        (None, '"' | '\'') => Some(c),
        (Some(quote), c) if c == quote => None,
        (open, _) => open,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_cannot_leave_its_xpath_literal() {
        let before = "//a[text()='";
        let expression = format!("{before}{}']", xpath(before, "Tom's \"pan\""));
        assert_eq!(
            close_xpath(&expression),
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
