//! What things on a page are called: comparing their words, what those words mean, and the target that names one.

mod anew;
pub mod meaning;
mod namer;
pub mod text;

pub use anew::{name_anew, templated, values_of};
pub use namer::{Namer, Use, put_back};
