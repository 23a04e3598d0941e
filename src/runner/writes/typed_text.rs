//! Tracks which typed texts a request has carried to the site.
//!
//! Until then, a text on the page is only the route's own typing, and not the site's answer.

use itertools::Itertools;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::browser::{Exchange, Payload, ResourceType};
use crate::diagnostic::text_of;
use crate::runner::json_pointer::descendants;
use crate::runner::site_client::SiteClient;
use crate::skills::Action;
use crate::template::Scope;

/// A shorter text must be a whole word in a request, because it is part of many ids and times.
const MIN_SUBSTRING_LENGTH: usize = 4;

/// The texts that an execution has typed, in order.
#[derive(Default)]
pub struct TypedTexts(Vec<TypedText>);

struct TypedText {
    /// The number of the action that typed it.
    action: usize,

    text: String,
}

impl TypedTexts {
    /// Notes what the action with this number is about to type, if anything.
    pub fn note(&mut self, number: usize, action: &Action, scope: &Scope) {
        if let Action::Fill(_, value) | Action::Type(value) = action
            && let Ok(text) = scope.text(value)
            && !text.trim().is_empty()
        {
            self.0.push(TypedText {
                action: number,
                text,
            });
        }
    }

    /// Returns the texts that were typed into the current page, and that the site has not received.
    pub fn unsent(&self, client: &SiteClient) -> Vec<&str> {
        let Some(page) = &client.page else {
            return Vec::new();
        };

        // A page that was loaded after the typing shows only what it was given or had stored.
        let loaded_by = page.document().map_or(0, |document| document.action);
        let requests = client.exchanges(Exchange::was_accepted);
        let messages = page.socket_messages();
        let was_sent = |typed: &TypedText| {
            requests.iter().any(|request| typed.is_in_request(request))
                || messages
                    .iter()
                    .any(|message| typed.is_in_message(message.action, &message.payload))
        };

        self.0
            .iter()
            .filter(|typed| typed.action > loaded_by && !was_sent(typed))
            .map(|typed| typed.text.as_str())
            .collect()
    }

    /// Returns whether the body of a request has a text that was typed after the action `since`.
    ///
    /// A text that is short enough to be there by chance does not count.
    pub fn any_is_in_body(&self, request: &Exchange, since: usize) -> bool {
        self.0.iter().any(|typed| {
            since < typed.action
                && typed.action <= request.action
                && typed.text.chars().count() >= MIN_SUBSTRING_LENGTH
                && carries(&request.payload, &typed.text)
        })
    }

    /// Returns the texts that were typed after this action, and that an accepted write has carried.
    pub fn written_after(&self, action: usize, client: &SiteClient) -> Vec<&str> {
        let writes = client.exchanges(|exchange| exchange.is_write() && exchange.was_accepted());
        self.0
            .iter()
            .filter(|typed| typed.action > action)
            .filter(|typed| writes.iter().any(|write| typed.is_in_request(write)))
            .map(|typed| typed.text.as_str())
            .collect()
    }
}

impl TypedText {
    fn is_in_request(&self, request: &Exchange) -> bool {
        if request.action < self.action {
            return false;
        }

        // A beacon whose body we cannot see is far likelier to count a visit than to save a form.
        let is_in_body = match request.kind {
            ResourceType::Beacon => carries(&request.payload, &self.text),
            _ => may_carry(&request.payload, &self.text),
        };
        is_in_body || contains_words(&request.url[url::Position::BeforePath..], &self.text)
    }

    /// Returns whether a socket message, sent after the action with this number, may hold the text.
    fn is_in_message(&self, action: usize, payload: &Payload) -> bool {
        action >= self.action && may_carry(payload, &self.text)
    }
}

/// Returns whether a payload holds the text, or cannot be read and so might.
fn may_carry(payload: &Payload, text: &str) -> bool {
    matches!(payload, Payload::Unknown) || carries(payload, text)
}

/// Returns whether a payload is known to hold the text.
pub fn carries(payload: &Payload, text: &str) -> bool {
    let Payload::Text(body) = payload else {
        return false;
    };
    if contains_words(body, text) {
        return true;
    }

    // JSON may escape any letter, so its decoded values are searched too.
    let Ok(json) = serde_json::from_str::<Value>(body) else {
        return false;
    };
    let decoded = descendants(&json)
        .into_iter()
        .map(|(_, value)| text_of(value))
        .join(" ");
    contains_words(&decoded, text)
}

/// Returns whether `sent` has every word of `text`.
///
/// Only the words are compared, because encodings and input masks change what is between them.
fn contains_words(sent: &str, text: &str) -> bool {
    let sent = percent_decode_str(sent).decode_utf8_lossy().to_lowercase();
    let text = text.to_lowercase();

    // A form in another encoding than UTF-8 has only its ASCII in common with the text.
    let is_utf_8 = !sent.contains(char::REPLACEMENT_CHARACTER);
    let is_separator = |character: char| {
        let is_comparable = is_utf_8 || character.is_ascii();
        !character.is_alphanumeric() || !is_comparable
    };
    let mut words = text.split(is_separator).filter(|word| !word.is_empty());

    if text.chars().count() < MIN_SUBSTRING_LENGTH {
        return words.all(|word| sent.split(is_separator).any(|sent_word| sent_word == word));
    }
    let sent_letters = sent.replace(is_separator, "");
    words.all(|word| sent_letters.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_found_in_each_encoding_of_a_body() {
        let bodies = [
            ("title=Caf%C3%A9+No.+7", true),
            (r#"{"note": {"title": "Caf\u00e9 No. 7"}}"#, true),
            (
                "--x\r\nContent-Disposition: form-data\r\n\r\nCafé No. 7\r\n--x--",
                true,
            ),
            (r#"{"event": "click", "at": 7}"#, false),
            ("title=Caf%E9+No.+7", true),
            ("", false),
        ];
        for (body, expected) in bodies {
            assert_eq!(
                carries(&Payload::from_text(body), "Café No. 7"),
                expected,
                "{body}"
            );
        }
    }

    #[test]
    fn a_short_text_is_not_found_inside_another() {
        assert!(carries(&Payload::from_text("count=12"), "12"));
        assert!(!carries(&Payload::from_text("at=1712345"), "12"));
    }
}
