//! YAML into typed settings, within limits, with errors that name the line and the remedy.

use std::borrow::Cow;
use std::ops::{Deref, Range};
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_saphyr::{Error, Location, Options, Spanned, UserMessageFormatter};

use super::{Diagnostic, Source};

const DEEPEST: usize = 32;
const MOST_ALIASES: usize = 1000;
const MOST_NODES: usize = 100_000;

pub fn parse<T: DeserializeOwned>(source: &Arc<Source>) -> Result<T, Diagnostic> {
    // Spaces of the same length keep every offset true, where dropping the mark would shift them.
    let text = match source.body_start() {
        0 => Cow::Borrowed(source.text.as_str()),
        start => Cow::Owned(format!(
            "{}\n{}",
            " ".repeat(start - 1),
            &source.text[start..]
        )),
    };
    let is_blank = |line: &str| matches!(line.trim().chars().next(), None | Some('#'));
    let text = if text.split(['\r', '\n']).all(is_blank) {
        "{}"
    } else {
        &text
    };
    serde_saphyr::from_str_with_options(text, options()).map_err(|error| explain(source, &error))
}

fn options() -> Options {
    let mut options = serde_saphyr::options! {
        strict_booleans: true,
        null_as_string: true,
        leading_zero_numbers_as_strings: true,
        with_snippet: false,
    };
    options.alias_limits.max_total_replayed_events = MOST_NODES;
    if let Some(budget) = &mut options.budget {
        budget.max_depth = DEEPEST;
        budget.max_aliases = MOST_ALIASES;
        budget.max_nodes = MOST_NODES;
        budget.enforce_alias_anchor_ratio = false;
    }
    options
}

fn explain(source: &Arc<Source>, error: &Error) -> Diagnostic {
    let span = error.location().map_or(0..0, |location| span_of(&location));
    let line = &source.text[source.line_around(span.start)];
    let diagnostic = match error.original_error() {
        Error::SerdeUnknownField { field, expected, .. } => {
            Diagnostic::new(format!("unknown key `{field}`")).suggest(field, expected.iter().copied())
        }
        Error::SerdeUnknownVariant { variant, expected, .. } => {
            Diagnostic::new(format!("`{variant}` is not allowed here"))
                .suggest(variant, expected.iter().copied())
        }
        Error::SerdeMissingField { field, .. } => {
            Diagnostic::new(format!("the key `{field}` is missing")).help(format!("add `{field}:` here"))
        }
        Error::InvalidBooleanStrict { .. } => {
            Diagnostic::new("this is not a switch").help("write true or false")
        }
        Error::InvalidScalar { ty, .. } if ty.starts_with(['u', 'i']) => {
            Diagnostic::new("this is not a count")
                .help("write a whole number, with no quotes, commas or unit")
        }
        Error::InvalidScalar { ty, .. } if ty.starts_with('f') => {
            Diagnostic::new("this is not a number").help("write it as in 2.50, with no quotes or unit")
        }
        Error::Budget { .. }
        | Error::AliasReplayLimitExceeded { .. }
        | Error::AliasExpansionLimitExceeded { .. }
        | Error::AliasReplayStackDepthExceeded { .. } => {
            Diagnostic::new("the file is past a limit").help(format!(
                "keep within {DEEPEST} levels of nesting, {MOST_ALIASES} aliases and {MOST_NODES} values"
            ))
        }
        Error::Message { msg, .. } => Diagnostic::new(msg),
        other => {
            let message = serde_saphyr::MessageFormatter::format_message(&UserMessageFormatter, other);
            Diagnostic::new(message).help(syntax_remedy(&source.text, line))
        }
    };
    diagnostic.at(&source.at(&span), "")
}

