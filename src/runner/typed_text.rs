//! Keeps what a route typed from counting as the site's answer, until a request has carried it to the site.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::Execution;
use super::pointer::leaves;
use crate::browser::{Exchange, Kind, Payload};
use crate::diagnostic::text_of;
use crate::skills::Action;

/// A shorter text must stand by itself in a request, since it is part of many an id or time.
const MIN_PART_LENGTH: usize = 4;

pub(super) struct TypedText {
    /// The number of the action that typed it.
    action: usize,
    text: String,
}

impl Execution<'_> {
    /// Notes what the action that is about to be sent will type.
    pub(super) fn note_typed_text(&mut self, action: &Action) {
        if let Action::Fill(_, value) | Action::Type(value) = action
            && let Ok(text) = self.scope.text(value)
            && !text.trim().is_empty()
        {
            self.typed_texts.push(TypedText {
                action: self.actions,
                text,
            });
        }
    }

    /// The texts that were typed into the current page, and that the site has not received.
    ///
    /// A preview has none: it stops before sending the form, so the filled form is what it has to show.
    pub(super) fn unsent_texts(&self) -> Vec<&str> {
        let Some(page) = self.page() else {
            return Vec::new();
        };
        if self.is_at_preview {
            return Vec::new();
        }

        // A page that was loaded later shows only what it was given or had stored.
        let loaded_by = page.document().map_or(0, |document| document.action);
        let requests = self.exchanges(Exchange::was_accepted);
        let messages = page.socket_messages();
        let was_sent = |typed: &TypedText| {
            requests.iter().any(|request| typed.is_carried_by(request))
                || messages
                    .iter()
                    .any(|it| it.action >= typed.action && may_carry(&it.payload, &typed.text))
        };
        let unsent = self
            .typed_texts
            .iter()
            .filter(|typed| typed.action > loaded_by && !was_sent(typed));
        unsent.map(|typed| typed.text.as_str()).collect()
    }

    /// The texts that were typed after any sign-in, and that an accepted write has carried.
    pub(super) fn written_texts(&self) -> Vec<&str> {
        let sign_in = self.sign_in_action();
        let writes = self.exchanges(|exchange| exchange.is_write() && exchange.was_accepted());
        let was_written = |typed: &&TypedText| {
            typed.action > sign_in && writes.iter().any(|write| typed.is_carried_by(write))
        };
        self.typed_texts
            .iter()
            .filter(was_written)
            .map(|typed| typed.text.as_str())
            .collect()
    }
}

impl TypedText {
    fn is_carried_by(&self, request: &Exchange) -> bool {
        // A beacon whose body we cannot see is far more likely to count a visit than to save a form.
        let is_in_body = match request.kind {
            Kind::Beacon => carries(&request.payload, &self.text),
            _ => may_carry(&request.payload, &self.text),
        };
        let is_in_address = contains_words(&request.url[url::Position::BeforePath..], &self.text);
        request.action >= self.action && (is_in_body || is_in_address)
    }
}

fn may_carry(payload: &Payload, text: &str) -> bool {
    matches!(payload, Payload::Unknown) || carries(payload, text)
}

pub(super) fn carries(payload: &Payload, text: &str) -> bool {
    match payload {
        Payload::Empty | Payload::Unknown => false,
        Payload::Text(body) => match serde_json::from_str::<Value>(body) {
            // JSON may escape any letter.
            Ok(json) => {
                let values = leaves(&json).into_iter().map(|(_, value)| text_of(value));
                contains_words(body, text)
                    || contains_words(&values.collect::<Vec<_>>().join(" "), text)
            }
            Err(_) => contains_words(body, text),
        },
    }
}

/// Whether `sent` has every word of `text`. Encodings and masks change what stands between the words.
fn contains_words(sent: &str, text: &str) -> bool {
    let sent = percent_decode_str(sent).decode_utf8_lossy().to_lowercase();
    let text = text.to_lowercase();
    // A form in another encoding than UTF-8 has only its ASCII in common with the text.
    let is_utf_8 = !sent.contains(char::REPLACEMENT_CHARACTER);
    let is_separator = |c: char| !c.is_alphanumeric() || !(is_utf_8 || c.is_ascii());
    let mut words = text.split(is_separator).filter(|word| !word.is_empty());

    if text.chars().count() < MIN_PART_LENGTH {
        return words.all(|word| sent.split(is_separator).any(|whole| whole == word));
    }
    let letters: String = sent.chars().filter(|c| !is_separator(*c)).collect();
    words.all(|word| letters.contains(word))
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
        for (body, wanted) in bodies {
            assert_eq!(carries(&Payload::of(body), "Café No. 7"), wanted, "{body}");
        }
    }

    #[test]
    fn a_short_text_is_not_found_inside_another() {
        assert!(carries(&Payload::of("count=12"), "12"));
        assert!(!carries(&Payload::of("at=1712345"), "12"));
    }
}
