//! New skills that people ask the daemon for. Each request ends in a message, with a proposal or
//! with the reason why there is none.

use std::iter;

use super::learning::{Learning, outcome_of};
use super::not_attempted::NotAttempted;
use super::progress::ProgressLog;
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::health::{Event, Notice};
use crate::outcome::Aim;
use crate::records::{Records, SkillRequest};
use crate::secret::scrub;
use crate::services::error::ServiceError;
use crate::services::models::Models;
use crate::services::proposals::Proposals;
use crate::skills::ContractDraft;
use crate::store::{StoreError, Stored};
use crate::workspace::Workspace;

const MAX_PENDING_REQUESTS: usize = 20;

/// Queues requests for new skills, and learns them one at a time.
#[derive(Clone, Copy)]
pub struct SkillRequests<'a> {
    pub(in crate::services) workspace: &'a Workspace,
    pub(in crate::services) records: Records<'a>,
    pub(in crate::services) models: Models<'a>,
    pub(in crate::services) learning: Learning<'a>,
    pub(in crate::services) proposals: Proposals<'a>,
}

impl SkillRequests<'_> {
    /// Stores a request, after checking that the daemon will be able to start on it.
    pub async fn add(&self, id: &str, contract_draft: ContractDraft) -> Result<(), ServiceError> {
        self.models.new_context()?;
        self.workspace.skill_from_draft(id, &contract_draft)?;

        let text = contract_draft.to_yaml();
        if *scrub(&text) != text {
            let error = Diagnostic::new("the request holds a secret")
                .help("for a skill that signs in, use `skillkeeper learn --secret NAME`");
            return Err(error.into());
        }

        let mut pending = self.records.skill_requests().by_id().await?;
        pending.retain(|_, request| !request.has_ended);
        if pending.contains_key(id) || pending.len() >= MAX_PENDING_REQUESTS {
            let error = Diagnostic::new("it has been asked for already, or too many are waiting")
                .help("try again when you have had the message");
            return Err(error.into());
        }

        let request = SkillRequest {
            contract_draft,
            has_begun: false,
            has_ended: false,
        };
        Ok(self.records.skill_requests().put(id, &request).await?)
    }

    /// Returns `id`, with a number after it if a skill or a request for another job has it.
    pub async fn unused_id(
        &self,
        id: &str,
        contract_draft: &ContractDraft,
    ) -> Result<String, StoreError> {
        let requests = self.records.skill_requests().by_id().await?;
        let improvements = self.records.improvements().by_id().await?;
        let is_free = |id: &String| match requests.get(id) {
            _ if self.workspace.skills.contains_key(id) => false,
            Some(request) => request.contract_draft.to_yaml() == contract_draft.to_yaml(),
            None => !improvements.contains_key(id),
        };

        let numbered = (2..).map(|number| format!("{id}-{number}"));
        let mut ids = iter::once(id.to_owned()).chain(numbered);
        Ok(ids.find(is_free).expect("the numbers do not end"))
    }

    /// Has a request that has ended worked on again. Returns whether there is such a request.
    pub async fn retry(&self, id: &str) -> Result<bool, ServiceError> {
        let Some(request) = self.records.skill_requests().get(id).await? else {
            return Ok(false);
        };
        self.add(id, request.contract_draft).await?;
        Ok(true)
    }

    /// Forgets a request, and withdraws its proposal. Returns whether there was such a request.
    pub async fn dismiss(&self, id: &str) -> Result<bool, ServiceError> {
        let request = self.records.skill_requests().get(id).await?;
        let improvement = self.records.improvements().get(id).await?;
        if self.workspace.skills.contains_key(id) || (request.is_none() && improvement.is_none()) {
            return Ok(false);
        }
        if request.is_some_and(|request| request.has_begun && !request.has_ended) {
            return Err(Diagnostic::new("a model is at work on it")
                .help("dismiss it when that has ended")
                .into());
        }

        if improvement.is_some_and(|improvement| improvement.proposal_state.is_some()) {
            let publisher = self.proposals.publisher()?;
            let withdrawn = publisher
                .withdraw(id, Aim::Learn, "the request was dismissed")
                .await;
            withdrawn.map_err(|error| Diagnostic::new(error.message))?;
        }
        self.records.improvements().delete(id).await?;
        self.records.skill_requests().delete(id).await?;
        Ok(true)
    }

    /// Learns one requested skill, and returns whether there was one.
    pub async fn learn_next(&self) -> Result<bool, ServiceError> {
        let requests = self.records.skill_requests();
        let Some(Stored {
            id,
            value: mut request,
            ..
        }) = requests
            .all()
            .await?
            .into_iter()
            .rfind(|stored| !stored.value.has_ended)
        else {
            return Ok(false);
        };

        // The start is stored first, so that a crash does not have the model paid again and again.
        let was_interrupted = request.has_begun;
        request.has_begun = true;
        requests.put(&id, &request).await?;

        let log = ProgressLog { skill: &id };
        let outcome = if was_interrupted {
            NotAttempted::DaemonStopped.into()
        } else {
            outcome_of(
                self.learning
                    .create(&id, &request.contract_draft, Vec::new(), &log)
                    .await,
            )?
        };
        log.outcome(&outcome, Aim::Learn);

        if let Some(reason) = outcome.reason() {
            let detail = format!("It was asked for, and could not be learned: {reason}");
            let mut notice = Notice::new(Event::Improvement, Some(&id), &detail, clock::now());
            // Each request gets its own message, even if an earlier one failed in the same way.
            notice.fingerprint = notice.since.to_rfc3339();
            self.records.notices().raise(notice).await?;
        }

        self.proposals.record_improvement(&id, outcome).await?;
        requests
            .modify(&id, |request| request.has_ended = true)
            .await?;
        Ok(true)
    }
}
