//! Decides whether new route files may be offered. It takes files, and asks nothing of how they were found.

mod rules;
mod trials;

pub use trials::prove;
