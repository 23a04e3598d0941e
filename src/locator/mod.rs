//! Targets, which say how a step finds its element.
//!
//! - [`syntax`] parses and prints targets.
//! - [`generator`] writes a target for an element on a live page.
//! - [`element_state`] knows the selectors that pick an element by its state.
//! - [`similarity`] compares text from pages.
//! - [`control_words`] judges from a control's words what the control does.

pub mod control_words;
pub mod element_state;
pub mod generator;
pub mod similarity;
pub mod syntax;
