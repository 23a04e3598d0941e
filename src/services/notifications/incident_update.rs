//! Gathers what a message says about one incident.

use std::path::PathBuf;

use crate::alerts::{IncidentUpdate, Notification};
use crate::clock::Time;
use crate::health::{DownSkill, Incident, Page, ProposalState, UpdateKind, summarize_failures};
use crate::outcome::{Repair, Suggestion, Verdict};
use crate::records::{EvidenceFiles, Records};
use crate::store::{StoreError, Stored};
use crate::workspace::Workspace;

/// Builds the updates for one round of messages.
pub(super) struct UpdateBuilder<'a> {
    pub workspace: &'a Workspace,
    pub records: Records<'a>,
    pub evidence: EvidenceFiles<'a>,

    /// All active incidents, among which are those that the described one explains.
    pub incidents: &'a [Stored<Incident>],

    pub now: Time,
}

impl UpdateBuilder<'_> {
    pub async fn describe(
        &self,
        incident: &Incident,
        news: UpdateKind,
    ) -> Result<IncidentUpdate, StoreError> {
        let mut run = incident.run.clone();
        run.environment = self.workspace.environment().map(String::from);
        let record = self.records.runs().find(&run.run).await?;
        let trace = record
            .map(|record| record.trace.into_inner())
            .unwrap_or_default();

        let report = trace.report.map(|mut report| {
            // The message has its own advice on what to do next, and knows more by now.
            report.notes.retain(|(heading, _)| heading != "next");
            report.render_plain(run.verdict.name())
        });
        let screenshot = self.evidence.failure_screenshot(&run, &trace.files).await;
        let playwright_trace = self.evidence.playwright_trace(&run, &trace.files).await;
        self.evidence.add_links(&mut run, &trace.files).await;

        let goal = self
            .workspace
            .skill(&run.skill)
            .map(|skill| skill.contract().goal.clone());
        let suggestion = incident
            .suggestion()
            .filter(|suggestion| suggestion.has_leads());

        let until = incident.closed_at.unwrap_or(self.now);

        Ok(IncidentUpdate {
            goal: goal.unwrap_or_default(),
            report,
            dependents: self.dependents(incident, news),
            repair: incident.repair().cloned(),
            diff: incident.repair().map(Repair::diff),
            proposal: incident.proposal().cloned(),
            obstacle: incident.obstacle().cloned(),
            suggestion: suggestion.cloned(),
            suggestion_pictures: match suggestion {
                Some(suggestion) => self.pictures_of(suggestion).await,
                None => Vec::new(),
            },
            link: self.workspace.link_to(&run.run),
            is_repairing: incident.is_repairing(),
            screenshot,
            trace: playwright_trace,
            is_merged: matches!(incident.proposal_state, Some(ProposalState::Merged(_))),
            common_cause: incident.common_cause.clone(),
            down_count: self.down_count(incident, news),
            ..IncidentUpdate::new(news, run, incident.opened_at, until)
        })
    }

    /// Counts the skills that are down for this cause. A recovery also counts the rest of its thread,
    /// as it must not read as the end of that.
    fn down_count(&self, incident: &Incident, news: UpdateKind) -> usize {
        let is_related = |other: &Incident| {
            other.has_same_cause(incident)
                || (news == UpdateKind::Recovery && other.is_in_thread_of(incident))
        };
        let incidents = self.incidents.iter().map(|stored| &stored.value);
        incidents
            .filter(|other| other.is_open() && is_related(other))
            .count()
    }

    /// Returns what a new page says.
    pub async fn describe_page(&self, page: &Page) -> Result<Notification, StoreError> {
        let mut updates = Vec::new();
        for Stored {
            id,
            value: incident,
            ..
        } in self.incidents
        {
            let is_named_by_other = incident
                .explained_by
                .as_ref()
                .is_some_and(|root| page.incidents.values().any(|skill| skill == root));
            if page.incidents.contains_key(id) && !is_named_by_other {
                updates.push(self.describe(incident, UpdateKind::Failure).await?);
            }
        }
        Ok(Notification::of_updates(updates))
    }

    /// Returns the name and the path of each picture of a suggestion that is still kept.
    async fn pictures_of(&self, suggestion: &Suggestion) -> Vec<(String, PathBuf)> {
        let mut pictures = Vec::new();
        for candidate in &suggestion.candidates {
            if let (Some(folder), Some(name)) = (&suggestion.evidence, &candidate.picture)
                && let Some(path) = self.evidence.download(folder, name).await
            {
                pictures.push((name.clone(), path));
            }
        }
        pictures
    }

    /// Says how many skills are down and why, counting those that earlier alerts have named.
    pub fn summary(&self) -> Option<String> {
        let mut down = Vec::new();
        for stored in self.incidents {
            let run = &stored.value.run;
            let is_open = stored.value.closed_at.is_none() && self.workspace.is_watched(&run.skill);
            if is_open && run.verdict == Verdict::Fail {
                down.push(DownSkill {
                    host: self.workspace.host_of(&run.skill),
                    cause: run.cause,
                    message: run.message.as_deref().map(String::as_str),
                });
            }
        }
        summarize_failures(&down, self.workspace.watched_ids().count())
    }

    /// Returns the skills that are down because of this incident.
    ///
    /// For a recovery, those are the skills that the earlier alerts named.
    fn dependents(&self, incident: &Incident, news: UpdateKind) -> Vec<String> {
        if news == UpdateKind::Recovery
            && let Some(alert) = &incident.notified
        {
            return alert.dependents.iter().cloned().collect();
        }

        self.incidents
            .iter()
            .map(|stored| &stored.value)
            .filter(|other| other.explained_by.as_ref() == Some(&incident.run.skill))
            .map(|other| other.run.skill.clone())
            .collect()
    }
}
