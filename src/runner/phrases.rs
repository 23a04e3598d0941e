//! Recognises bot walls, outages and refused sign-ins by their words, which `phrases.txt` lists.

use crate::browser::PageFacts;
use crate::diagnostic::word_list;

const PHRASES: &str = include_str!("phrases.txt");

/// A challenge is all that its page has to say, so a longer page is something else.
const MAX_CHALLENGE_LENGTH: usize = 1500;

/// A page with more controls than this, links aside, is a form that has a CAPTCHA among its fields.
const MAX_CHALLENGE_CONTROLS: usize = 2;

/// A page with more text or controls than this works, whatever its banner announces.
const MAX_OUTAGE_LENGTH: usize = 700;
const MAX_OUTAGE_CONTROLS: usize = 5;

/// Returns the words by which a page says that the site is down, if it says little else.
pub fn outage_notice(facts: &PageFacts) -> Option<&'static str> {
    let has_fields = facts
        .controls
        .iter()
        .any(|control| control.starts_with("textbox") || control.starts_with("searchbox"));
    if facts.text.len() > MAX_OUTAGE_LENGTH
        || facts.controls.len() > MAX_OUTAGE_CONTROLS
        || has_fields
    {
        return None;
    }
    find_phrase(&facts.text, "outage")
}

/// Returns the words by which a page says that a part of it has crashed.
pub fn crash_notice(facts: &PageFacts) -> Option<&'static str> {
    find_phrase(&facts.text, "crash")
}

fn find_phrase(text: &str, section: &'static str) -> Option<&'static str> {
    let text = text.to_lowercase().replace('’', "'");
    word_list(PHRASES, section).find(|phrase| text.contains(phrase))
}

/// Returns whether a page is a CAPTCHA or a bot wall. `status` is the page's HTTP status.
pub fn is_challenge(facts: &PageFacts, status: Option<u16>) -> bool {
    let text = format!("{} {}", facts.title, facts.text)
        .to_lowercase()
        .replace('’', "'");
    let has_challenge = facts.has_challenge_widget || contains_phrase(&text, "challenge");

    let is_error_page = status.is_some_and(|status| status >= 400 && status != 404);
    if is_error_page {
        return has_challenge || contains_phrase(&text, "wall");
    }

    let control_count = facts
        .controls
        .iter()
        .filter(|control| !control.starts_with("link"))
        .count();
    let is_form = control_count > MAX_CHALLENGE_CONTROLS || facts.asks_for_password;
    has_challenge && !is_form && facts.text.len() < MAX_CHALLENGE_LENGTH
}

/// Returns whether a page's text says that credentials were refused.
pub fn says_refusal(text: &str) -> bool {
    contains_phrase(&text.to_lowercase(), "refusal")
}

/// Returns whether a page's text asks for a pause before the next attempt.
pub fn says_to_wait(text: &str) -> bool {
    contains_phrase(&text.to_lowercase(), "wait")
}

/// Returns whether a page's text only limits the rate of sign-ins. One that speaks of failures does
/// more, as the password may be wrong.
pub fn says_sign_ins_are_limited(text: &str) -> bool {
    contains_phrase(&text.to_lowercase(), "limit") && says_to_wait(text) && !says_refusal(text)
}

fn contains_phrase(lowercase_text: &str, section: &'static str) -> bool {
    word_list(PHRASES, section).any(|phrase| lowercase_text.contains(phrase))
}
