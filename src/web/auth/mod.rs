//! Access control.
//!
//! A caller shows a [`Token`], or the cookie of a session that was started with one. [`Access`]
//! decides from that whether a request is served.

mod access;
mod sessions;
mod tokens;

pub use access::Access;
pub use sessions::Sessions;
pub use tokens::{AccessLevel, LINK_LIFETIME, Token};
