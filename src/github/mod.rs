//! Offers a repair for review: as a pull request, or as a patch file when GitHub is not set up.
//!
//! Every operation looks before it writes, so doing one twice, or after a crash half-way, is harmless.

mod branch;
mod client;
mod description;
mod desk;
mod pull_request;
mod reviews;
mod settings;

pub use desk::{Offered, ProposalPublisher, PublishError};
pub use settings::GitHubSettings;
