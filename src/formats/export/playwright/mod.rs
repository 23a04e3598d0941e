//! Exports a skill as one file for Playwright Test.
//!
//! The file has a test for each case, with the contract as its assertions. `test.js.j2` is its
//! outline, and `helpers.mjs` has the functions that the generated code may call.

mod actions;
mod assertions;
mod expressions;
mod file;
mod formula;
mod helpers;
mod javascript;
mod locators;
mod steps;

pub use file::as_playwright_test;
