//! The signature of one request.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::parameter::{Parameter, ValueKind};
use crate::http::SOCKET_METHOD;

/// The key of the parameter that holds a GraphQL operation's type and root fields.
pub const GRAPHQL_OPERATION: &str = "operation";

/// A request or a WebSocket message.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Signature {
    pub method: String,

    /// The host, unless it is the site's own.
    pub host: String,

    pub path: Vec<Parameter>,

    /// The values of the query, the body and the headers that name an action.
    pub parameters: Vec<Parameter>,

    /// Whether the request may change something. A GraphQL query does not, whatever its method.
    pub may_write: bool,

    /// Whether a part of the body could not be read, so that `parameters` may lack what matters.
    pub is_undecoded: bool,

    /// Whether the request loads a tab's document.
    pub is_page: bool,

    /// Whether the page sent the request by itself, as it loaded or on a timer.
    pub is_background: bool,

    /// Whether the site answered with an error.
    pub was_refused: bool,
}

/// What made the page send a request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sender {
    Action,
    Page,
}

impl Signature {
    /// Returns whether this is a write that its step's action caused.
    pub fn is_action_write(&self) -> bool {
        self.may_write && !self.is_background
    }

    /// Returns the method and the path, such as `POST /notes/*`. It has no id and no input.
    pub fn endpoint(&self) -> String {
        if self.method == SOCKET_METHOD {
            return "a WebSocket message".to_owned();
        }
        let mut segments = self.path.iter().map(|segment| match segment.kind {
            ValueKind::Constant => segment.text.as_str(),
            _ => "*",
        });
        format!("{} {}/{}", self.method, self.host, segments.join("/"))
    }

    /// Marks as variable the values that were different in the same request of the pass before.
    pub(in crate::runner) fn learn_from<'a>(&mut self, earlier: impl Iterator<Item = &'a Self>) {
        let alike = earlier.filter(|other| self.has_same_form(other));
        let Some(before) = alike.max_by_key(|other| self.count_equal_values(other)) else {
            return;
        };

        let values = self.path.iter_mut().chain(&mut self.parameters);
        for (value, earlier_value) in values.zip(before.values()) {
            value.learn_from(earlier_value);
        }
    }

    /// Marks as variable the names that an earlier request had with another number, as a site has
    /// for the drafts that it calls `Untitled 1` and `Untitled 2`. Ids and actions stay as they are.
    pub fn learn_numbered_names(&mut self, earlier: &Self) {
        let without_digits = |value: &Parameter| value.text.replace(char::is_numeric, "");

        for value in &mut self.parameters {
            let name = without_digits(value);
            let namesake = earlier.parameters.iter().find(|old| old.key == value.key);
            if let Some(namesake) = namesake
                && value.kind == ValueKind::Constant
                && name.contains(char::is_alphabetic)
                && name.trim() == without_digits(namesake).trim()
            {
                value.learn_from(namesake);
            }
        }
    }

    /// Returns the segments of the path, and then the parameters.
    pub fn values(&self) -> impl Iterator<Item = &Parameter> {
        self.path.iter().chain(&self.parameters)
    }

    /// Returns whether two requests have the same keys, and the same words in their paths.
    fn has_same_form(&self, other: &Self) -> bool {
        let are_words = |own: &Parameter, others: &Parameter| {
            own.kind == ValueKind::Constant && others.kind == ValueKind::Constant
        };
        let mut segments = self.path.iter().zip(&other.path);
        let keys = |signature: &Self| -> Vec<String> {
            signature.values().map(|value| value.key.clone()).collect()
        };

        self.method == other.method
            && self.host == other.host
            && segments.all(|(own, others)| !are_words(own, others) || own.text == others.text)
            && keys(self) == keys(other)
    }

    fn count_equal_values(&self, other: &Self) -> usize {
        let pairs = self.values().zip(other.values());
        pairs
            .filter(|(own, others)| own.has_same_value(others))
            .count()
    }
}

/// Writes the endpoint with the values that name its action, such as `POST /notes (do=archive)`.
impl fmt::Display for Signature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let actions = self
            .parameters
            .iter()
            .filter(|parameter| parameter.kind == ValueKind::Constant && parameter.names_action())
            .map(|parameter| format!("{}={}", parameter.key, parameter.text))
            .join(", ");

        formatter.write_str(&self.endpoint())?;
        if !actions.is_empty() {
            write!(formatter, " ({actions})")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_differs_in_its_number_is_learned_as_variable() {
        let earlier = Signature::example("POST /open file=Draft&doc_id=d1&sum=5&do=v1&tag=red");
        let mut later = Signature::example("POST /open file=Draft2&doc_id=d2&sum=6&do=v2&tag=tan");
        later.learn_numbered_names(&earlier);

        let variable_keys = later
            .values()
            .filter(|value| value.kind == ValueKind::Variable)
            .map(|value| value.key.as_str());
        assert_eq!(variable_keys.collect_vec(), ["file"]);
    }
}
