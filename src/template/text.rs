//! A parsed template: fixed text with expressions in it.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use super::error::TemplateError;
use super::expr::{Expr, unquote};
use crate::diagnostic::Scalar;

const OPEN: &str = "{{";
const CLOSE: &str = "}}";

/// How a template writes the two braces themselves.
const ESCAPED_OPEN: &str = "{{ '{{' }}";

/// Text in which `{{ name }}` stands for an input, an earlier output, a secret or a date.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "Scalar")]
pub struct Template {
    // No text is empty and no two texts are adjacent, so equal templates have equal parts.
    parts: Vec<TemplatePart>,
}

/// A stretch of fixed text, or one `{{ … }}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TemplatePart {
    Text(String),
    Value(Expr),
}

impl Template {
    /// Parses text in which each `{{ … }}` is an expression, or quoted text.
    pub fn parse(text: &str) -> Result<Self, TemplateError> {
        let mut parts = Vec::new();
        let mut rest = text;

        while let Some(open) = find_open(rest) {
            let Some((inside, after)) = rest[open + OPEN.len()..].split_once(CLOSE) else {
                return Err(TemplateError::Unclosed);
            };

            parts.push(TemplatePart::Text(rest[..open].to_owned()));
            match unquote(inside.trim()) {
                Some(quoted) => parts.push(TemplatePart::Text(quoted.to_owned())),
                None => parts.push(TemplatePart::Value(inside.parse()?)),
            }
            rest = after;
        }

        parts.push(TemplatePart::Text(rest.to_owned()));
        Ok(Self::from_iter(parts))
    }

    /// Returns a template that renders as exactly `text`, even if that contains braces.
    pub fn literal(text: &str) -> Self {
        Self::from_iter([TemplatePart::Text(text.to_owned())])
    }

    pub fn parts(&self) -> &[TemplatePart] {
        &self.parts
    }

    /// Returns the template's expressions. For a formatted date, it returns the date itself.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.parts.iter().filter_map(|part| match part {
            TemplatePart::Value(Expr::Date(date, _)) => Some(&**date),
            TemplatePart::Value(expr) => Some(expr),
            TemplatePart::Text(_) => None,
        })
    }

    /// Returns the inputs, outputs and built-in dates that the template names.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.expressions().filter_map(|expr| match expr {
            Expr::Name(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// Returns the names of the secrets that the template uses, including for one-time codes.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.expressions().filter_map(|expr| match expr {
            Expr::Secret(name) | Expr::Totp(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// Returns whether the template is only fixed text.
    pub fn is_literal(&self) -> bool {
        self.expressions().next().is_none()
    }

    /// Returns the fixed text, with `placeholder` in place of each expression.
    pub fn with_placeholder(&self, placeholder: &str) -> String {
        self.parts
            .iter()
            .map(|part| match part {
                TemplatePart::Text(text) => text,
                TemplatePart::Value(_) => placeholder,
            })
            .collect()
    }

    /// Returns whether the fixed text has `word` as a word of its own.
    ///
    /// Letter case counts, so that `US` is not found in "Contact us".
    pub fn has_word(&self, word: &str) -> bool {
        let text = self.with_placeholder(" ");
        let mut words = text.split(|character: char| !character.is_alphanumeric());
        words.any(|other| other == word)
    }

    /// Returns a copy in which each stretch of fixed text is rewritten.
    pub fn map_text(&self, rewrite: impl Fn(&str) -> String) -> Self {
        self.expand_text(|text| Self::literal(&rewrite(text)))
    }

    /// Returns a copy in which each stretch of fixed text is replaced by a template.
    pub fn expand_text(&self, rewrite: impl Fn(&str) -> Self) -> Self {
        let mut parts = Vec::new();
        for part in &self.parts {
            match part {
                TemplatePart::Text(text) => parts.extend(rewrite(text).parts),
                TemplatePart::Value(_) => parts.push(part.clone()),
            }
        }
        Self::from_iter(parts)
    }
}

impl From<Expr> for Template {
    fn from(expr: Expr) -> Self {
        Self {
            parts: vec![TemplatePart::Value(expr)],
        }
    }
}

/// Drops empty text, and joins adjacent text.
impl FromIterator<TemplatePart> for Template {
    fn from_iter<I: IntoIterator<Item = TemplatePart>>(given: I) -> Self {
        let mut parts = Vec::new();
        for part in given {
            match (parts.last_mut(), part) {
                (_, TemplatePart::Text(text)) if text.is_empty() => {}
                (Some(TemplatePart::Text(previous)), TemplatePart::Text(text)) => {
                    previous.push_str(&text)
                }
                (_, part) => parts.push(part),
            }
        }
        Self { parts }
    }
}

impl FromStr for Template {
    type Err = TemplateError;

    fn from_str(text: &str) -> Result<Self, TemplateError> {
        Self::parse(text)
    }
}

/// Finds the `{{` that opens the first expression. In a longer run of braces, as in `{{{ a }}`,
/// the last two open it and the others are text.
fn find_open(text: &str) -> Option<usize> {
    let run_start = text.find(OPEN)?;
    let after_run = text[run_start..].trim_start_matches('{');
    Some(text.len() - after_run.len() - OPEN.len())
}

impl TryFrom<String> for Template {
    type Error = TemplateError;

    fn try_from(text: String) -> Result<Self, TemplateError> {
        Self::parse(&text)
    }
}

impl Serialize for Template {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for part in &self.parts {
            match part {
                TemplatePart::Text(text) => f.write_str(&text.replace(OPEN, ESCAPED_OPEN))?,
                TemplatePart::Value(expr) => write!(f, "{OPEN} {expr} {CLOSE}")?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_prints_as_it_parses() {
        let text = r#"a {{ b }}{{ secret.C }} {{ totp(secret.D) }} {{ env.E }} {{ run.id }} {{ next("friday") | date("%d/%m") }} {{ in_days(-2) }} {{ '{{' }} {{{ f }}}"#;
        assert_eq!(text.parse::<Template>().unwrap().to_string(), text);
    }

    #[test]
    fn nonsense_is_refused() {
        for text in [
            "{{ a",
            "{{ }}",
            "{{ a.b }}",
            "{{ secret }}",
            "{{ next(\"someday\") }}",
            "{{ a | upper }}",
        ] {
            assert!(text.parse::<Template>().is_err(), "{text}");
        }
    }
}