/// The parser may stop a line or two past the real mistake, so some are looked for in the whole text.
fn syntax_remedy(text: &str, line: &str) -> &'static str {
    if line.contains(": {{") || line.contains("- {{") {
        "put a value that starts with {{ in quotes"
    } else if text
        .lines()
        .any(|line| line.trim_start_matches(' ').starts_with('\t'))
    {
        "indent with spaces, not tabs"
    } else if text.contains(":\u{a0}") {
        "replace the no-break space after a colon, which pasting leaves, with a plain one"
    } else if text.starts_with("```") {
        "delete the ``` lines around the text"
    } else if line.matches(": ").count() > 1 && !line.contains('{') {
        "put a value that holds `: ` in single quotes"
    } else {
        "check the indentation, quotes and brackets here and on the line before"
    }
}

fn span_of(location: &Location) -> Range<usize> {
    let span = location.span();
    let start = span.byte_offset().unwrap_or(0) as usize;
    start..start + span.byte_len().unwrap_or(0) as usize
}

/// A value, and where in its file it stands.
#[derive(Clone, Debug)]
pub struct Located<T> {
    pub value: T,
    pub span: Range<usize>,
}

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned {
            value, referenced, ..
        } = Spanned::deserialize(deserializer)?;
        Ok(Self {
            value,
            span: span_of(&referenced),
        })
    }
}

impl<T: JsonSchema> JsonSchema for Located<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

/// In a JSON Schema, text that people may leave unquoted: `007` and `no` stay as typed.
pub struct Scalar;

impl JsonSchema for Scalar {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Scalar".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "number", "boolean"]})
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clock::Period;

    #[derive(Debug, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Sample {
        name: Option<Located<String>>,
        timeout: Option<Period>,
        size: Option<(u32, f64)>,
        #[serde(default)]
        data: serde_json::Value,
    }

    fn read(text: &str) -> Result<Sample, String> {
        parse(&Source::new("a.yaml", text)).map_err(|error| error.to_string())
    }

    #[test]
    fn spans_hold_in_a_file_from_windows() {
        let text = "\u{feff}timeout: 1s\r\n# é\r\nname: 007\r\nsize: [1, 2]\r\n";
        let sample = read(text).unwrap();
        let name = sample.name.unwrap();
        assert_eq!((name.as_str(), &text[name.span.clone()]), ("007", "007"));
        assert_eq!(
            (sample.timeout, sample.size),
            (Some(Period::seconds(1)), Some((1, 2.0)))
        );
    }

    #[test]
    fn a_file_of_comments_is_empty() {
        assert!(read("# nothing yet\n").unwrap().data.is_null());
        assert!(
            read("# a note\rname: a\r").unwrap().name.is_some(),
            "a line that ends in CR alone is a line"
        );
    }

    #[test]
    fn errors_name_the_line_and_the_remedy() {
        for (text, start, remedy) in [
            (
                "name: a\ntimeuot: 1s\n",
                "a.yaml:2: unknown key",
                "did you mean `timeout`?",
            ),
            ("name: a\ntimeout: 30\n", "a.yaml:2:", "give a unit"),
            (
                "size: [1.5, 2]\n",
                "a.yaml:1: this is not a count",
                "whole number",
            ),
            ("size: [1, $2]\n", "a.yaml:1: this is not a number", "2.50"),
            ("name: {{ product }}\n", "a.yaml:1:", "in quotes"),
            ("data:\n  a: 1\n\tb: 2\n", "a.yaml:", "not tabs"),
            ("name: text \"a: b\"\n", "a.yaml:1:", "single quotes"),
        ] {
            let error = read(text).unwrap_err();
            assert!(
                error.starts_with(start) && error.contains(remedy),
                "{error}"
            );
        }
    }

    #[test]
    fn deep_nesting_and_alias_bombs_are_refused() {
        let deep = format!("data: {}{}", "[".repeat(40), "]".repeat(40));
        let levels = (1..9).map(|n| format!("  - &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)));
        let bomb = format!("data:\n  - &a0 x\n{}", levels.collect::<String>());
        for text in [deep, bomb] {
            assert!(read(&text).unwrap_err().contains("past a limit"));
        }
    }
}
