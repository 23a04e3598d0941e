//! Chromium, driven over its DevTools protocol with a deadline on every call.
//!
//! This module knows pages and elements, and nothing of skills. A [`Context`] is one fresh profile
//! with its tabs. Whatever looks inside a page is JavaScript in `scripts/`, run in an isolated world.

mod capture;
mod connection;
mod context;
mod element;
mod error;
mod evaluate;
mod events;
mod fields;
mod find;
mod handle;
mod inspect;
mod intercept;
mod interfaces;
mod keyboard;
mod listener;
mod outline;
mod pointer;
mod pool;
mod process;
mod profile;
mod storage;
mod tabs;
mod traffic;
mod transport;
mod watch;
mod world;

pub use context::{Context, Options};
#[cfg(test)]
pub use element::Form;
pub use element::{
    Control, Element, Facts, Landmark, Level, Look, Neighbours, Submission, Surveyed, TEST_IDS,
};
pub use error::{BrowserError, Ready, Unready};
pub use fields::FieldKind;
pub use find::{Filter, QueryPart, Words};
pub use handle::Handle;
pub use intercept::{Gate, Outgoing};
pub use interfaces::JsonCall;
pub use outline::Line;
pub use pool::{Browsers, Settings};
pub use storage::{Cookie, StorageState};
pub use tabs::Loading;
pub use traffic::{Exchange, Kind, Payload, SocketMessage};
pub use watch::{Act, Watch};
