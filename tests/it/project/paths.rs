//! Finds the paths, such as `crate::store::Store`, in the text of a Rust file.

use std::sync::LazyLock;

use regex::Regex;

const TOKEN: &str = r"(?<token>\w+|::|\S)";

const COMMENTS_AND_LITERALS: [&str; 7] = [
    r"//[^\n]*",
    r"/\*.*?\*/",
    r###"b?r##".*?"##"###,
    r##"b?r#".*?"#"##,
    r#"b?r".*?""#,
    r#""(?:\\.|[^"\\])*""#,
    r"'(?:\\.[^']*|[^'\\])'",
];

const TEST_ATTRIBUTE: [&str; 7] = ["#", "[", "cfg", "(", "test", ")", "]"];

/// One path. `use a::{b, c}` has two.
#[derive(Debug)]
pub struct RustPath<'a> {
    pub segments: Vec<&'a str>,

    /// The name after `as`, or else the last segment.
    pub name: &'a str,

    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Usage {
    /// In a private `use` declaration.
    Import,

    /// In a `pub use` declaration, with any visibility.
    ReExport,

    /// In a type or an expression.
    Inline,
}

/// Splits all of a file into tokens, including its comments, strings and tests.
pub fn all_tokens(text: &str) -> Vec<&str> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(TOKEN).unwrap());
    PATTERN
        .find_iter(text)
        .map(|token| token.as_str())
        .collect()
}

/// Splits a file into tokens, leaving out comments, literals and `#[cfg(test)]` items.
pub fn production_tokens(text: &str) -> Vec<&str> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let skipped = COMMENTS_AND_LITERALS.join("|");
        Regex::new(&format!("(?s){skipped}|{TOKEN}")).unwrap()
    });
    let tokens: Vec<&str> = PATTERN
        .captures_iter(text)
        .filter_map(|found| found.name("token"))
        .map(|token| token.as_str())
        .collect();

    let mut kept = Vec::new();
    let mut position = 0;
    while position < tokens.len() {
        if tokens[position..].starts_with(&TEST_ATTRIBUTE) {
            position += item_length(&tokens[position..]);
        } else {
            kept.push(tokens[position]);
            position += 1;
        }
    }
    kept
}

/// Returns the number of tokens in the first item, which ends with its `;` or its last `}`.
fn item_length(tokens: &[&str]) -> usize {
    let mut depth = 0;
    for (position, &token) in tokens.iter().enumerate() {
        match token {
            "{" | "(" | "[" => depth += 1,
            "}" | ")" | "]" => depth -= 1,
            _ => {}
        }
        if depth <= 0 && matches!(token, ";" | "}") {
            return position + 1;
        }
    }
    tokens.len()
}

/// Returns every path that has more than one segment.
pub fn paths_in<'a>(tokens: &[&'a str]) -> Vec<RustPath<'a>> {
    let mut paths = Vec::new();
    let mut position = 0;
    while position < tokens.len() {
        let (before, rest) = tokens.split_at(position);
        let starts_path = matches!(rest, [first, "::", ..] if is_name(first));

        // The path in `pub(in crate::runner)` imports nothing.
        let usage = match before {
            [.., "(", "in"] => None,
            [.., "pub" | ")", "use"] => Some(Usage::ReExport),
            [.., "use"] => Some(Usage::Import),
            _ => Some(Usage::Inline),
        };
        if !starts_path {
            position += 1;
        } else if let Some(usage) = usage {
            position += read_tree(rest, &[], usage, &mut paths);
        } else {
            position += read_tree(rest, &[], Usage::Inline, &mut Vec::new());
        }
    }
    paths
}

/// Reads a path, or a tree such as `a::{b, c::d as e}`, into `paths`.
///
/// Returns the number of tokens that it read.
fn read_tree<'a>(
    tokens: &[&'a str],
    prefix: &[&'a str],
    usage: Usage,
    paths: &mut Vec<RustPath<'a>>,
) -> usize {
    match *tokens {
        [segment, "::", ..] if is_name(segment) => {
            let prefix = [prefix, &[segment]].concat();
            2 + read_tree(&tokens[2..], &prefix, usage, paths)
        }
        ["{", ..] => {
            let mut position = 1;
            while tokens.get(position).is_some_and(|&token| token != "}") {
                if tokens[position] == "," {
                    position += 1;
                } else {
                    position += read_tree(&tokens[position..], prefix, usage, paths);
                }
            }
            (position + 1).min(tokens.len())
        }
        [last, "as", name, ..] => {
            let segments = [prefix, &[last]].concat();
            paths.push(RustPath {
                segments,
                name,
                usage,
            });
            3
        }
        [name, ..] => {
            let segments = [prefix, &[name]].concat();
            paths.push(RustPath {
                segments,
                name,
                usage,
            });
            1
        }
        [] => 0,
    }
}

fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

#[test]
fn a_use_list_over_several_lines_gives_each_of_its_paths() {
    let tokens = all_tokens("use crate::{\n    clock,\n    store::{Key, Store as Db},\n};");

    let paths: Vec<String> = paths_in(&tokens)
        .iter()
        .map(|path| path.segments.join("::"))
        .collect();
    assert_eq!(
        paths,
        ["crate::clock", "crate::store::Key", "crate::store::Store"]
    );
}
