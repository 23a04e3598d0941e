//! Text with `{{ … }}` in it.
//!
//! Each value is inserted once and escaped for its context. An inserted value is never parsed as a
//! template itself.

mod bindings;
mod dates;
mod documents;
mod error;
pub mod escape;
mod expr;
mod formula;
mod names;
mod numbers;
mod pattern;
mod scope;
mod text;

pub use bindings::Bindings;
pub use dates::days_from_today;
pub use documents::{document_environment, explain_document_error};
pub use expr::Expr;
pub use formula::{Formula, FormulaError};
pub use names::{is_built_in, is_name, is_unreserved_name};
pub use numbers::{DecimalMark, NumberError, number_in};
pub use pattern::Pattern;
pub use scope::Scope;
pub use text::{Template, TemplatePart};
