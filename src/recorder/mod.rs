//! Turns what a person does in a window into a route, with the targets that a repair would write.

mod scribe;
mod sitting;

pub use sitting::{Recording, record};
