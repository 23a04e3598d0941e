//! The program as users run it, with real Chromium, git, PostgreSQL, and SMTP and S3 servers.
//!
//! These tests share one binary, because each binary takes long to link. Tests that need only
//! pages, a route and an expected result are entries of the tables in `tests/cases/`.

mod api;
mod browsers;
mod channels;
mod cleanup;
mod clock;
mod cluster;
mod commands;
mod components;
mod daemon;
mod dashboard;
mod docs;
mod environments;
mod exports;
mod imports;
mod inspect;
mod mail_steps;
mod mcp;
mod models;
mod oauth;
mod outbox;
mod own_agent;
mod packages;
mod pagerduty;
mod playwright;
mod project;
mod pull_requests;
mod recording;
mod released;
mod repairs;
mod secrets;
mod sessions;
mod shared_causes;
mod storage;
mod support;
