//! Secrets: where they come from, and how they are kept out of everything that we write.
//!
//! The scrubber hides two kinds of value:
//!
//! - **Declared secrets** are those that the user gave us, usually through the [`Vault`]. Each is a
//!   [`Secret`], and is found in any of its `encodings`.
//! - **Undeclared credentials** are recognised by their look (`detect`), or because a site called
//!   them a token (`tokens`).
//!
//! Text that has been through the scrubber has the type [`Scrubbed`].

mod cards;
mod columns;
mod declared;
mod detect;
mod encodings;
mod files;
mod json;
mod names;
mod scrubbed;
mod scrubber;
mod searchable;
mod tokens;
mod vault;

pub use cards::find_card_in_fields;
pub use declared::Secret;
pub use files::scrub_file;
pub use json::scrub_data;
pub use names::is_credential_name;
pub use scrubbed::{PlainData, Scrubbed, scrub, scrub_also};
pub use scrubber::{Coverage, MASK, allow_signed_links, hidden_parts, holds_credential};
pub use searchable::is_searchable;
pub use tokens::{
    remember_stored_token, remember_tokens_in_form, remember_tokens_in_json,
    remember_tokens_in_message, remember_tokens_in_text,
};
pub use vault::{Vault, VaultError};
