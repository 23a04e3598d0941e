//! Decides whether a new route may be proposed.
//!
//! The proof runs the route as it loads from the changed files, and does not ask how it was found.
//! `rules` and `hard_coding` are checked on the steps alone, and everything else by trials.

mod description;
mod earlier;
mod generality;
mod hard_coding;
mod improvement;
mod measure;
mod related;
mod repair;
mod rules;
mod trials;

pub use description::describe_edit;
pub use earlier::still_passes;
pub use hard_coding::check_no_short_input_in_target;
pub use improvement::{check_front_page_fails, prove_improvement};
pub use measure::{Measurement, brittle_targets, measure};
pub use repair::{checked_steps, prove_repair};
pub use rules::check_improvement;
pub use trials::require_pass;
