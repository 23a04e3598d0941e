//! The JSON API at `/api/v1`.
//!
//! Its responses are the same JSON that the commands print. Its OpenAPI document is generated from
//! `routes`, and shows the doc comments of the request and response types to users.

mod actions;
mod evidence;
mod path_parameters;
mod reads;
mod routes;
mod skill_requests;

pub use routes::routes;
