//! A step as the keys and values that a route file has for it.

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::action::Action;
use super::definition::{Branches, Step};

/// A key of a step, and its value as one line of text.
pub type TextKey = (&'static str, String);

impl Step {
    /// Returns the keys whose values are text, with the verb first. Keys that have their default
    /// values are left out.
    pub fn text_keys(&self) -> Vec<TextKey> {
        let mut keys = vec![(self.action.verb(), self.action.argument())];
        keys.extend(keys_of_verb(&self.action));

        if self.accept_dialog {
            keys.push(("dialog", "accept".into()));
        }
        if self.optional {
            keys.push(("optional", "true".into()));
        }
        if let Some(timeout) = self.timeout {
            keys.push(("timeout", timeout.to_string()));
        }
        if self.irreversible {
            keys.push(("irreversible", "true".into()));
        }
        keys
    }

    /// Returns the remaining keys, whose values are JSON.
    pub fn json_keys(&self) -> Vec<(&'static str, Value)> {
        let mut keys = Vec::new();
        match &self.action {
            Action::Request(request) => {
                // A request with a body defaults to POST, so there even GET must be written.
                if request.method != "GET" || request.body.is_some() {
                    keys.push(("method", request.method.as_str().into()));
                }
                if !request.headers.is_empty() {
                    keys.push(("headers", to_object(&request.headers)));
                }
                if let Some(body) = &request.body {
                    keys.push(("body", body.clone()));
                }
                if !request.read.is_empty() {
                    keys.push(("read", to_object(&request.read)));
                }
            }
            Action::Read(read) if read.has_fields() => {
                keys.push(("fields", to_object(&read.list.fields)));
            }
            Action::If(_) => {
                let Branches { then, otherwise } = &self.branches;
                for (key, steps) in [("then", then), ("else", otherwise)] {
                    if !steps.is_empty() {
                        keys.push((key, steps.iter().map(Self::to_json).collect()));
                    }
                }
            }
            Action::Use { inputs, .. } if !inputs.is_empty() => {
                keys.push(("inputs", to_object(inputs)));
            }
            _ => {}
        }
        keys
    }

    fn to_json(&self) -> Value {
        let mut fields = Map::new();
        for (key, text) in self.text_keys() {
            let is_text = !matches!(key, "all" | "optional" | "irreversible" | "max_pages");
            let value = if is_text { None } else { text.parse().ok() };
            fields.insert(key.to_owned(), value.unwrap_or(Value::String(text)));
        }
        for (key, json) in self.json_keys() {
            fields.insert(key.to_owned(), json);
        }
        Value::Object(fields)
    }

    /// Returns the whole step on one line, such as `fill: textbox, with: {{ user }}`.
    pub fn describe(&self) -> String {
        let mut pairs = Vec::new();
        for (key, text) in self.text_keys() {
            pairs.push(format!("{key}: {text}"));
        }
        for (key, json) in self.json_keys() {
            pairs.push(format!("{key}: {json}"));
        }
        pairs.join(", ")
    }
}

/// Returns the text keys that belong to the action's verb, such as `with` for `fill`.
fn keys_of_verb(action: &Action) -> Vec<TextKey> {
    let mut keys = Vec::new();
    match action {
        Action::Fill(_, value) | Action::Select(_, value) | Action::Upload(_, value) => {
            keys.push(("with", value.to_string()));
        }
        Action::Drag(_, destination) => keys.push(("to", destination.to_string())),
        Action::Wait { gone: true, .. } => keys.push(("until", "gone".into())),
        Action::Read(read) => {
            if let Some(attribute) = &read.attribute {
                keys.push(("attribute", attribute.clone()));
            }
            if let Some(pattern) = &read.pattern {
                keys.push(("pattern", pattern.to_string()));
            }
            if read.all {
                keys.push(("all", "true".into()));
            }
            keys.extend(optional_key("next", read.list.next.as_ref()));
            keys.extend(optional_key("max_pages", read.list.max_pages));
            keys.extend(optional_key("empty", read.list.empty.as_ref()));
            keys.push(("as", read.output.clone()));
        }
        Action::Compute { output, .. } => keys.push(("as", output.clone())),
        Action::Mail(mail) => {
            keys.extend(optional_key("subject", mail.subject.as_ref()));
            keys.extend(optional_key("pattern", mail.pattern.as_ref()));
            keys.extend(optional_key("as", mail.output.as_ref()));
        }
        Action::Eval { output, .. }
        | Action::Download { output, .. }
        | Action::Capture { output, .. } => {
            if let Some(output) = output {
                keys.push(("as", output.clone()));
            }
        }
        _ => {}
    }
    keys
}

fn optional_key(key: &'static str, value: Option<impl ToString>) -> Option<TextKey> {
    Some((key, value?.to_string()))
}

fn to_object(entries: &IndexMap<String, impl ToString>) -> Value {
    let fields = entries
        .iter()
        .map(|(name, value)| (name.clone(), Value::from(value.to_string())));
    Value::Object(fields.collect())
}
