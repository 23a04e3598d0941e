//! Secrets: where they come from, and how they are kept out of everything that we write.

mod encodings;
mod files;
mod json;
mod scrub;
mod tokens;
mod vault;

pub use files::scrub_file;
pub use json::{mask_credential_fields, scrub_data};
pub use scrub::{
    Coverage, MASK, Plain, Scrubbed, hidden_parts, holds_credential, scrub, scrub_also, vouch_for,
};
pub use tokens::{
    is_credential_name, remember_stored_token, remember_tokens_in_form, remember_tokens_in_json,
    remember_tokens_in_message, remember_tokens_in_text,
};
pub use vault::{Secret, Vault, VaultError};
