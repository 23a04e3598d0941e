//! Escapes text for GitHub's Markdown, so that text from a site cannot format, link or mention.

use crate::diagnostic::one_line;

const MARKDOWN_CHARACTERS: &str = r"\`*_[]<>&|~!$";
const ZERO_WIDTH_SPACE: char = '\u{200b}';

/// Returns the text as one inline code span, whatever backticks it holds.
pub fn code_span(text: &str) -> String {
    let longest_backtick_run = text
        .split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    let fence = "`".repeat(longest_backtick_run + 1);

    // Without padding, the fence could merge with a backtick in the text, or with the other fence.
    let needs_padding = longest_backtick_run > 0 || text.is_empty();
    let padding = if needs_padding { " " } else { "" };

    format!("{fence}{padding}{}{padding}{fence}", one_line(text))
}

/// Escapes a sentence, but keeps what is between backticks as code.
pub fn prose(text: &str) -> String {
    let line = one_line(text);
    if !has_well_formed_code_spans(&line) {
        return escape(&line);
    }

    let mut escaped = String::new();
    for (index, piece) in line.split('`').enumerate() {
        let is_code = index % 2 == 1;
        if is_code {
            escaped += &code_span(piece);
        } else {
            escaped += &escape(piece);
        }
    }
    escaped
}

/// Returns whether the backticks in a line pair up in a way that Markdown cannot misread.
fn has_well_formed_code_spans(line: &str) -> bool {
    let is_balanced = line.matches('`').count().is_multiple_of(2);

    // Two backticks that touch would be read as one longer fence.
    let has_adjacent_backticks = line.contains("``");

    let mut code_pieces = line.split('`').skip(1).step_by(2);
    let has_blank_span = code_pieces.any(|piece| piece.trim().is_empty());

    is_balanced && !has_adjacent_backticks && !has_blank_span
}

/// Makes text literal.
///
/// A backslash stops Markdown. Only a zero-width space stops GitHub's mentions, references and
/// automatic links.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if MARKDOWN_CHARACTERS.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
        if matches!(character, '@' | '#') {
            escaped.push(ZERO_WIDTH_SPACE);
        }
    }

    escaped
        .replace("://", &format!(":{ZERO_WIDTH_SPACE}//"))
        .replace("www.", &format!("www{ZERO_WIDTH_SPACE}."))
        .replace("GH-", &format!("GH{ZERO_WIDTH_SPACE}-"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backticks_from_a_site_cannot_end_our_own() {
        assert_eq!(prose("`a @b` *c*"), r"`a @b` \*c\*");

        for text in ["` ``@team", "` `@team", "`@team", "`a``@team`"] {
            assert!(!prose(text).contains("@team"), "{text}");
        }
    }
}
