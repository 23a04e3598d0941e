//! The ways in which a template or a pattern can be malformed.

use crate::diagnostic::Diagnostic;

/// Why text is not a valid template.
#[derive(Debug, thiserror::Error)]
pub enum TemplateError {
    #[error(
        "{}",
        r#"`{{` is never closed: add `}}`, or write {{ "{{" }} for the braces themselves"#
    )]
    Unclosed,

    #[error(
        "`{{{{ {0} }}}}` is not a template: use a name, secret.NAME, totp(secret.NAME), env.NAME, \
         run.id, today, next(\"saturday\") or in_days(3), and after a date | date(\"%d/%m/%Y\")"
    )]
    UnknownExpression(String),
}

/// Why text is not a valid pattern.
#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    #[error(transparent)]
    Template(#[from] TemplateError),

    #[error("this is not a regular expression: {0}")]
    InvalidRegex(Box<fancy_regex::Error>),
}

impl From<TemplateError> for Diagnostic {
    fn from(error: TemplateError) -> Self {
        Self::new(error.to_string())
    }
}

impl From<PatternError> for Diagnostic {
    fn from(error: PatternError) -> Self {
        Self::new(error.to_string())
    }
}
