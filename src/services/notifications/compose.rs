//! Decides what is news, and puts messages about it in the outbox.

use std::time::Duration;

use super::channels::AlertChannels;
use super::delivery::Delivery;
use super::incident_update::UpdateBuilder;
use super::pages::PageChange;
use crate::alerts::{Notification, OutboxEntry, message_id_header, resolve_page};
use crate::clock::{self, Time};
use crate::health::threads::{self, DueMessage, Member, Timing};
use crate::health::{Incident, Notice, Page};
use crate::outcome::new_run_id;
use crate::records::{EvidenceFiles, Records};
use crate::secret::Scrubbed;
use crate::services::error::ServiceError;
use crate::services::incidents::Incidents;
use crate::services::scheduling::Scheduling;
use crate::store::{Batch, StoreError, Stored};
use crate::workspace::Workspace;

/// A notice may be dated in the future, to delay it. None is delayed for longer than this.
const MAX_NOTICE_DELAY: Duration = Duration::from_hours(1);

/// How long news waits while a single round is still at work.
const WAIT_DURING_ROUND: Duration = Duration::from_secs(90);

/// Whether news waits, so that one message can say more.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    /// News waits for `group_wait`, and a first alert waits a little for its repair.
    Wait,

    /// The same, in a daemon that has just started at this time. A failure from before that waits
    /// for the skill's next check, if one is due.
    AfterStart(Time),

    /// The same, for as long as news may. The end of a round is likely to have more to say.
    DuringRound,

    /// All news is written now.
    Immediate,
}

/// The writes of one commit, with the number of notifications among them.
#[derive(Default)]
struct PendingWrites {
    batch: Batch,
    notifications: u64,
}

/// A notification that has been added to the outbox.
struct Enqueued {
    id: String,
    mail_subject: Option<Scrubbed>,
}

/// A check that is due, or running.
struct DueCheck<'a> {
    host: String,
    last_run_at: Option<Time>,

    /// Its skill's open incident.
    incident: Option<&'a Incident>,
}

impl DueCheck<'_> {
    /// Returns whether the check will confirm an unreported failure from before the daemon's start.
    ///
    /// A person may have seen that failure while writing the skill, and fixed it long ago.
    fn will_confirm(&self, incident: &Incident, daemon_started_at: Time) -> bool {
        let is_own = self
            .incident
            .is_some_and(|own| own.run.run == incident.run.run);
        let is_from_before = self.last_run_at.is_some_and(|at| at < daemon_started_at);
        is_own && is_from_before && incident.run.slot.is_none() && incident.notified.is_none()
    }

    /// Returns whether the check may soon bring the same news as `incident` has.
    fn may_add_to(&self, incident: &Incident) -> bool {
        let is_from_before = |time: Time| {
            self.last_run_at
                .is_none_or(|last_run_at| last_run_at < time)
        };
        match (incident.closed_at, self.incident) {
            (Some(closed_at), Some(own)) => {
                own.is_in_thread_of(incident) && is_from_before(closed_at)
            }
            (None, None) => {
                let is_on_same_site = incident
                    .common_cause
                    .as_ref()
                    .is_some_and(|cause| cause.host == self.host);
                is_on_same_site && is_from_before(incident.opened_at)
            }
            _ => false,
        }
    }
}

/// Writes messages about incidents and notices.
#[derive(Clone, Copy)]
pub struct OutboxWriter<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) records: Records<'a>,
    pub(in crate::services) evidence: EvidenceFiles<'a>,
    pub(in crate::services) scheduling: Scheduling<'a>,
    pub(in crate::services) incidents: Incidents<'a>,
    pub(in crate::services) channels: AlertChannels<'a>,
    pub(in crate::services) delivery: Delivery<'a>,
}

