//! The form kit: fields are matched to values with no model, filled by plain steps, and read back.

mod fill;
mod matching;
mod profile;

pub use profile::Profile;
