//! Turns the news of incidents into messages, and sends them.

use std::path::Path;

use super::{Error, Pipeline, find_run};
use crate::alerts::{self, Letter, Mailer, Story, Waiting};
use crate::clock::{self, Time};
use crate::health::{Incident, News, Offer, PastIncident};
use crate::store::{Batch, StoreError, Stored};

impl Pipeline {
    pub fn mailer(&self) -> Result<Mailer, Error> {
        Ok(Mailer::new(self.workspace.channels.as_ref()?, &self.workspace.scope(), &self.workspace.state)?)
    }

    /// With `eager`, neither `group_wait` nor a back-off is waited out. It gives what was sent.
    pub async fn tell(&self, eager: bool) -> Result<Vec<Letter>, Error> {
        // An incident that changes while its message is written is simply written about again.
        while let Err(error) = self.write_letters(eager).await {
            if !matches!(error, Error::Store(StoreError::Conflict(_))) {
                return Err(error);
            }
        }
        if self.unsent().await?.is_empty() {
            return Ok(Vec::new());
        }
        Ok(alerts::deliver(&self.store, &self.mailer()?, eager).await?)
    }

    pub async fn unsent(&self) -> Result<Vec<Waiting>, StoreError> {
        Ok(self.store.all::<Waiting>().await?.into_iter().map(|stored| stored.value).collect())
    }

    /// The message and the note that it was told are one commit, so that no crash gives two or none.
    async fn write_letters(&self, eager: bool) -> Result<(), Error> {
        let (channels, now) = (self.workspace.channels.as_ref()?, clock::now());
        let mut incidents = self.incidents().await?;
        let news: Vec<_> =
            incidents.iter().map(|incident| incident.value.next_news(now, channels.remind_every.0)).collect();
        let is_ripe = news.iter().flatten().any(|(_, since)| eager || *since + channels.group_wait.0 <= now);
        let (mut batch, mut date) = (Batch::default(), now);
        // All-clears go first: one may end an earlier failure of a skill that has failed again.
        for recoveries in [true, false].into_iter().filter(|_| is_ripe) {
            let in_this_letter =
                news.iter().enumerate().filter_map(|(at, news)| Some((at, news.as_ref()?.0)));
            let chosen: Vec<_> =
                in_this_letter.filter(|(_, news)| (*news == News::Recovery) == recoveries).collect();
            if chosen.is_empty() {
                continue;
            }
            let mut stories = Vec::new();
            for &(at, news) in &chosen {
                stories.push(self.story(&incidents[at].value, news, &incidents, now).await?);
            }
            stories.sort_by(|a, b| a.run.skill.cmp(&b.run.skill));
            let letter = self.workspace.writer.as_ref()?.write(&stories, date);
            date += std::time::Duration::from_millis(1);
            for (at, _) in chosen {
                incidents[at].value.record_told(&letter.message_id(), now);
                batch.replace(&incidents[at]);
            }
            batch.put(&letter.id.clone(), &Waiting { letter, refused: None });
        }
        for Stored { id, value, .. } in incidents.into_iter().filter(|incident| incident.value.is_over()) {
            batch.delete::<Incident>(&id);
            batch.put(&id, &PastIncident(value));
        }
        Ok(self.store.commit(batch).await?)
    }

    async fn story(
        &self,
        incident: &Incident,
        news: News,
        all: &[Stored<Incident>],
        now: Time,
    ) -> Result<Story, StoreError> {
        let run = &incident.run;
        let skill = self.workspace.skills.get(&run.skill).and_then(|skill| skill.as_ref().ok());
        let trace = find_run(&self.store, &run.run)
            .await?
            .map(|checked| checked.trace.into_inner())
            .unwrap_or_default();
        let mut report = trace.report;
        // The message says what to do in its own words, and knows more by now.
        report
            .iter_mut()
            .filter(|_| incident.tried.is_some())
            .for_each(|report| report.notes.retain(|(heading, _)| heading != "next"));
        let picture = trace.files.iter().find(|name| name.ends_with("failure.png"));
        let dependents = all
            .iter()
            .map(|other| &other.value)
            .filter(|other| other.explained_by.as_ref() == Some(&run.skill));
        Ok(Story {
            goal: skill.map(|skill| skill.contract().goal.clone()).unwrap_or_default(),
            report: report.map(|report| report.render(run.verdict.name(), false)),
            dependents: dependents.map(|other| other.run.skill.clone()).collect(),
            repair: incident.repair().cloned(),
            diff: incident.repair().map(|repair| repair.diff()),
            proposal: incident.proposal().cloned(),
            obstacle: match &incident.offer {
                Some(Offer::Declined(why) | Offer::Failed { error: why, .. })
                    if incident.repair().is_some() =>
                {
                    Some(why.clone())
                }
                _ => incident
                    .tried
                    .as_ref()
                    .filter(|tried| tried.signature == incident.signature)
                    .and_then(|tried| tried.result.reason().cloned()),
            },
            screenshot: run
                .evidence
                .as_ref()
                .zip(picture)
                .map(|(evidence, name)| Path::new(&evidence.path).join(name)),
            thread: incident.told.as_ref().map(|told| told.thread.clone()),
            ..Story::new(news, run.clone(), incident.opened_at, incident.closed_at.unwrap_or(now))
        })
    }
}
