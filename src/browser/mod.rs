//! Chromium, driven over its DevTools protocol (CDP) with a timeout on every call.
//!
//! This module knows pages and elements, and nothing of skills. Start at [`BrowserContext`], which is one
//! fresh profile with its tabs.
//!
//! - `cdp/` starts a browser and exchanges commands and events with it.
//! - `page/` builds navigation, searching, input and capture on top of that.
//! - `injected/` is the JavaScript that looks inside a page. It runs in an isolated world.
//! - `sockets/` has the only scripts that run in the page's own world, as WebSockets need that.

mod cdp;
mod error;
mod page;
mod pool;
mod settings;

pub use cdp::events::ResourceType;
pub use error::{BrowserError, NotReady};
pub use page::context::BrowserContext;
pub use page::download::DownloadError;
pub use page::element::{
    Ancestor, Element, Form, Neighbours, PageVersion, SelectOption, Submission, TEST_ID_ATTRIBUTES,
};
pub use page::find::{QueryFilter, QueryPart, QueryText};
pub use page::guest::MarkedElement;
pub use page::handle::ElementHandle;
pub use page::input::fields::FieldKind;
pub use page::input::text::{HeldText, Typing};
pub use page::inspect::{Landmark, PageFacts};
pub use page::lists::{PlaceInList, VirtualList};
pub use page::masks::HiddenPictures;
pub use page::options::ContextOptions;
pub use page::outline::OutlineLine;
pub use page::responses::JsonCall;
pub use page::snapshot::{PageSnapshot, SnapshotElement};
pub use page::state::dialogs::DialogAnswer;
pub use page::state::exchange::{Exchange, Payload, SocketMessage, harmless_headers};
pub use page::state::interception::{Gate, OutgoingRequest};
pub use page::state::tabs::LoadState;
pub use page::storage_state::{Cookie, StorageState, credential_values};
pub use page::survey::Survey;
pub use page::watch::{UserAction, UserWatcher};
pub use pool::BrowserPool;
pub use settings::Settings;
