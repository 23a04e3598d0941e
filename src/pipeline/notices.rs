//! Raises a notice when it becomes true, and forgets it when it is over.

use bytesize::ByteSize;

use super::Pipeline;
use crate::clock::{self, Time};
use crate::diagnostic::Diagnostic;
use crate::health::{Event, Health, Notice};
use crate::store::{Batch, StoreError};

/// Below the first the disk is nearly full, and above the second it no longer is.
const FREE_SPACE: [ByteSize; 2] = [ByteSize::mb(200), ByteSize::mb(400)];

impl Pipeline {
    /// One that is known already is left as it is.
    pub async fn raise(&self, notice: Notice) -> Result<(), StoreError> {
        let key = Notice::key(notice.event, notice.skill.as_deref());
        match self.store.value::<Notice>(&key).await? {
            Some(known) if known.stamp == notice.stamp => Ok(()),
            _ => self.store.put(&key, &notice).await,
        }
    }

    /// For a notice of the workspace's own.
    pub async fn has_noticed(&self, event: Event) -> Result<bool, StoreError> {
        Ok(self
            .store
            .value::<Notice>(&Notice::key(event, None))
            .await?
            .is_some())
    }

    pub async fn clear(&self, event: Event) -> Result<(), StoreError> {
        if self.has_noticed(event).await? {
            self.store
                .update::<Notice>(&Notice::key(event, None), |_| None)
                .await?;
        }
        Ok(())
    }

    /// `broken` is all that is wrong with files whose last good version is in use.
    pub async fn notice_files(&self, broken: &[Diagnostic]) -> Result<(), StoreError> {
        let reports: indexmap::IndexSet<String> = broken
            .iter()
            .map(|error| error.render("error", false))
            .collect();
        match Vec::from_iter(reports).join("\n\n") {
            none if none.is_empty() => self.clear(Event::Files).await,
            detail => {
                self.raise(Notice::new(Event::Files, None, &detail, clock::now()).stamped())
                    .await
            }
        }
    }

    pub async fn notice_disk(&self) -> Result<(), StoreError> {
        let state = &self.workspace.state;
        match state.free_space() {
            Some(free) if free < FREE_SPACE[0] => {
                let detail = format!(
                    "Less than {} is free for {}.",
                    FREE_SPACE[0].display().si(),
                    state.path().display()
                );
                self.raise(Notice::new(Event::Disk, None, &detail, clock::now()))
                    .await
            }
            Some(free) if free > FREE_SPACE[1] => self.clear(Event::Disk).await,
            _ => Ok(()),
        }
    }

    /// For skills that are stale, flaky or slow, or whose certificate is ending.
    pub async fn notice_concerns(&self, watching_since: Time, now: Time) -> Result<(), StoreError> {
        let (known, mut batch) = (self.by_id::<Notice>().await?, Batch::default());
        for (id, health) in self.by_id::<Health>().await? {
            if !self.workspace.is_watched(&id) {
                let key = Notice::key(Event::Stale, Some(&id));
                if let Some(why) = self.why_no_longer_checked(&id, &health)
                    && !known.contains_key(&key)
                {
                    let detail = format!("It has become a draft, as {why}.");
                    batch.put(&key, &Notice::new(Event::Stale, Some(&id), &detail, now));
                }
                continue;
            }
            let message = health
                .last_run
                .as_ref()
                .and_then(|last| last.message.clone())
                .unwrap_or_default();
            for (event, holds) in
                health.concerns(&self.workspace.timetable(&id), watching_since, now)
            {
                let key = Notice::key(event, Some(&id));
                match (holds, known.contains_key(&key)) {
                    (true, false) => batch.put(&key, &Notice::new(event, Some(&id), &message, now)),
                    (false, true) => batch.delete::<Notice>(&key),
                    _ => {}
                }
            }
        }
        self.store.commit(batch).await
    }

    /// A contract that was emptied by mistake makes a draft of a skill that the daemon has been checking.
    fn why_no_longer_checked(&self, id: &str, health: &Health) -> Option<&'static str> {
        let skill = self.workspace.skill(id)?;
        if health.served.is_none() || skill.contract().draft {
            return None;
        }
        skill.lacks()
    }
}
