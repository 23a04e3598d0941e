//! The Chrome DevTools Protocol: starting a browser, and exchanging commands and events with it.
//!
//! Commands are `chromiumoxide`'s types. Responses and events are decoded into our own types, with
//! only the fields that we read, so a new release of Chromium rarely breaks them.

pub mod browser;
pub mod connection;
mod discovery;
pub mod events;
mod process;
mod profile;
mod transport;
