//! Splits the body of a request or a WebSocket message into keys and values.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;
use url::form_urlencoded;

use super::request::GRAPHQL_OPERATION;
use crate::browser::Payload;
use crate::diagnostic::text_of;
use crate::locator::similarity::split_words;

/// The key of a body that is one short text, such as a command over a WebSocket.
const WHOLE_BODY: &str = "command";

const MAX_COMMAND_LENGTH: usize = 100;

/// Matches one part of a multipart form, and captures its name and its content.
static FORM_PART: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)form-data; name="([^"]*)".*?\r\n\r\n(.*?)\r\n--"#).expect("a fixed pattern")
});

/// Matches an XML element that holds only text, and captures its local name and that text.
static XML_ELEMENT_WITH_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"<(?:[\w.-]+:)?([\w.-]+)[^<>]*>([^<>]*[^<>\s][^<>]*)</").expect("a fixed pattern")
});

/// Returns whether all that a body asks for are GraphQL queries.
pub fn is_graphql_query(payload: &Payload) -> bool {
    let mut decoded = Decoded::default();
    matches!(payload, Payload::Text(body) if decoded.add_body(body)) && decoded.is_graphql_query()
}

/// The keys and values of a body.
#[derive(Default)]
pub struct Decoded {
    pub pairs: Vec<(String, String)>,

    /// For each GraphQL document among them, whether it only queries.
    only_queries: Vec<bool>,

    /// Whether the body is a batch with an item that is no GraphQL query.
    has_other_items: bool,
}

impl Decoded {
    /// Returns whether all that the body asks for are GraphQL queries.
    pub fn is_graphql_query(&self) -> bool {
        let are_all_queries = self.only_queries.iter().all(|&only| only);
        !self.only_queries.is_empty() && are_all_queries && !self.has_other_items
    }

    /// Adds the pairs of a query string or a form.
    pub fn add_form(&mut self, form: &str) {
        for (key, value) in form_urlencoded::parse(form.as_bytes()) {
            self.add_text(&key, &value);
        }
    }

    /// Adds the pairs of a body, and returns whether it was in a form that could be read.
    pub fn add_body(&mut self, body: &str) -> bool {
        // Socket.IO and SockJS put the packet's type before its JSON.
        let without_packet_type = body.trim_start_matches(|first: char| first.is_ascii_digit());
        if let Some(json) = parse_container(without_packet_type) {
            self.add_json("", &json);
            if let Some(batch) = json.as_array() {
                self.has_other_items = batch.len() != self.only_queries.len();
            }
        } else if FORM_PART.is_match(body) {
            for part in FORM_PART.captures_iter(body) {
                self.add_text(&part[1], &part[2]);
            }
        } else if body.trim_start().starts_with('<') {
            for element in XML_ELEMENT_WITH_TEXT.captures_iter(body) {
                self.add_text(&element[1], &element[2]);
            }

            // Its empty elements and its attributes may say what it does too.
            return false;
        } else if body.contains('=') && !body.contains(char::is_whitespace) {
            self.add_form(body);
        } else if body.len() <= MAX_COMMAND_LENGTH {
            self.add_text(WHOLE_BODY, body);
        } else {
            return false;
        }
        true
    }

    fn add_text(&mut self, key: &str, text: &str) {
        if let Some(json) = parse_container(text) {
            self.add_json(key, &json);
            return;
        }

        let is_query_key = key.rsplit('/').next() == Some("query");
        if is_query_key && let Some(operation) = GraphqlOperation::parse(text) {
            self.only_queries.push(operation.only_queries);
            self.pairs
                .push((GRAPHQL_OPERATION.to_owned(), operation.outline));
            return;
        }
        self.pairs.push((key.to_owned(), text.to_owned()));
    }

    fn add_json(&mut self, key: &str, json: &Value) {
        let key_of = |child: &str| match key {
            "" => child.to_owned(),
            parent => format!("{parent}/{child}"),
        };

        match json {
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.add_json(&key_of(&index.to_string()), item);
                }
            }
            Value::Object(fields) => {
                // In a remote procedure call, `id` only counts the calls.
                let is_call = fields.contains_key("jsonrpc") || fields.contains_key("payload");
                for (name, field) in fields {
                    if !(is_call && name == "id") {
                        self.add_json(&key_of(name), field);
                    }
                }
            }
            Value::Null => self.pairs.push((key.to_owned(), String::new())),
            scalar => self.add_text(key, &text_of(scalar)),
        }
    }
}

