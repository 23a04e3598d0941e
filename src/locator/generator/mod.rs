//! Writes the target for an element that a careful person would: by role and name if possible,
//! inside a container if need be, and with templates in place of the run's values.
//!
//! [`LocatorGenerator`] lists ways to name the element (`element_names`) and its containers
//! (`containers`), and tries their combinations on the live page. `ranking` says which come first.

mod containers;
mod element_names;
mod finder;
mod new_target;
mod ranking;
mod search;
mod values;
mod wording;

pub use finder::Finder;
pub use new_target::{generate_target, short_value_in_record, target_by_position};
pub use ranking::TargetPurpose;
pub use search::LocatorGenerator;
pub use values::{is_short_value, parameterize, parameterize_text, run_values};
