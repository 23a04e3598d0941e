//! The dashboard. Each page gathers values for a template in `templates/`, and `assets/live.js` keeps it current.

mod filters;
mod render;
mod routes;
mod session;
mod views;

pub use routes::routes;
pub use session::of_problem;
