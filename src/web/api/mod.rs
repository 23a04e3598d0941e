//! `/api/v1`. Its JSON is the commands' own, and its OpenAPI document is made from these routes.

mod actions;
mod reads;
mod routes;

pub use routes::routes;
