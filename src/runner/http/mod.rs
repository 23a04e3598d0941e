//! The HTTP of `request` steps, which works with or without a browser.

pub mod client;
pub mod cookies;
pub mod redirects;
pub mod request;
pub mod response;
pub mod state;
