//! Turns what a person does in a browser window into a route.
//!
//! Its targets come from the same locator generator that a repair uses.

mod ambiguous_inputs;
mod inspector;
mod page_texts;
mod session;
mod step_line;
mod steps;

pub use inspector::{InspectedElement, InspectedMatch, Inspector};
pub use session::{Recording, record};
