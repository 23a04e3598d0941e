//! What a skill's command and a Playwright test have in common.

pub mod printed;
pub mod start;
