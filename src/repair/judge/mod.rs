//! Decides whether a step does what the old step did.
//!
//! Passing the contract is not enough. A changed step is accepted with one [`Witness`] and no
//! contradiction, whoever proposed it. Everything here is a pure function of what the baseline and
//! the trial have recorded.
//!
//! | Part | Judges |
//! |---|---|
//! | `step` | Nothing itself: it picks the part that suits a step |
//! | `actions` | A click, a key press, a new address, a `wait` |
//! | `fields` | A step that enters a value or makes a choice |
//! | `reads`, `read_contradictions` | A value from a page |
//! | `records` | A list of records, or one with pages |
//! | `json_fields` | A value from a reply |
//! | `removals` | A step that has left the route |

mod actions;
mod evidence;
mod fields;
mod form_buttons;
mod json_fields;
mod objection;
mod read_contradictions;
mod reads;
mod records;
mod removals;
mod step;
mod taken_step;
#[cfg(test)]
mod tests;
mod values;
mod waits;
mod witness;

pub use evidence::{Judge, Ruling};
pub use json_fields::{OldReply, field_name};
pub use objection::Objection;
pub use reads::{NewRead, OldRead};
pub use records::{agrees_where_known, records_of};
pub use taken_step::{caused_requests, enters_value};
pub use values::{has_other_unit, is_distinctive, is_same_value, texts_of, words_around};
pub use witness::Witness;
