//! People's own Playwright tests and scripts, run by real Playwright against a small shop.
//!
//! The projects and the shop's pages are in `tests/playwright/`.

mod checks;
mod fixture;
mod repairs;
mod service;
