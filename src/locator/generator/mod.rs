//! From an element to the target that names it.

mod anew;
mod finder;
mod namer;

pub use anew::{name_anew, templated, values_of};
pub use finder::Finder;
pub use namer::{LocatorGenerator, Use, put_back};
