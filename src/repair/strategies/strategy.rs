//! The interface of a strategy.

use super::snapshot::FailureSnapshot;
use crate::repair::candidate::Edit;

/// Proposes edits for one kind of change to a site.
///
/// An edit does one small thing, and need not repair the route by itself. Opening a menu is one
/// edit, and finding the renamed link inside it is the next.
#[async_trait::async_trait]
pub trait Strategy: Sync {
    /// Returns the edits that may get past a failure, or `None` if the strategy does not apply.
    async fn propose(&self, failure: &FailureSnapshot<'_>) -> Option<Vec<Edit>>;
}
