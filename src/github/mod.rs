//! Publishes a repair for review: as a pull request, or as a patch file if GitHub is not set up.
//!
//! Every operation reads before it writes. It is therefore safe to repeat, even after a crash
//! half-way.

mod auth;
mod branch;
mod client;
mod description;
mod error;
mod markdown;
mod patch;
mod publisher;
mod pull_request;
mod reviews;
mod settings;

pub use error::PublishError;
#[allow(deprecated)]
pub use publisher::Offered;
pub use publisher::ProposalPublisher;
pub use settings::GitHubSettings;
#[allow(unused_imports)] // Remove this line together with the deprecated wrappers.
pub use {publisher::AccessCheck, pull_request::Attempt};
