//! `profile.yaml`.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::diagnostic::Scalar;

/// What the form kit fills in where no input fits. A route that it makes holds these as plain text.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    /// By what a field is, such as `email` or `postal_code`.
    #[schemars(with = "IndexMap<String, Scalar>")]
    pub values: IndexMap<String, String>,
    /// By words of a question, such as `hear about us`.
    #[schemars(with = "IndexMap<String, Scalar>")]
    pub answers: IndexMap<String, String>,
}
