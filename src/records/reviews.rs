//! Which reviews of pull requests have been acted on.

use serde::{Deserialize, Serialize};

use crate::store::Record;

/// The latest review that was acted on, kept under the pull request's URL.
#[derive(Default, Serialize, Deserialize)]
pub struct AnsweredReview {
    pub id: u64,
}

impl Record for AnsweredReview {
    const KIND: &'static str = "answered-review";
}
