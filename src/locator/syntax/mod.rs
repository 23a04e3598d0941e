//! The syntax of targets, such as `row has "{{ order }}" >> cell under "Status"`.

mod kinds;
mod parse;
mod target;

pub use target::{Filter, Target, TargetPart, TextMatcher};
