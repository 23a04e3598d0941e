//! Notices: conditions that are worth one message, and are not incidents.

use super::table::Table;
use crate::health::{Event, Notice};
use crate::store::StoreError;

impl Table<'_, Notice> {
    /// Stores a notice, so that it is sent. One that is already known is not sent again.
    pub async fn raise(&self, notice: Notice) -> Result<(), StoreError> {
        let key = Notice::key(notice.event, notice.skill.as_deref());
        let known = self.get(&key).await?;
        if known.is_some_and(|known| known.fingerprint == notice.fingerprint) {
            return Ok(());
        }
        self.put(&key, &notice).await
    }

    /// Returns whether the workspace as a whole has a notice of this event.
    pub async fn is_raised(&self, event: Event) -> Result<bool, StoreError> {
        Ok(self.get(&Notice::key(event, None)).await?.is_some())
    }

    /// Forgets the workspace's notice of this event, so that the next one is sent.
    pub async fn clear(&self, event: Event) -> Result<(), StoreError> {
        if self.is_raised(event).await? {
            self.delete(&Notice::key(event, None)).await?;
        }
        Ok(())
    }
}
