//! From an element to the target that names it.

mod anew;
mod namer;

pub use anew::{name_anew, templated, values_of};
pub use namer::{Namer, Use, put_back};
