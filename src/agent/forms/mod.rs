//! The form kit, which matches a form's fields to inputs and profile values without a model.

mod matching;
mod profile;

pub(super) use matching::{FormValue, assign_values};
pub use profile::Profile;
