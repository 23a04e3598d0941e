//! What the daemon serves: the dashboard, `/api/v1`, `/metrics` and `/healthz`.
//!
//! Pages only read. Whatever they do, they do through the API, so there is one way in for [`guard`] to watch.

mod api;
mod evidence;
mod guard;
mod listing;
mod monitor;
mod pages;
mod portal;
mod problem;
mod server;

pub use guard::Access;
pub use portal::{Lever, Stage};
pub use server::{Door, serve};
