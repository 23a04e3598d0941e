//! What things on a page are called: comparing their words, what those words mean, and the target that names one.

pub mod meaning;
mod namer;
pub mod text;

pub use namer::{Namer, Use, put_back};
