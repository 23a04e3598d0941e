//! The strategies by which search repairs a route. Each recognises one kind of change to a site.
//!
//! A strategy is a pure function from a [`Situation`] to edits. It may guess freely, because it
//! accepts nothing: the guard and the judge do. To add one, write a function here, list it in
//! `registry.rs`, and put its costs in `costs.rs`.

mod advance;
mod choose;
mod confirm;
pub mod costs;
mod explored;
mod extract;
mod failure;
mod fields;
mod gesture;
mod known_repairs;
mod moved_api;
mod moved_field;
mod moved_url;
mod new_step;
mod patterns;
mod registry;
mod remove;
mod reorder;
mod required;
mod reread;
mod retarget;
mod reveal;
mod site_bug;
mod situation;
mod step_match;
mod taken_action;
#[cfg(test)]
mod tests;
mod uncover;
mod url_guesses;
mod value_holders;

pub use explored::{has_found_successor, may_be_elsewhere};
pub use failure::{ExploredPage, FailureSnapshot, Symptom};
pub use moved_url::is_on_error_page;
pub use new_step::{Aim, ProposedEdit};
pub use registry::{propose_edits, propose_edits_from_exploration};
pub use retarget::aim_at;
pub use site_bug::SiteBug;
pub use situation::Situation;
pub use taken_action::TakenAction;
