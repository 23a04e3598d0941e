//! A one-off job, with no skill and no contract.

mod outing;
mod tools;

pub use outing::{Errand, run_errand};
pub use tools::Skills;
