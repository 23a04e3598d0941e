//! What the daemon serves: the dashboard, `/api/v1`, `/metrics` and `/healthz`.
//!
//! Pages only read. Whatever they do, they do through the API, so there is one way in for [`guard`] to watch.

mod api;
mod app;
mod evidence;
mod guard;
mod listing;
mod monitor;
mod pages;
mod problem;
mod server;
mod sessions;
mod tokens;

pub use app::{Lever, Stage};
pub use guard::Access;
pub use server::{Binding, serve};
pub use tokens::{LINK_LIFETIME, Token};
