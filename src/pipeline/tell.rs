//! Turns news into messages.

use std::time::Duration;

use indexmap::IndexMap;

use super::record::list_of;
use super::{Error, Pipeline, add_links, find_run};
use crate::alerts::{Channel, IncidentUpdate, Message, Notification, OutboxEntry, message_id};
use crate::clock::{self, Time};
use crate::health::{Incident, News, Notice, PastIncident, WAIT_FOR_REPAIR};
use crate::outcome::new_run_id;
use crate::secret::Scrubbed;
use crate::store::{Batch, StoreError, Stored};

/// No notice is put off for longer than this.
const LONGEST_NOTICE_DELAY: Duration = Duration::from_hours(1);

struct Posted {
    id: String,
    mail_subject: Option<Scrubbed>,
}

impl Pipeline {
    /// Puts whatever is news in the outbox. With `eager`, it waits neither for `group_wait` nor for a repair.
    pub async fn write_letters(&self, now: Time, eager: bool) -> Result<(), Error> {
        loop {
            match self.try_to_write(now, eager).await {
                // An incident that changes while its message is written is simply written about again.
                Err(Error::Store(StoreError::Conflict(_))) => {}
                done => return done,
            }
        }
    }

    /// A message and the note that it was told are one commit, so that no crash gives two or none.
    async fn try_to_write(&self, now: Time, eager: bool) -> Result<(), Error> {
        let channels = self.workspace.channels.as_ref()?;
        let group_wait = if eager {
            Duration::ZERO
        } else {
            channels.group_wait.0
        };
        let wait_for_repair = if eager {
            Duration::ZERO
        } else {
            WAIT_FOR_REPAIR
        };
        let (mut incidents, mut news) = (self.incidents().await?, Vec::new());
        for (
            at,
            Stored {
                value: incident, ..
            },
        ) in incidents.iter().enumerate()
        {
            if let Some((kind, since)) =
                incident.next_news(now, channels.remind_every.0, wait_for_repair)
                && (kind == News::Recovery
                    || !self.is_hushed(&incident.run.skill, now, group_wait).await?)
            {
                news.push((at, kind, since));
            }
        }
        let mut notices = Vec::new();
        for notice in self
            .store
            .all::<Notice>()
            .await?
            .into_iter()
            .filter(|notice| {
                !notice.value.told && clock::has_come(notice.value.since, now, LONGEST_NOTICE_DELAY)
            })
        {
            if !self
                .is_hushed(
                    notice.value.skill.as_deref().unwrap_or_default(),
                    now,
                    group_wait,
                )
                .await?
            {
                notices.push(notice);
            }
        }

        let mut batch = Batch::default();
        let mut messages_written = 0;
        if news
            .iter()
            .any(|(.., since)| eager || clock::has_come(*since + group_wait, now, group_wait))
        {
            for group in by_thread(&news, &incidents) {
                let mut stories = Vec::new();
                for &(at, kind) in &group {
                    stories.push(
                        self.story(&incidents[at].value, kind, &incidents, now)
                            .await?,
                    );
                }
                let dependents: Vec<Vec<String>> = stories
                    .iter()
                    .map(|story| story.dependents.clone())
                    .collect();
                stories.sort_by(|a, b| a.run.skill.cmp(&b.run.skill));

                let bulletin = Notification {
                    stories,
                    ..Notification::default()
                };
                let id = self.next_message_id(now, messages_written).await?;
                let posted = self.post(&mut batch, &bulletin, id, now)?;
                messages_written += 1;
                for ((at, _), dependents) in group.into_iter().zip(dependents) {
                    let subject = posted.mail_subject.as_ref();
                    incidents[at].value.record_told(
                        &message_id(&posted.id),
                        subject,
                        &dependents,
                        now,
                    );
                    batch.replace(&incidents[at]);
                }
            }
        }
        if notices
            .iter()
            .any(|notice| clock::has_come(notice.value.since + group_wait, now, group_wait))
        {
            let bulletin = Notification {
                notices: notices.iter().map(|notice| notice.value.clone()).collect(),
                ..Notification::default()
            };
            let id = self.next_message_id(now, messages_written).await?;
            self.post(&mut batch, &bulletin, id, now)?;
            notices.into_iter().for_each(|notice| {
                batch.replace(&Stored {
                    value: Notice {
                        told: true,
                        ..notice.value
                    },
                    ..notice
                })
            });
        }
        for Stored { id, value, .. } in incidents
            .into_iter()
            .filter(|incident| incident.value.is_over())
        {
            batch.delete::<Incident>(&id);
            batch.put(
                &(list_of(Some(&value.run.skill)) + &id),
                &PastIncident(value),
            );
        }
        Ok(self.store.commit(batch).await?)
    }

