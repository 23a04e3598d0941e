//! The words on a page: comparing them, and what they say that a control does.

pub mod meaning;
pub mod text;
