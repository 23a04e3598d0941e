//! Signing in: saved sessions, one-time codes, and whether the site accepted the credentials.

pub mod cipher;
pub mod credentials;
pub mod interrupted;
mod manual_login;
pub mod sessions;
pub mod sign_in;
pub mod totp;
