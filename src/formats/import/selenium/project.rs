//! The JSON of a Selenium IDE project (`.side`), as far as it is read.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::locator::control_words::names_a_password;

pub fn is_project(json: &Value) -> bool {
    json["tests"][0]["commands"].is_array()
}

/// A whole `.side` file.
#[derive(Deserialize)]
pub struct Project {
    pub name: Option<String>,

    /// The URL that relative URLs start from.
    pub url: Option<String>,

    pub tests: Vec<Test>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Test {
    pub name: String,
    pub commands: Vec<Command>,
}

/// One row of a test.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Command {
    /// What the command does, such as `click`.
    #[serde(rename = "command")]
    pub name: String,

    /// The first argument, which is usually a locator.
    #[serde(deserialize_with = "string_or_null")]
    pub target: String,

    /// The second argument.
    #[serde(deserialize_with = "string_or_null")]
    pub value: String,

    /// Other locators for the element. Each is a pair of the locator and its kind.
    targets: Vec<Vec<String>>,

    fallback_targets: Vec<Vec<String>>,
    pub opens_window: bool,
}

impl Command {
    /// Returns the other locators that were recorded for the command's element.
    pub fn alternative_locators(&self) -> impl Iterator<Item = &str> {
        let pairs = self.targets.iter().chain(&self.fallback_targets);
        pairs.filter_map(|pair| pair.first()).map(String::as_str)
    }

    /// Returns every locator of the command's element.
    pub fn all_locators(&self) -> impl Iterator<Item = &str> {
        self.alternative_locators().chain([self.target.as_str()])
    }

    /// Returns whether the command types into a field that any of its locators calls a password.
    pub fn enters_password(&self) -> bool {
        let types = matches!(self.name.as_str(), "type" | "sendKeys");
        types && self.all_locators().any(names_a_password)
    }
}

fn string_or_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
