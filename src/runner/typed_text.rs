//! Keeps what a route typed from counting as the site's answer, until a request has carried it to the site.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::Execution;
use super::pointer::leaves;
use crate::browser::{Exchange, Payload};
use crate::diagnostic::text_of;
use crate::skills::Action;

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
            self.typed_texts.push(TypedText { action: self.actions, text });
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
            let by_request = |request: &Exchange| {
                request.action >= typed.action
                    && (contains_words(request.url.as_str(), &typed.text)
                        || carries(&request.payload, &typed.text))
            };
            requests.iter().any(by_request)
                || messages.iter().any(|it| it.action >= typed.action && carries(&it.payload, &typed.text))
        };
        let unsent = self.typed_texts.iter().filter(|typed| typed.action > loaded_by && !was_sent(typed));
        unsent.map(|typed| typed.text.as_str()).collect()
    }
}

fn carries(payload: &Payload, text: &str) -> bool {
    match payload {
        Payload::Empty => false,
        Payload::Unknown => true,
        Payload::Text(body) => match serde_json::from_str::<Value>(body) {
            // JSON may escape any letter.
            Ok(json) => {
                let values = leaves(&json).into_iter().map(|(_, value)| text_of(value));
                contains_words(body, text) || contains_words(&values.collect::<Vec<_>>().join(" "), text)
            }
            Err(_) => contains_words(body, text),
        },
    }
}

/// Whether `sent` has every word of `text`. Encodings and masks change what stands between the words.
fn contains_words(sent: &str, text: &str) -> bool {
    let sent = percent_decode_str(sent).decode_utf8_lossy().to_lowercase();
    let letters: String = sent.chars().filter(|c| c.is_alphanumeric()).collect();
    text.to_lowercase().split(|c: char| !c.is_alphanumeric()).all(|word| letters.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_found_in_each_encoding_of_a_body() {
        let bodies = [
            ("title=Caf%C3%A9+No.+7", true),
            (r#"{"note": {"title": "Caf\u00e9 No. 7"}}"#, true),
            ("--x\r\nContent-Disposition: form-data\r\n\r\nCafé No. 7\r\n--x--", true),
            (r#"{"event": "click", "at": 7}"#, false),
            ("", false),
        ];
        for (body, wanted) in bodies {
            assert_eq!(carries(&Payload::of(body), "Café No. 7"), wanted, "{body}");
        }
    }
}
