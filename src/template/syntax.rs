//! The grammar of templates.

use std::fmt;
use std::str::FromStr;

use chrono::Weekday;
use chrono::format::StrftimeItems;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{RESERVED, is_name};
use crate::diagnostic::Scalar;

/// Text in which `{{ name }}` stands for an input, an earlier output, a secret or a date.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "Scalar")]
pub struct Template {
    parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Text(String),
    Value(Expr),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr {
    Name(String),
    Secret(String),
    Totp(String),
    Env(String),
    RunId,
    Next(Weekday),
    InDays(i16),
    /// A date in a `strftime` format.
    Date(Box<Expr>, String),
}

impl Template {
    pub fn literal(text: &str) -> Self {
        Self::from_iter([Part::Text(text.to_owned())])
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// Each value that it takes, inside any date format.
    pub fn values(&self) -> impl Iterator<Item = &Expr> {
        self.parts.iter().filter_map(|part| match part {
            Part::Value(Expr::Date(inner, _)) => Some(&**inner),
            Part::Value(expr) => Some(expr),
            Part::Text(_) => None,
        })
    }

    /// The inputs, outputs and built-in dates that it names.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.values().filter_map(|expr| match expr {
            Expr::Name(name) => Some(name.as_str()),
            _ => None,
        })
    }

    pub fn is_literal(&self) -> bool {
        self.values().next().is_none()
    }

    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.values().filter_map(|expr| match expr {
            Expr::Secret(name) | Expr::Totp(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// Its fixed text, with `stand_in` for each value.
    pub fn outline(&self, stand_in: &str) -> String {
        let pieces = self.parts.iter().map(|part| match part {
            Part::Text(text) => text,
            Part::Value(_) => stand_in,
        });
        pieces.collect()
    }

    /// The same with its fixed text rewritten.
    pub fn map_text(&self, rewrite: impl Fn(&str) -> String) -> Self {
        self.expand_text(|text| Self::literal(&rewrite(text)))
    }

    /// The same with a template in place of each fixed text.
    pub fn expand_text(&self, rewrite: impl Fn(&str) -> Self) -> Self {
        let parts = self.parts.iter().flat_map(|part| match part {
            Part::Text(text) => rewrite(text).parts,
            value => vec![value.clone()],
        });
        parts.collect()
    }
}

impl From<Expr> for Template {
    fn from(expr: Expr) -> Self {
        Self {
            parts: vec![Part::Value(expr)],
        }
    }
}

impl FromIterator<Part> for Template {
    fn from_iter<I: IntoIterator<Item = Part>>(given: I) -> Self {
        let mut parts = Vec::new();
        for part in given {
            match (parts.last_mut(), part) {
                (_, Part::Text(text)) if text.is_empty() => {}
                (Some(Part::Text(before)), Part::Text(text)) => before.push_str(&text),
                (_, part) => parts.push(part),
            }
        }
        Self { parts }
    }
}

impl FromStr for Template {
    type Err = String;

    fn from_str(mut rest: &str) -> Result<Self, String> {
        let mut parts = Vec::new();
        while let Some(open) = rest.find("{{") {
            // In `{{{ a }}`, the first brace is text.
            let open = open
                + rest[open..]
                    .bytes()
                    .take_while(|&byte| byte == b'{')
                    .count()
                - 2;
            let (inside, after) = rest[open + 2..].split_once("}}").ok_or(
                r#"`{{` is never closed: add `}}`, or write {{ "{{" }} for the braces themselves"#,
            )?;
            parts.push(Part::Text(rest[..open].to_owned()));
            parts.push(match unquote(inside.trim()) {
                Some(text) => Part::Text(text.to_owned()),
                None => Part::Value(inside.parse()?),
            });
            rest = after;
        }
        parts.push(Part::Text(rest.to_owned()));
        Ok(parts.into_iter().collect())
    }
}

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl FromStr for Expr {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let dotted = |prefix: &str, text: &str| {
            text.strip_prefix(prefix)
                .filter(|name| is_name(name))
                .map(String::from)
        };
        let simple = |text: &str| {
            None.or_else(|| (text == "run.id").then_some(Self::RunId))
                .or_else(|| dotted("secret.", text).map(Self::Secret))
                .or_else(|| dotted("env.", text).map(Self::Env))
                .or_else(|| dotted("secret.", argument("totp", text)?).map(Self::Totp))
                .or_else(|| {
                    unquote(argument("next", text)?)?
                        .parse()
                        .ok()
                        .map(Self::Next)
                })
                .or_else(|| argument("in_days", text)?.parse().ok().map(Self::InDays))
                .or_else(|| {
                    (is_name(text) && !RESERVED.contains(&text)).then(|| Self::Name(text.into()))
                })
        };
        let parsed = match text.split_once('|') {
            None => simple(text),
            Some((date, filter)) => argument("date", filter.trim())
                .and_then(unquote)
                .filter(|format| StrftimeItems::new(format).parse().is_ok())
                .and_then(|format| Some(Self::Date(Box::new(simple(date.trim())?), format.into()))),
        };
        parsed.ok_or_else(|| {
            format!(
                "`{{{{ {text} }}}}` is not a template: use a name, secret.NAME, totp(secret.NAME), env.NAME, \
                 run.id, today, next(\"saturday\") or in_days(3), and after a date | date(\"%d/%m/%Y\")"
            )
        })
    }
}

fn argument<'a>(function: &str, text: &'a str) -> Option<&'a str> {
    Some(
        text.strip_prefix(function)?
            .trim_start()
            .strip_prefix('(')?
            .strip_suffix(')')?
            .trim(),
    )
}

fn unquote(text: &str) -> Option<&str> {
    ['"', '\'']
        .into_iter()
        .find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const DAYS: [&str; 7] = [
            "monday",
            "tuesday",
            "wednesday",
            "thursday",
            "friday",
            "saturday",
            "sunday",
        ];
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Secret(name) => write!(f, "secret.{name}"),
            Self::Totp(name) => write!(f, "totp(secret.{name})"),
            Self::Env(name) => write!(f, "env.{name}"),
            Self::RunId => f.write_str("run.id"),
            Self::Next(day) => write!(f, "next(\"{}\")", DAYS[day.num_days_from_monday() as usize]),
            Self::InDays(days) => write!(f, "in_days({days})"),
            Self::Date(date, format) => write!(f, "{date} | date(\"{format}\")"),
        }
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts.iter().try_for_each(|part| match part {
            Part::Text(text) => f.write_str(&text.replace("{{", r#"{{ '{{' }}"#)),
            Part::Value(expr) => write!(f, "{{{{ {expr} }}}}"),
        })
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
