//! Raises a notice when its condition becomes true, and clears it when that is over.

use bytesize::ByteSize;
use itertools::Itertools;

use crate::clock::{self, Time};
use crate::diagnostic::Diagnostic;
use crate::health::{Event, Health, Notice};
use crate::records::Records;
use crate::store::{Batch, StoreError};
use crate::workspace::Workspace;

/// With less free space than this, the disk counts as nearly full.
const LOW_DISK_SPACE: ByteSize = ByteSize::mb(200);

/// With more than this it no longer does. The gap keeps the notice from coming again and again.
const RECOVERED_DISK_SPACE: ByteSize = ByteSize::mb(400);

/// Watches for conditions that are worth one message, and are not incidents.
#[derive(Clone, Copy)]
pub struct Notices<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) records: Records<'a>,
}

impl Notices<'_> {
    /// Reports the mistakes in files whose last good version is still in use.
    pub async fn update_for_files(&self, mistakes: &[Diagnostic]) -> Result<(), StoreError> {
        if mistakes.is_empty() {
            return self.records.notices().clear(Event::Files).await;
        }

        let detail = mistakes
            .iter()
            .map(|mistake| mistake.render_plain("error"))
            .unique()
            .join("\n\n");
        let notice =
            Notice::new(Event::Files, None, &detail, clock::now()).with_detail_as_fingerprint();
        self.records.notices().raise(notice).await
    }

    /// Reports a disk that is nearly full.
    pub async fn update_for_disk(&self) -> Result<(), StoreError> {
        let state = &self.workspace.state;
        let Some(free) = state.free_space() else {
            return Ok(());
        };

        if free < LOW_DISK_SPACE {
            let detail = format!(
                "Less than {} is free for {}.",
                LOW_DISK_SPACE.display().si(),
                state.path().display()
            );
            let notice = Notice::new(Event::Disk, None, &detail, clock::now());
            self.records.notices().raise(notice).await?;
        } else if free > RECOVERED_DISK_SPACE {
            self.records.notices().clear(Event::Disk).await?;
        }
        Ok(())
    }

    /// Reports skills that are stale, flaky or slow, or whose certificate is about to expire.
    ///
    /// `watching_since` is when this daemon started. A skill is not stale for slots before then.
    pub async fn update_for_skills(
        &self,
        watching_since: Time,
        now: Time,
    ) -> Result<(), StoreError> {
        let raised = self.records.notices().by_id().await?;
        let mut batch = Batch::default();

        for (id, health) in self.records.health().by_id().await? {
            if !self.workspace.is_watched(&id) {
                let key = Notice::key(Event::Stale, Some(&id));
                if let Some(reason) = self.reason_for_accidental_draft(&id, &health)
                    && !raised.contains_key(&key)
                {
                    let detail = format!("It has become a draft, as {reason}.");
                    batch.put(&key, &Notice::new(Event::Stale, Some(&id), &detail, now));
                }
                continue;
            }

            let last_message = health
                .last_run
                .as_ref()
                .and_then(|last| last.message.clone());
            let detail = last_message.unwrap_or_default();
            for (event, applies) in
                health.notice_conditions(&self.workspace.timetable(&id), watching_since, now)
            {
                let key = Notice::key(event, Some(&id));
                let is_raised = raised.contains_key(&key);

                if applies && !is_raised {
                    batch.put(&key, &Notice::new(event, Some(&id), &detail, now));
                } else if is_raised && !applies {
                    batch.delete::<Notice>(&key);
                }
            }
        }
        self.records.commit(batch).await
    }

    /// Returns why a skill that the daemon has been checking is now a draft, unless its contract
    /// says `draft: true`. A contract that was emptied by mistake has that effect.
    fn reason_for_accidental_draft(&self, id: &str, health: &Health) -> Option<&'static str> {
        let skill = self.workspace.skill(id)?;
        if health.slot_served_at.is_none() || skill.contract().draft {
            return None;
        }
        skill.draft_reason()
    }
}
