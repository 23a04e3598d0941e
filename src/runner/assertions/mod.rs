//! Judges a skill's contract against the final page and the outputs.
//!
//! An expectation about the page belongs in `page`, and a rule for an output in [`outputs`].

pub mod contract;
pub mod outputs;
mod page;