fn parse_container(text: &str) -> Option<Value> {
    if !text.trim_start().starts_with(['{', '[']) {
        return None;
    }
    serde_json::from_str(text).ok()
}

/// What tells one GraphQL document from another.
struct GraphqlOperation {
    /// The type and the root fields with their arguments, such as `mutation refund(ticket: 7)`.
    outline: String,

    only_queries: bool,
}

impl GraphqlOperation {
    fn parse(document: &str) -> Option<Self> {
        let mut headers = String::new();
        let mut root_fields = String::new();
        let mut braces = 0_usize;
        let mut parentheses = 0_usize;

        for character in document.chars() {
            match character {
                '(' => parentheses += 1,
                ')' => parentheses = parentheses.saturating_sub(1),
                _ => {}
            }
            match (character, parentheses, braces) {
                ('{', 0, _) => braces += 1,
                ('}', 0, _) => braces = braces.checked_sub(1)?,
                (_, _, 0) => headers.push(character),
                (_, _, 1) => root_fields.push(character),
                _ => {}
            }
        }

        let header_words = split_words(&headers);
        let starts_as_graphql = header_words.first().is_none_or(|first| {
            ["query", "mutation", "subscription", "fragment"].contains(&first.as_str())
        });
        if !starts_as_graphql || root_fields.trim().is_empty() {
            return None;
        }

        let mutates = header_words.iter().any(|word| word == "mutation");
        let kind = if mutates { "mutation" } else { "query" };
        Some(Self {
            outline: format!("{kind} {}", root_fields.split_whitespace().join(" ")),
            only_queries: !mutates,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn decoded(body: &str) -> Decoded {
        let mut decoded = Decoded::default();
        decoded.add_body(body);
        decoded
    }

    #[test]
    fn each_kind_of_body_gives_its_pairs() {
        for (body, expected) in [
            ("title=Caf%C3%A9+7&do=save", "title=Café 7; do=save"),
            (
                r#"{"note": {"tags": ["a", 2]}}"#,
                "note/tags/0=a; note/tags/1=2",
            ),
            (r#"json={"do":"save"}"#, "json/do=save"),
            (r#"42["refund",{"ticket":7}]"#, "0=refund; 1/ticket=7"),
            (
                r#"{"jsonrpc":"2.0","id":9,"method":"add"}"#,
                "jsonrpc=2.0; method=add",
            ),
            ("refund", "command=refund"),
            (
                "--x\r\nContent-Disposition: form-data; name=\"do\"\r\n\r\nsave\r\n--x--",
                "do=save",
            ),
            (
                r#"{"query": "mutation M($t: ID) { refund(to: {id: 7}) { done } }"}"#,
                "operation=mutation refund(to: {id: 7})",
            ),
        ] {
            let pairs = decoded(body).pairs;
            let mut written = pairs.iter().map(|(key, value)| format!("{key}={value}"));
            assert_eq!(written.join("; "), expected);
        }
    }

    #[test]
    fn only_a_body_of_graphql_queries_is_known_to_write_nothing() {
        for (body, expected) in [
            (r#"{"query": "query A { a }"}"#, true),
            (r#"{"query": "{ a { b } }"}"#, true),
            (r#"[{"query": "{ a }"}, {"query": "{ b }"}]"#, true),
            (r#"[{"query": "{ a }"}, {"id": "stored-mutation"}]"#, false),
            (r#"{"query": "query A { a } mutation B { b }"}"#, false),
            (r#"{"query": "DELETE FROM notes"}"#, false),
            (r#"{"query": "kettle"}"#, false),
            (r#"{"query": "{\"drop\": 1}"}"#, false),
        ] {
            assert_eq!(decoded(body).is_graphql_query(), expected, "{body}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_document_with_a_mutation_is_never_a_query(
            before in r"(query \w{1,3} \{ \w{1,3} \} )?",
            field in r"[a-z]{1,5}(\([a-z]: [0-9{}]{1,3}\))?",
        ) {
            let document = format!("{before}mutation {{ {field} }}");
            let body = serde_json::json!({"query": document}).to_string();
            prop_assert!(!decoded(&body).is_graphql_query());
        }
    }
}
