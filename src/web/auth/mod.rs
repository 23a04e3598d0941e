//! Access control.
//!
//! A caller shows a [`Token`], or the cookie of a session that was started with one. [`AccessPolicy`]
//! decides from that whether a request is served.

mod access;
mod peer;
mod sessions;
mod tokens;

pub use access::AccessPolicy;
pub use peer::Peer;
pub use sessions::Sessions;
pub use tokens::{AccessLevel, LINK_LIFETIME, Token};
