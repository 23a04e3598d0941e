//! Targets, which say how a step finds its element.
//!
//! - [`syntax`] parses and prints targets.
//! - [`generator`] writes a target for an element on a live page.
//! - [`similarity`] compares text from pages.
//! - [`meaning`] judges from a control's words what the control does.

pub mod generator;
pub mod meaning;
pub mod similarity;
pub mod syntax;
