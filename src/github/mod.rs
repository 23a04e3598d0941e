//! Publishes a repair for review: as a pull request, or as a patch file if GitHub is not set up.
//!
//! Every operation reads before it writes. It is therefore safe to repeat, even after a crash
//! half-way.

mod auth;
mod branch;
mod branch_name;
mod change_set;
mod client;
mod description;
mod disclosure;
mod error;
mod markdown;
mod patch;
mod pictures;
mod publisher;
mod pull_request;
mod review_state;
mod reviews;
mod settings;

pub use change_set::{ChangeSet, Part};
pub use error::{DeclineReason, PublishError};
pub use publisher::{AccessCheck, ProposalPublisher};
pub use pull_request::PublishAttempt;
pub use review_state::ReviewState;
pub use reviews::ReviewReply;
pub use settings::GitHubSettings;
