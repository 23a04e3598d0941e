//! Recognises a page's notices of outages and errors.

use std::sync::LazyLock;

use super::text::words;
use super::word_sets::Phrases;

static OUTAGE: LazyLock<Phrases> = LazyLock::new(|| Phrases::load("outage"));
static ERROR: LazyLock<Phrases> = LazyLock::new(|| Phrases::load("error"));
static NO_ERROR: LazyLock<Phrases> = LazyLock::new(|| Phrases::load("no error"));

/// Returns whether a text says that something is out of service. A label such as "Failed jobs" does
/// not, so this test suits any text on a page.
pub fn announces_outage(text: &str) -> bool {
    let words = words(text);

    // A headline leaves out its verb, as in "Payments unavailable".
    let is_headline = matches!(words.as_slice(), [_, .., last] if last == "unavailable");
    is_headline || OUTAGE.occur_in(&words)
}

/// Returns whether the text of an ARIA alert reports an error or an outage. This test is too loose for
/// other text.
pub fn announces_error(text: &str) -> bool {
    announces_outage(text) || ERROR.occur_in(&NO_ERROR.remove_from(&words(text)))
}

/// Returns whether a text says that only some records are shown, as "1–20 of 57" does.
pub fn counts_part(text: &str) -> bool {
    let is_number = |word: &String| word.parse::<u64>().is_ok();
    words(text).windows(3).any(|phrase| {
        is_number(&phrase[0])
            && phrase[1] == "of"
            && is_number(&phrase[2])
            && phrase[0] != phrase[2]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outage_is_a_statement_and_not_a_label() {
        for (text, is_outage) in [
            ("Card verification is unavailable.", true),
            ("Payments unavailable", true),
            ("Something went wrong", true),
            ("We're down for maintenance", true),
            ("Please try again later.", true),
            ("The server isn't responding", true),
            ("Failures", false),
            ("Errors", false),
            ("Failed jobs", false),
            ("Maintenance schedule", false),
            ("Unavailable", false),
            ("Revenue is down 3%", false),
        ] {
            assert_eq!(announces_outage(text), is_outage, "{text}");
        }
    }

    #[test]
    fn an_alert_needs_only_a_word_of_failure() {
        for (text, is_error) in [
            ("Error 42", true),
            ("Upload failed", true),
            ("Unable to save", true),
            ("We couldn’t save your note", true),
            ("Invalid postcode", true),
            ("Access denied", true),
            ("Something went wrong", true),
            ("Saved", false),
            ("Imported with no errors", false),
            ("This cannot be undone.", false),
        ] {
            assert_eq!(announces_error(text), is_error, "{text}");
        }
    }
}
