//! One file for Playwright Test: a test for each case, with the contract as its assertions.

mod assertions;
mod file;
mod locators;
mod steps;
mod values;

pub use file::as_playwright_test;
