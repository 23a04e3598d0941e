//! Which reviews of pull requests have been acted on.

use serde::{Deserialize, Serialize};

use crate::github::ReviewReply;
use crate::store::Record;

/// The latest review that was acted on, kept under the pull request's URL.
#[derive(Default, Serialize, Deserialize)]
pub struct AnsweredReview {
    pub id: u64,

    /// The reply that the reviewer is still owed.
    #[serde(default)]
    pub unsent_reply: Option<ReviewReply>,
}

impl Record for AnsweredReview {
    const KIND: &'static str = "answered-review";
    const IS_SHARED: bool = true;
}
