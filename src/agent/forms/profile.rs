//! `profile.yaml`: the user's standard details for forms.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::matching::{FormValue, ValueSource};
use crate::diagnostic::Scalar;

/// The values that are filled into a form where no input fits. A route that is learned this way
/// contains them as plain text.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    /// Values by the kind of field, such as `email` or `postal_code`.
    #[schemars(with = "IndexMap<String, Scalar>")]
    pub values: IndexMap<String, String>,

    /// Answers by some words of their question, such as `hear about us`.
    #[schemars(with = "IndexMap<String, Scalar>")]
    pub answers: IndexMap<String, String>,
}

impl Profile {
    /// Returns the values, and then the answers.
    pub(in crate::agent) fn form_values(&self) -> Vec<FormValue> {
        let mut form_values = Vec::new();
        for (name, text) in &self.values {
            form_values.push(FormValue::literal(name, text, ValueSource::ProfileValue));
        }
        for (question, text) in &self.answers {
            form_values.push(FormValue::literal(
                question,
                text,
                ValueSource::ProfileAnswer,
            ));
        }
        form_values
    }
}
