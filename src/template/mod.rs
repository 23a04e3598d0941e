//! Text with `{{ … }}` in it. A value is put in once, escaped for where it lands, and never read again.

mod dates;
pub mod escape;
mod pattern;
mod scope;
mod syntax;

pub use dates::named_offset;
pub use pattern::Pattern;
pub use scope::{Bindings, Scope};
pub use syntax::{Expr, Part, Template};

use crate::diagnostic::Diagnostic;

/// Names that a template reaches with a dot, and that an input or output therefore cannot take.
pub const RESERVED: [&str; 3] = ["secret", "env", "run"];

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'))
}

pub fn is_built_in(name: &str) -> bool {
    dates::named_offset(name).is_some()
}

/// For whole documents, such as messages and pull requests, which need loops and conditions.
pub fn documents() -> minijinja::Environment<'static> {
    let syntax = minijinja::syntax::SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .keep_trailing_newline(true)
        .build();
    let mut environment = minijinja::Environment::new();
    environment.set_syntax(syntax.expect("the default delimiters"));
    environment
}

/// For a document that overrides a built-in one.
pub fn mistake_in(error: minijinja::Error) -> Diagnostic {
    let place = format!(
        "{}:{}",
        error.name().unwrap_or_default(),
        error.line().unwrap_or(1)
    );
    Diagnostic::new(format!(
        "{place}: {}",
        error
            .detail()
            .map_or_else(|| error.kind().to_string(), String::from)
    ))
    .help("mend the template, or delete it to use the built-in one")
}
