//! Input to a page. The mouse and the keyboard send real events, as a person's would.

pub mod fields;
mod keyboard;
pub mod mouse;
mod slider;
pub mod text;