    /// After a rest, the next check gets `group_wait` to show that all is well again.
    async fn is_hushed(
        &self,
        skill: &str,
        now: Time,
        group_wait: Duration,
    ) -> Result<bool, StoreError> {
        Ok(self.is_resting(skill, now).await? || self.is_resting(skill, now - group_wait).await?)
    }

    /// An id that sorts after that of every waiting message, even if the clock has been set back since.
    ///
    /// `place` orders the messages of one moment.
    async fn next_message_id(&self, now: Time, place: u64) -> Result<String, StoreError> {
        let id = new_run_id(now + Duration::from_millis(place));
        let latest = self
            .unsent()
            .await?
            .into_iter()
            .map(|waiting| waiting.letter.id)
            .max();
        match latest
            .as_deref()
            .and_then(|latest| latest.split('-').next())
        {
            Some(latest) if *latest > *id => Ok(format!("{latest}-{id}")),
            _ => Ok(id),
        }
    }

    /// Puts a message in the queue of each channel that hears it.
    fn post(
        &self,
        batch: &mut Batch,
        bulletin: &Notification,
        id: String,
        now: Time,
    ) -> Result<Posted, Error> {
        let known_channels = self.channel_names()?;
        let mut mail_subject = None;
        for (channel, letter) in self.letters(bulletin, &id, now)? {
            if letter.mail.is_some() {
                mail_subject = Some(letter.subject.clone());
            }
            OutboxEntry::post(batch, &channel.name, letter, &known_channels);
        }
        Ok(Posted { id, mail_subject })
    }

    /// One for each channel that hears any of it.
    pub(super) fn letters(
        &self,
        bulletin: &Notification,
        id: &str,
        now: Time,
    ) -> Result<Vec<(Channel<'_>, Message)>, Error> {
        let (workspace, writer) = (&self.workspace, self.workspace.writer.as_ref()?);
        let letters = workspace
            .channels
            .as_ref()?
            .list()
            .into_iter()
            .filter_map(|channel| {
                let part = bulletin.only(|event, skill| {
                    channel.hears(event, skill.map(|id| (id, workspace.tags_of(id))))
                })?;
                let letter = writer.write(&part, channel.way, id, now);
                Some((channel, letter))
            });
        Ok(letters.collect())
    }

    async fn story(
        &self,
        incident: &Incident,
        news: News,
        all: &[Stored<Incident>],
        now: Time,
    ) -> Result<IncidentUpdate, StoreError> {
        let run = &incident.run;
        let trace = find_run(&self.store, &run.run)
            .await?
            .map(|checked| checked.trace.into_inner())
            .unwrap_or_default();
        let mut report = trace.report;
        // The message says what to do in its own words, and knows more by now.
        report
            .iter_mut()
            .for_each(|report| report.notes.retain(|(heading, _)| heading != "next"));
        let (screenshot, mut linked) = (self.picture_of(run, &trace.files).await, run.clone());
        add_links(self.run_context.bucket.as_ref(), &mut linked, &trace.files).await;
        let dependents = all
            .iter()
            .map(|other| &other.value)
            .filter(|other| other.explained_by.as_ref() == Some(&run.skill));
        Ok(IncidentUpdate {
            goal: self
                .workspace
                .skill(&run.skill)
                .map(|skill| skill.contract().goal.clone())
                .unwrap_or_default(),
            report: report.map(|report| report.render(run.verdict.name(), false)),
            dependents: match (news, &incident.told) {
                (News::Recovery, Some(told)) => told.dependents.iter().cloned().collect(),
                _ => dependents.map(|other| other.run.skill.clone()).collect(),
            },
            repair: incident.repair().cloned(),
            diff: incident.repair().map(|repair| repair.diff()),
            proposal: incident.proposal().cloned(),
            obstacle: incident.obstacle().cloned(),
            link: self.workspace.link_to(&run.run),
            is_repairing: incident.is_repairing(),
            screenshot,
            thread_subject: incident.told.as_ref().and_then(|told| told.subject.clone()),
            thread: incident.told.as_ref().map(|told| told.thread.clone()),
            ..IncidentUpdate::new(
                news,
                linked,
                incident.opened_at,
                incident.closed_at.unwrap_or(now),
            )
        })
    }
}

/// Groups news into messages: one for each thread that it continues, and one for all that starts a thread.
///
/// All-clears go first, because one may end an earlier failure of a skill that has failed again.
fn by_thread(
    news: &[(usize, News, Time)],
    incidents: &[Stored<Incident>],
) -> Vec<Vec<(usize, News)>> {
    let mut groups: IndexMap<_, Vec<(usize, News)>> = IndexMap::new();
    for &(at, kind, _) in news {
        let thread = incidents[at]
            .value
            .told
            .as_ref()
            .map(|told| told.thread.clone());
        groups
            .entry((kind == News::Recovery, thread))
            .or_default()
            .push((at, kind));
    }
    groups.sort_by_key(|(is_recovery, _), _| !is_recovery);
    groups.into_values().collect()
}
