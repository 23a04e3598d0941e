//! Compares what a candidate did with what the baseline did.
//!
//! Passing the contract is not enough. A candidate must read the same things as before, act on the
//! same items, and not go around a control that is still there.

mod bypass;
mod json_fields;
mod reads;
mod step;
mod values;

pub use bypass::BypassDetector;
pub use json_fields::compare_fields;
pub use reads::{OldRead, Sameness};
pub use step::StepJudge;
pub use values::{extract_number, is_same_value};
