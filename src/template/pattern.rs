//! Regular expressions that users write, which may contain templates.

use std::fmt;

use fancy_regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::error::PatternError;
use super::escape;
use super::scope::Scope;
use super::text::Template;
use crate::diagnostic::{Diagnostic, Scalar};

/// A regular expression. It is unanchored.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "Scalar")]
pub struct Pattern(pub Template);

impl Pattern {
    /// Checks that `template` is a regular expression, with a letter in place of each value.
    pub fn check(template: &Template) -> Result<(), PatternError> {
        compile(&template.with_placeholder("x"))?;
        Ok(())
    }

    /// Finds the first match in `text`. Returns the first group that took part in it, or the whole
    /// match if none did.
    pub fn extract(&self, scope: &Scope, text: &str) -> Result<Option<String>, Diagnostic> {
        let regex = compile(&scope.render(&self.0, escape::pattern)?)?;
        let captures = regex.captures(text).map_err(|error| {
            Diagnostic::new(format!("/{self}/ gave up: {error}"))
                .help("write a pattern that backtracks less")
        })?;
        let Some(captures) = captures else {
            return Ok(None);
        };

        let first_group = captures.iter().skip(1).flatten().next();
        let found = first_group.or(captures.get(0));
        Ok(found.map(|found| found.as_str().to_owned()))
    }
}

fn compile(source: &str) -> Result<Regex, PatternError> {
    Regex::new(source).map_err(|error| PatternError::InvalidRegex(Box::new(error)))
}

impl TryFrom<String> for Pattern {
    type Error = PatternError;

    fn try_from(text: String) -> Result<Self, PatternError> {
        let template = Template::parse(&text)?;
        Self::check(&template)?;
        Ok(Self(template))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
