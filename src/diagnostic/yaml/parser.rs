//! Runs the YAML parser on a user's file.

use std::borrow::Cow;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_saphyr::Options;

use super::explain::explain;
use super::limits::{MAX_ALIASES, MAX_DEPTH, MAX_NODES};
use super::slips::find_slips;
use crate::diagnostic::report::Diagnostic;
use crate::diagnostic::source::Source;

/// Parses `source` as a `T`. A file with nothing but comments counts as an empty mapping.
pub fn parse<T: DeserializeOwned>(source: &Arc<Source>) -> Result<T, Diagnostic> {
    let text = blank_out_byte_order_mark(source);
    let is_empty = text.split(['\r', '\n']).all(is_blank_or_comment);
    let text = if is_empty { "{}" } else { &text };

    find_slips(source, text)?;
    serde_saphyr::from_str_with_options(text, options()).map_err(|error| explain(source, &error))
}

/// Replaces a byte order mark with a blank line of the same length. Dropping the mark would shift
/// every offset that the parser reports.
fn blank_out_byte_order_mark(source: &Source) -> Cow<'_, str> {
    let mark_length = source.body_start();
    if mark_length == 0 {
        return Cow::Borrowed(&source.text);
    }

    let spaces = " ".repeat(mark_length - 1);
    Cow::Owned(format!("{spaces}\n{}", &source.text[mark_length..]))
}

fn is_blank_or_comment(line: &str) -> bool {
    let line = line.trim();
    line.is_empty() || line.starts_with('#')
}

fn options() -> Options {
    let mut options = serde_saphyr::options! {
        strict_booleans: true,
        null_as_string: true,
        leading_zero_numbers_as_strings: true,
        with_snippet: false,
    };

    options.alias_limits.max_total_replayed_events = MAX_NODES;
    if let Some(budget) = &mut options.budget {
        budget.max_depth = MAX_DEPTH;
        budget.max_aliases = MAX_ALIASES;
        budget.max_nodes = MAX_NODES;
        budget.enforce_alias_anchor_ratio = false;
    }
    options
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;
    use crate::clock::Period;
    use crate::diagnostic::Located;

    #[derive(Debug, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Sample {
        name: Option<Located<String>>,
        timeout: Option<Period>,
        size: Option<(u32, f64)>,
        #[serde(default)]
        data: serde_json::Value,
    }

    fn read(text: &str) -> Result<Sample, Diagnostic> {
        parse(&Source::new("a.yaml", text))
    }

    #[test]
    fn spans_hold_in_a_file_from_windows() {
        let text = "\u{feff}timeout: 1s\r\n# é\r\nname: 007\r\nsize: [1, 2]\r\n";
        let sample = read(text).unwrap();

        let name = sample.name.unwrap();
        assert_eq!(name.as_str(), "007");
        assert_eq!(&text[name.span], "007");
        assert_eq!(sample.timeout, Some(Period::seconds(1)));
        assert_eq!(sample.size, Some((1, 2.0)));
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
            ("size: 1\n", "a.yaml:1: this must be a list", "brackets"),
            ("size: [1, $2]\n", "a.yaml:1: this is not a number", "2.50"),
            ("name: {{ product }}\n", "a.yaml:1:", "in quotes"),
            ("data:\n  a: 1\n\tb: 2\n", "a.yaml:", "not tabs"),
            ("name: text \"a: b\"\n", "a.yaml:1:", "single quotes"),
        ] {
            let error = read(text).unwrap_err().to_string();
            assert!(error.starts_with(start), "{error}");
            assert!(error.contains(remedy), "{error}");
        }
    }

    #[test]
    fn deep_nesting_and_alias_bombs_are_refused() {
        let deep = format!("data: {}{}", "[".repeat(40), "]".repeat(40));

        let mut bomb = "data:\n  - &a0 x\n".to_owned();
        for level in 1..9 {
            let aliases = format!("*a{},", level - 1).repeat(9);
            bomb += &format!("  - &a{level} [{aliases}]\n");
        }

        for text in [deep, bomb] {
            let error = read(&text).unwrap_err().to_string();
            assert!(error.contains("past a limit"));
        }
    }
}
