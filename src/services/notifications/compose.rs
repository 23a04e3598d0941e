//! Decides what is news, and puts messages about it in the outbox.

use std::time::Duration;

use indexmap::IndexMap;

use super::channels::AlertChannels;
use super::delivery::Delivery;
use super::incident_update::UpdateBuilder;
use crate::alerts::{Notification, OutboxEntry, message_id_header};
use crate::clock::{self, Time};
use crate::health::{Incident, Notice, UpdateKind, WAIT_FOR_REPAIR};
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

/// Whether news waits, so that one message can say more.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    /// News waits for `group_wait`, and a first alert waits a little for its repair.
    Wait,

    /// All news is written now.
    Immediate,
}

/// The moment at which messages are written, and how long news waits.
#[derive(Clone, Copy)]
struct Timing {
    now: Time,
    grouping: Grouping,
    group_wait: Duration,
    wait_for_repair: Duration,
    remind_every: Duration,
}

impl Timing {
    /// Returns whether news from `since` has waited long enough for other news to join it.
    fn has_waited(&self, since: Time) -> bool {
        clock::is_due(since + self.group_wait, self.now, self.group_wait)
    }
}

/// Something new to say about one incident.
#[derive(Clone, Copy)]
struct IncidentNews {
    /// The incident's place in the list of active incidents.
    index: usize,
    kind: UpdateKind,
    since: Time,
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
        let (group_wait, wait_for_repair) = match grouping {
            Grouping::Wait => (settings.group_wait.0, WAIT_FOR_REPAIR),
            Grouping::Immediate => (Duration::ZERO, Duration::ZERO),
        };
        let timing = Timing {
            now,
            grouping,
            group_wait,
            wait_for_repair,
            remind_every: settings.remind_every.0,
        };

        let prepare = || async {
            let mut writes = PendingWrites::default();
            let mut incidents = self.incidents.active().await?;
            self.write_incident_news(&mut writes, &mut incidents, timing)
                .await?;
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

    async fn write_incident_news(
        &self,
        writes: &mut PendingWrites,
        incidents: &mut [Stored<Incident>],
        timing: Timing,
    ) -> Result<(), ServiceError> {
        let all_news = self.incident_news(incidents, timing).await?;

        // Once any news has waited long enough, all of it goes out together.
        let is_due = timing.grouping == Grouping::Immediate
            || all_news.iter().any(|news| timing.has_waited(news.since));
        if !is_due {
            return Ok(());
        }

        for thread in group_by_thread(&all_news, incidents) {
            self.write_thread(writes, incidents, &thread, timing.now)
                .await?;
        }
        Ok(())
    }

    async fn incident_news(
        &self,
        incidents: &[Stored<Incident>],
        timing: Timing,
    ) -> Result<Vec<IncidentNews>, StoreError> {
        let mut all_news = Vec::new();
        for (index, stored) in incidents.iter().enumerate() {
            let incident = &stored.value;
            let Some((kind, since)) =
                incident.pending_update(timing.now, timing.remind_every, timing.wait_for_repair)
            else {
                continue;
            };
            if kind == UpdateKind::Recovery
                || !self.is_silenced(&incident.run.skill, timing).await?
            {
                all_news.push(IncidentNews { index, kind, since });
            }
        }
        Ok(all_news)
    }

    /// Writes one notification for the news of one thread, and notes that in each incident.
    async fn write_thread(
        &self,
        writes: &mut PendingWrites,
        incidents: &mut [Stored<Incident>],
        thread: &[IncidentNews],
        now: Time,
    ) -> Result<(), ServiceError> {
        let builder = UpdateBuilder {
            workspace: self.workspace,
            records: self.records,
            evidence: self.evidence,
            incidents,
            now,
        };
        let mut updates = Vec::new();
        let mut dependents = Vec::new();
        for news in thread {
            let update = builder
                .describe(&incidents[news.index].value, news.kind)
                .await?;
            dependents.push(update.dependents.clone());
            updates.push(update);
        }
        updates.sort_by(|left, right| left.run.skill.cmp(&right.run.skill));

        let notification = Notification {
            updates,
            summary: builder.summary(),
            ..Notification::default()
        };
        let enqueued = self.enqueue(writes, &notification, now).await?;

        let message_id = message_id_header(&enqueued.id);
        for (news, dependents) in thread.iter().zip(dependents) {
            let incident = &mut incidents[news.index];
            incident.value.record_notification(
                &message_id,
                enqueued.mail_subject.as_ref(),
                &dependents,
                now,
            );
            writes.batch.replace(incident);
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
        if !unsent
            .iter()
            .any(|stored| timing.has_waited(stored.value.since))
        {
            return Ok(());
        }

        let notices = unsent.iter().map(|stored| stored.value.clone()).collect();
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
            .is_suspended(skill, timing.now - timing.group_wait)
            .await
    }

    /// Adds a message to the queue of each channel that subscribes to the notification.
    async fn enqueue(
        &self,
        writes: &mut PendingWrites,
        notification: &Notification,
        now: Time,
    ) -> Result<Enqueued, ServiceError> {
        // The notifications of one moment are a millisecond apart, which keeps them in order.
        let id = self
            .next_message_id(now + Duration::from_millis(writes.notifications))
            .await?;
        writes.notifications += 1;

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
    async fn next_message_id(&self, time: Time) -> Result<String, StoreError> {
        let id = new_run_id(time);

        let unsent = self.delivery.unsent().await?;
        let latest = unsent.iter().map(|entry| &entry.message.id).max();
        match latest.and_then(|latest| latest.split('-').next()) {
            Some(latest) if latest > id.as_str() => Ok(format!("{latest}-{id}")),
            _ => Ok(id),
        }
    }
}

/// Groups news into messages: one for each thread that it continues, and one for all new incidents.
///
/// Recoveries go first, because one may end an earlier incident of a skill that has failed again.
fn group_by_thread(
    all_news: &[IncidentNews],
    incidents: &[Stored<Incident>],
) -> Vec<Vec<IncidentNews>> {
    let mut groups: IndexMap<_, Vec<IncidentNews>> = IndexMap::new();
    for &news in all_news {
        let earlier_alert = incidents[news.index].value.notified.as_ref();
        let thread = earlier_alert.map(|alert| &alert.thread);
        let is_recovery = news.kind == UpdateKind::Recovery;
        groups.entry((is_recovery, thread)).or_default().push(news);
    }

    groups.sort_by_key(|(is_recovery, _), _| !is_recovery);
    groups.into_values().collect()
}
