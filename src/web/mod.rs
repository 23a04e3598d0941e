//! The daemon's web server: the dashboard, `/api/v1`, `/metrics` and `/healthz`.
//!
//! Every request passes through `middleware`, which asks `auth` whether to serve it. The pages only
//! read. Their buttons call the API, so each action has one entry point to protect.

mod api;
mod auth;
mod demo_controls;
mod environment;
mod listing;
mod middleware;
mod monitor;
mod pages;
mod problem;
mod run_queue;
mod server;
mod skill_paths;
mod state;

pub use auth::{AccessPolicy, LINK_LIFETIME, Token};
pub use demo_controls::{DemoButton, DemoControls};
pub use server::{ServerOptions, serve};
