//! Regular expressions that users write, which may hold templates.

use std::fmt;

use fancy_regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Scope, Template, escape};
use crate::diagnostic::{Diagnostic, Scalar};

/// A regular expression. It is unanchored.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "Scalar")]
pub struct Pattern(pub Template);

impl Pattern {
    pub fn check(template: &Template) -> Result<(), String> {
        compile(&template.outline("x")).map(drop)
    }

    /// The first group of the first match in `text`, or else all of that match.
    pub fn extract(&self, scope: &Scope, text: &str) -> Result<Option<String>, Diagnostic> {
        let regex = compile(&scope.render(&self.0, escape::pattern)?).map_err(Diagnostic::new)?;
        let groups = regex.captures(text).map_err(|error| {
            Diagnostic::new(format!("/{self}/ gave up: {error}"))
                .help("write a pattern that backtracks less")
        })?;
        let found =
            groups.and_then(|groups| groups.iter().skip(1).flatten().next().or(groups.get(0)));
        Ok(found.map(|found| found.as_str().to_owned()))
    }
}

fn compile(source: &str) -> Result<Regex, String> {
    Regex::new(source).map_err(|error| format!("this is not a regular expression: {error}"))
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let template = text.parse()?;
        Self::check(&template).map(|()| Self(template))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