impl OutboxWriter<'_> {
    /// Puts a message in the outbox for all that is news, and archives the incidents that are over.
    ///
    /// A message and the note that it was written are one commit, so a crash neither loses nor
    /// repeats one. If an incident changes meanwhile, its message is written again.
    pub async fn write_messages(&self, now: Time, grouping: Grouping) -> Result<(), ServiceError> {
        let settings = self.channels.settings()?;
        let group_wait = match grouping {
            Grouping::Wait | Grouping::AfterStart(_) => Some(settings.group_wait.0),
            Grouping::DuringRound => Some(WAIT_DURING_ROUND),
            Grouping::Immediate => None,
        };
        let timing = Timing {
            now,
            group_wait,
            remind_every: settings.remind_every.0,
        };

        let prepare = || async {
            let mut writes = PendingWrites::default();
            let mut incidents = self.incidents.active().await?;
            let members = self.members(&incidents, timing, grouping).await?;
            let due = threads::due_messages(&members, timing);
            for message in due {
                self.write_message(&mut writes, &mut incidents, &message, now)
                    .await?;
            }
            self.write_pages(&mut writes, &incidents, timing).await?;
            self.write_notices(&mut writes, timing).await?;

            for incident in incidents {
                if incident.value.is_settled() {
                    self.records
                        .incidents()
                        .archive(&mut writes.batch, incident);
                }
            }
            Ok((writes.batch, ()))
        };
        self.records.transact(prepare).await
    }

    /// Returns each incident with what the schedule says about it.
    async fn members<'i>(
        &self,
        incidents: &'i [Stored<Incident>],
        timing: Timing,
        grouping: Grouping,
    ) -> Result<Vec<Member<'i>>, StoreError> {
        let has_news = |stored: &Stored<Incident>| {
            stored
                .value
                .pending_update(timing.now, timing.remind_every)
                .is_some()
        };
        let has_any_news = incidents.iter().any(has_news);
        let mut due_checks = Vec::new();
        if has_any_news && timing.group_wait.is_some() {
            due_checks = self.due_checks(incidents, timing.now).await?;
        }

        let mut members = Vec::new();
        for Stored {
            value: incident, ..
        } in incidents
        {
            let is_silenced = has_any_news && self.is_silenced(&incident.run.skill, timing).await?;
            let awaits_own_check = match grouping {
                Grouping::AfterStart(started_at) => due_checks
                    .iter()
                    .any(|check| check.will_confirm(incident, started_at)),
                _ => false,
            };
            members.push(Member {
                incident,
                is_silenced: is_silenced || awaits_own_check,
                awaits_other_checks: due_checks.iter().any(|check| check.may_add_to(incident)),
            });
        }
        Ok(members)
    }

    async fn due_checks<'i>(
        &self,
        incidents: &'i [Stored<Incident>],
        now: Time,
    ) -> Result<Vec<DueCheck<'i>>, StoreError> {
        let mut checks = Vec::new();
        for id in self.scheduling.due_skills(now).await?.ids {
            if self.scheduling.may_visit(&id, now).await? {
                let health = self.records.health().of(&id).await?;
                let mut incidents = incidents.iter().map(|stored| &stored.value);
                checks.push(DueCheck {
                    host: self.workspace.authority_of(&id),
                    last_run_at: health.last_run.map(|last| last.at),

                    incident: incidents
                        .find(|incident| incident.is_open() && incident.run.skill == id),
                });
            }
        }
        Ok(checks)
    }

    fn update_builder<'i>(
        &'i self,
        incidents: &'i [Stored<Incident>],
        now: Time,
    ) -> UpdateBuilder<'i> {
        UpdateBuilder {
            workspace: self.workspace,
            records: self.records,
            evidence: self.evidence,
            incidents,
            now,
        }
    }

    /// Writes one notification, and notes that in each incident that it reports.
    async fn write_message(
        &self,
        writes: &mut PendingWrites,
        incidents: &mut [Stored<Incident>],
        message: &DueMessage,
        now: Time,
    ) -> Result<(), ServiceError> {
        let thread = message
            .continues
            .and_then(|index| incidents[index].value.notified.clone());
        let builder = self.update_builder(incidents, now);

        let mut updates = Vec::new();
        let mut dependents = Vec::new();
        for news in &message.news {
            let update = builder
                .describe(&incidents[news.index].value, news.kind)
                .await?;
            dependents.push(update.dependents.clone());
            updates.push(update);
        }

        let notification = Notification {
            summary: builder.summary(),
            thread: thread.as_ref().map(|alert| alert.thread.clone()),
            thread_subject: thread.and_then(|alert| alert.subject),
            ..Notification::of_updates(updates)
        };
        let enqueued = self.enqueue(writes, &notification, now).await?;

        let thread = notification
            .thread
            .unwrap_or_else(|| message_id_header(&enqueued.id));
        let subject = notification.thread_subject.or(enqueued.mail_subject);
        for (news, dependents) in message.news.iter().zip(dependents) {
            let incident = &mut incidents[news.index];
            incident
                .value
                .record_notification(&thread, subject.as_ref(), &dependents, now);
            writes.batch.replace(incident);
        }
        Ok(())
    }

    /// Triggers a page for each cause that has been reported, and resolves those that are over.
    async fn write_pages(
        &self,
        writes: &mut PendingWrites,
        incidents: &[Stored<Incident>],
        timing: Timing,
    ) -> Result<(), ServiceError> {
        let channels = self.channels.list()?;
        let known_channels = self.channels.names()?;
        let pages = self.records.pages().all().await?;

        for change in PageChange::all_due(self.workspace, &channels, pages, incidents) {
            let (channel, page, is_new) = match change {
                PageChange::Forget(page) => {
                    writes.batch.delete::<Page>(&page.id());
                    continue;
                }
                PageChange::Extend(page) => {
                    writes.batch.put(&page.id(), &page);
                    continue;
                }
                PageChange::Trigger(channel, page) => (channel, page, true),
                PageChange::Resolve(channel, page) => (channel, page, false),
            };

            let id = self.next_message_id(writes, timing.now).await?;
            let message = if is_new {
                writes.batch.put(&page.id(), &page);
                let notification = self
                    .update_builder(incidents, timing.now)
                    .describe_page(&page)
                    .await?;
                self.channels
                    .composer()?
                    .trigger_page(&notification, &page.key, &id, timing.now)
            } else {
                writes.batch.delete::<Page>(&page.id());
                resolve_page(&page, self.workspace.environment(), &id, timing.now)
            };
            OutboxEntry::enqueue(&mut writes.batch, &channel.name, message, &known_channels);
        }
        Ok(())
    }

    /// Writes one notification for all the notices that have not been sent.
    async fn write_notices(
        &self,
        writes: &mut PendingWrites,
        timing: Timing,
    ) -> Result<(), ServiceError> {
        let mut unsent = Vec::new();
        for stored in self.records.notices().all().await? {
            if self.is_ready(&stored.value, timing).await? {
                unsent.push(stored);
            }
        }
        let group_wait = timing.group_wait.unwrap_or_default();
        let has_waited = |stored: &Stored<Notice>| {
            clock::is_due(stored.value.since + group_wait, timing.now, group_wait)
        };
        if !unsent.iter().any(has_waited) {
            return Ok(());
        }

        let mut notices: Vec<Notice> = unsent.iter().map(|stored| stored.value.clone()).collect();
        for notice in notices.iter_mut().filter(|notice| notice.skill.is_some()) {
            notice.environment = self.workspace.environment().map(String::from);
        }
        let notification = Notification {
            notices,
            ..Notification::default()
        };
        self.enqueue(writes, &notification, timing.now).await?;

        for mut stored in unsent {
            stored.value.is_reported = true;
            writes.batch.replace(&stored);
        }
        Ok(())
    }

    async fn is_ready(&self, notice: &Notice, timing: Timing) -> Result<bool, StoreError> {
        if notice.is_reported || !clock::is_due(notice.since, timing.now, MAX_NOTICE_DELAY) {
            return Ok(false);
        }
        match &notice.skill {
            Some(skill) => Ok(!self.is_silenced(skill, timing).await?),
            None => Ok(true),
        }
    }

    /// Returns whether a skill is paused or in a quiet window, or has only just left one.
    ///
    /// Its next check then gets `group_wait` to show that it works again.
    async fn is_silenced(&self, skill: &str, timing: Timing) -> Result<bool, StoreError> {
        if self.scheduling.is_suspended(skill, timing.now).await? {
            return Ok(true);
        }
        self.scheduling
            .is_suspended(skill, timing.now - timing.group_wait.unwrap_or_default())
            .await
    }

    /// Adds a message to the queue of each channel that subscribes to the notification.
    async fn enqueue(
        &self,
        writes: &mut PendingWrites,
        notification: &Notification,
        now: Time,
    ) -> Result<Enqueued, ServiceError> {
        let id = self.next_message_id(writes, now).await?;
        let known_channels = self.channels.names()?;
        let mut mail_subject = None;
        for (channel, message) in self.channels.messages_for(notification, &id, now)? {
            if message.mail.is_some() {
                mail_subject = Some(message.subject.clone());
            }
            OutboxEntry::enqueue(&mut writes.batch, &channel.name, message, &known_channels);
        }
        Ok(Enqueued { id, mail_subject })
    }

    /// Returns an id that sorts after every unsent message, even if the clock has been set back.
    async fn next_message_id(
        &self,
        writes: &mut PendingWrites,
        now: Time,
    ) -> Result<String, StoreError> {
        // The notifications of one moment are a millisecond apart, which keeps them in order.
        let id = new_run_id(now + Duration::from_millis(writes.notifications));
        writes.notifications += 1;

        let unsent = self.delivery.unsent().await?;
        let latest = unsent.iter().map(|entry| &entry.message.id).max();
        match latest.and_then(|latest| latest.split('-').next()) {
            Some(latest) if latest > id.as_str() => Ok(format!("{latest}-{id}")),
            _ => Ok(id),
        }
    }
}
