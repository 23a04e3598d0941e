//! Parses YAML into typed settings, with errors that name the line and the remedy.

mod explain;
mod limits;
mod located;
mod parser;
mod slips;

pub use located::{Located, Scalar};
pub use parser::parse;
