//! The dashboard.
//!
//! Each handler in `views` gathers the values for a template in `templates/`. In the browser,
//! `assets/live.js` keeps the page up to date.

mod attention;
mod filters;
mod layout;
mod markdown;
mod problem_page;
mod render;
mod routes;
mod sign_in;
mod views;

pub use problem_page::problem_page;
pub use routes::routes;
