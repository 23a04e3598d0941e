//! Jinja templates for whole documents, such as messages and pull requests, which need loops and
//! conditions.

use minijinja::Environment;
use minijinja::syntax::SyntaxConfig;

use crate::diagnostic::Diagnostic;

/// Returns an empty Jinja environment with the white-space settings that all documents share.
pub fn document_environment() -> Environment<'static> {
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .keep_trailing_newline(true)
        .build()
        .expect("the default delimiters are valid");

    let mut environment = Environment::new();
    environment.set_syntax(syntax);
    environment
}

/// Explains an error in a user's template that overrides a built-in document.
pub fn explain_document_error(error: minijinja::Error) -> Diagnostic {
    let file = error.name().unwrap_or_default();
    let line = error.line().unwrap_or(1);
    let detail = match error.detail() {
        Some(detail) => detail.to_owned(),
        None => error.kind().to_string(),
    };

    Diagnostic::new(format!("{file}:{line}: {detail}"))
        .help("fix the template, or delete it to use the built-in one")
}
