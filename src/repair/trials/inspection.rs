//! What search may ask of a trial that has stopped.

use std::ops::Range;
use std::time::Duration;

use tokio::time::Instant;

use super::trial::Trial;
use crate::browser::Survey;
use crate::repair::candidate::CandidateStep;
use crate::repair::strategies::{FailureSnapshot, Situation, Symptom, TakenAction};
use crate::skills::Expectation;

/// How long a page must be still after a detour, and the longest that this is awaited. React keeps
/// the placeholder of a part that loads late on the page for 300 ms.
const SETTLED_AFTER: Duration = Duration::from_millis(350);
const MAX_SETTLING_TIME: Duration = Duration::from_secs(2);

impl Trial<'_> {
    /// Returns a snapshot of the page. On a huge page, elements with one of the `hints` come first.
    pub async fn survey(&self, hints: &[String]) -> Option<Survey> {
        let survey = self.execution.page()?.survey(hints, None).await;
        survey
            .inspect_err(|error| tracing::debug!("the page could not be surveyed: {error}"))
            .ok()
    }

    /// Returns a snapshot of the page, once that has stopped changing.
    pub async fn survey_when_settled(&self) -> Option<Survey> {
        self.wait_until_settled().await;
        self.survey(&[]).await
    }

    pub async fn wait_until_settled(&self) {
        let Some(page) = self.execution.page() else {
            return;
        };
        let deadline = Instant::now() + MAX_SETTLING_TIME;
        self.execution.wait_for_requests(MAX_SETTLING_TIME).await;
        while Instant::now() < deadline {
            page.next_change().await;
            let quiet_for = page.time_since_change().await.unwrap_or_default();
            if quiet_for >= SETTLED_AFTER {
                break;
            }
        }
    }

    pub fn situation<'s>(
        &'s self,
        steps: &'s [CandidateStep],
        failure: &'s FailureSnapshot,
    ) -> Situation<'s> {
        let execution = &self.execution;
        Situation::new(
            self.skill,
            &self.baseline,
            (&execution.scope, &execution.site),
            steps,
            failure,
        )
    }

    /// Returns whether a step before `position` has acted on another element than in the baseline.
    pub fn has_diverged_before(&self, position: usize) -> bool {
        self.divergences.range(..position).any(|earlier| {
            let acts = self
                .taken
                .get(*earlier)
                .is_some_and(|step| step.step().action.interacts());
            acts && !self.skipped.contains(earlier)
        })
    }

    /// Returns the places where the trial went another way than the baseline with no failure, each
    /// as the position of the step to stop before.
    pub fn earlier_differences(&self, steps: &[CandidateStep]) -> Vec<(usize, Symptom)> {
        let divergences = self.divergences.iter();
        let mut places: Vec<(usize, Symptom)> = divergences
            .map(|&position| (position, Symptom::OtherElement))
            .collect();

        // The strategies look at the last action anyway.
        let observed = self.observed();
        let mut actions = TakenAction::all(&self.baseline, steps, &observed);
        actions.pop();
        let ineffective = actions
            .iter()
            .filter(|action| action.has_lost_effect && action.step.origin.is_some());
        places.extend(ineffective.map(|action| (action.position + 1, Symptom::NoEffect)));

        places.retain(|&(stop, _)| steps[stop].is_cleanup == self.has_passed_route());
        places.sort_by_key(|(stop, _)| *stop);
        places
    }

    /// Returns the expectation of the trial's case that holds this place in the contract's file.
    pub fn expectation_at(&self, span: &Range<usize>) -> Option<&Expectation> {
        let mut expectations = self.case.expect.iter();
        let expectation = expectations.find(|expectation| expectation.span == *span)?;
        Some(expectation)
    }
}
