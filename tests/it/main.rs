//! The program as users run it, with real Chromium, git, PostgreSQL, and SMTP and S3 servers.
//!
//! One binary, because each takes long to link. Tables of pages and routes are in `tests/cases/`.

mod api;
mod browsers;
mod cases;
mod channels;
mod cleanup;
mod clock;
mod cluster;
mod commands;
mod daemon;
mod dashboard;
mod docs;
mod exports;
mod imports;
mod mcp;
mod models;
mod outbox;
mod project;
mod pull_requests;
mod record;
mod recording;
mod released;
mod secrets;
mod sessions;
mod support;
