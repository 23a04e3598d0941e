//! Chromium, driven over its DevTools protocol (CDP) with a timeout on every call.
//!
//! This module knows pages and elements, and nothing of skills. Start at [`Context`], which is one
//! fresh profile with its tabs.
//!
//! - `cdp/` starts a browser and exchanges commands and events with it.
//! - `page/` builds navigation, searching, input and capture on top of that.
//! - `injected/` is the JavaScript that looks inside a page. It runs in an isolated world.

mod cdp;
mod error;
mod page;
mod pool;
mod settings;

pub use cdp::events::Kind;
pub use error::{BrowserError, Unready};
pub use page::context::Context;
#[cfg(test)]
pub use page::element::Form;
pub use page::element::{
    Control, Element, Level, Look, Neighbours, Submission, TEST_ID_ATTRIBUTES,
};
pub use page::find::{Filter, QueryPart, Words};
pub use page::handle::Handle;
pub use page::input::fields::FieldKind;
pub use page::inspect::{Facts, Landmark};
pub use page::options::Options;
pub use page::outline::Line;
pub use page::responses::JsonCall;
pub use page::state::dialogs::DialogAnswer;
pub use page::state::exchange::{Exchange, Payload};
pub use page::state::interception::{Gate, Outgoing};
pub use page::state::tabs::Loading;
pub use page::storage_state::{Cookie, StorageState};
pub use page::survey::Surveyed;
pub use page::watch::{Act, Watch};
pub use pool::Browsers;
pub use settings::Settings;
