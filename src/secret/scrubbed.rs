//! [`Scrubbed`], the type of a value that has been through the scrubber.

use std::fmt;
use std::ops::Deref;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::json::{mask_credential_fields, scrub_data, scrub_field, scrub_strings};
use super::scrubber::{Coverage, scrub_text};

/// A value with no secret in it. Whatever leaves the process or reaches the disk takes this type.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline, description = "")]
pub struct Scrubbed<T = String>(T);

/// Data whose strings may all be rewritten: it has no enum tags, dates or parsed URLs.
pub trait PlainData: Serialize + DeserializeOwned {}

impl PlainData for String {}
impl PlainData for Value {}
impl<T: PlainData> PlainData for Vec<T> {}

/// Hides every secret, credential and token in `text`.
pub fn scrub(text: impl AsRef<str>) -> Scrubbed {
    scrub_also(text.as_ref(), &[])
}

/// Scrubs `text`, and also hides values that matter to one run alone, such as its cookies.
pub fn scrub_also(text: &str, extra_values: &[String]) -> Scrubbed {
    Scrubbed(scrub_text(text, Coverage::All(extra_values)))
}

impl<T: PlainData> Scrubbed<T> {
    /// Scrubs every string in `value`.
    pub fn new(value: &T) -> Self {
        Self::also_hiding(value, &[])
    }

    /// Scrubs every string in `value`, and also hides values that matter to one run alone, such as
    /// its cookies.
    pub fn also_hiding(value: &T, extra_values: &[String]) -> Self {
        let mut data = serde_json::to_value(value).expect("plain data is JSON");
        scrub_strings(&mut data, Coverage::All(extra_values));
        Self(serde_json::from_value(data).expect("scrubbing keeps the shape of plain data"))
    }
}

impl Scrubbed<Map<String, Value>> {
    /// Scrubs the outputs of a run. Their names are the user's own, and stay as they are.
    pub fn outputs(outputs: &Map<String, Value>, coverage: Coverage) -> Self {
        let mut scrubbed = Map::new();
        for (name, value) in outputs {
            let value = match coverage {
                Coverage::Declared => scrub_data(value, coverage),
                Coverage::All(_) => {
                    scrub_field(name, &mask_credential_fields(name, value), coverage)
                }
            };
            scrubbed.insert(name.clone(), value);
        }
        Self(scrubbed)
    }
}

impl<T> Scrubbed<T> {
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T> Deref for Scrubbed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: fmt::Display> fmt::Display for Scrubbed<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
