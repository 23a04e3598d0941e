//! Repairs of Playwright tests and scripts, as edits to their own source.
//!
//! | Part | Job |
//! |---|---|
//! | `subject` | The repair engine's view of a test |
//! | `changes` | Turns a candidate into changes to calls, and those back into any test's steps |
//! | `retarget`, `statements` | Finds the bytes that a change replaces |
//! | `code` | Writes calls in a file's own language and style |
//! | `assertions` | Refuses whatever would weaken an assertion |

mod assertions;
mod changes;
mod code;
mod retarget;
mod statements;
mod subject;

/// The edits of single calls, for the fuzzer.
#[cfg(feature = "internals")]
pub mod editor {
    pub use super::assertions::check_same_demands;
    pub use super::retarget::retarget;
    pub use super::statements::{insert, remove};
    pub use super::text_edit::{TextEdit, apply};
}

#[cfg(test)]
mod tests;
mod text_edit;

pub use subject::{TestSubject, with_recorded_calls};
