//! Finds reasons in a page's words to refuse a repair.
//!
//! Words are a veto, and never a permit: finding nothing here is no evidence that a repair is right.
//! The lists in `healing/lexicon/` are English, so text in another language gets only the checks of
//! numbers and of [`crate::locator::control_words`].

mod addresses;
mod dangers;
mod lexicon;
mod meaning;
mod notices;
mod numbers;
mod questions;
mod text;
mod units;
mod verbs;
mod veto;
mod word_sets;

pub use crate::locator::control_words::Dangers;
pub use addresses::dangers_in_address;
pub use dangers::dangers_in_name;
pub use meaning::{action_became_state, changed_meaning, gains_qualifier, only_repeats_label};
pub use notices::{announces_error, announces_outage, counts_part};
pub use questions::{
    further_loss_or_cost, has_unread_statement, is_generic_question, names_cost, names_period,
};
pub use text::{content_stems, is_like_name, shares_content_word};
pub use units::other_format;
pub use veto::Veto;
