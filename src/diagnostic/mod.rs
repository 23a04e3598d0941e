//! Errors that point at the user's own line, and the file reading that makes this possible.

mod read;
mod report;
mod source;
mod text;
pub mod yaml;

pub use report::Diagnostic;
pub use source::{Source, SourceSpan};
pub use text::{counted, one_line, printable, quoted, root_cause, shortened, text_of, word_list};
pub use yaml::{Located, Scalar};
