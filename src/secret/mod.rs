//! Secrets: where they come from, and how they are kept out of everything that we write.

mod encodings;
mod scrub;
mod vault;

pub use scrub::{Plain, Scrubbed, scrub, scrub_also, vouch_for};
pub use vault::{Secret, Vault, VaultError};
