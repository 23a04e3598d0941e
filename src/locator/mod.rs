//! Targets, which say how a step finds its element: their syntax, and how to write one for an element.

pub mod generator;
pub mod meaning;
pub mod similarity;
pub mod syntax;
