//! Decides whether a new route may be offered. It takes files, and asks nothing of how they were found.

mod improvement;
mod measure;
pub mod rules;
mod trials;

pub use improvement::{front_page_fails, prove_improvement};
pub use measure::{Measured, measure};
pub use trials::{passes, prove};
