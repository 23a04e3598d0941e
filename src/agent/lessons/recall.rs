//! Chooses the lessons that the doer is shown during one attempt.

use std::collections::BTreeSet;

use serde_json::json;

use super::lesson::{FailedCall, Lesson};
use super::storage::{self, LESSON_LOG};
use crate::agent::journal::Journal;
use crate::clock::Time;
use crate::store::{Store, StoreError};

const MAX_FIRST_TIER: usize = 10;
const MAX_RECALLED_PER_TURN: usize = 3;

/// The lessons that are available to one attempt.
#[derive(Default)]
pub struct LessonRecall {
    first_tier: Vec<Lesson>,

    /// The other lessons. Each is removed when it is recalled, so it is shown only once.
    second_tier: Vec<Lesson>,

    visited_hosts: BTreeSet<String>,
}

impl LessonRecall {
    /// Loads the lessons, and deletes those that have expired.
    pub async fn load(store: &Store, journal: &Journal, now: Time) -> Result<Self, StoreError> {
        let (expired, current): (Vec<_>, Vec<_>) = storage::load_all(store)
            .await?
            .into_iter()
            .partition(|lesson| lesson.has_expired(now));

        storage::forget(store, &expired).await?;
        for lesson in &expired {
            journal.log(LESSON_LOG, "prune", json!({"lesson": lesson.id()}));
        }

        journal.log(LESSON_LOG, "load", json!({"lessons": current.len()}));
        Ok(Self::new(current))
    }

    fn new(lessons: Vec<Lesson>) -> Self {
        let mut recall = Self::default();
        for lesson in lessons {
            if lesson.is_first_tier() && recall.first_tier.len() < MAX_FIRST_TIER {
                recall.first_tier.push(lesson);
            } else {
                recall.second_tier.push(lesson);
            }
        }
        recall
    }

    /// Drops what was learned about particular sites.
    pub fn keep_only_general(&mut self) {
        self.second_tier.retain(|lesson| lesson.host.is_none());
    }

    /// Returns the advice that goes into the brief.
    pub fn first_tier_advice(&self) -> Vec<&str> {
        self.first_tier
            .iter()
            .map(|lesson| lesson.advice.as_str())
            .collect()
    }

    /// Returns the advice for a host that the doer has just reached, or for its last failure.
    pub fn recall(
        &mut self,
        host: &str,
        failure: Option<&FailedCall>,
        journal: &Journal,
    ) -> Vec<String> {
        let mut advice = Vec::new();
        for lesson in self.take_relevant(host, failure) {
            journal.log(LESSON_LOG, "recall", json!({"lesson": lesson.id()}));
            advice.push(lesson.advice.into_inner());
        }
        advice
    }

    fn take_relevant(&mut self, host: &str, failure: Option<&FailedCall>) -> Vec<Lesson> {
        let is_first_visit = self.visited_hosts.insert(host.to_owned());
        let is_relevant = |lesson: &mut Lesson| {
            let fits_failure =
                failure.is_some_and(|call| call.tool == lesson.tool && call.kind == lesson.kind);
            match &lesson.host {
                Some(domain) => is_within(host, domain) && (is_first_visit || fits_failure),
                None => fits_failure,
            }
        };

        // `extract_if` is lazy, so the lessons beyond the limit stay for a later turn.
        self.second_tier
            .extract_if(.., is_relevant)
            .take(MAX_RECALLED_PER_TURN)
            .collect()
    }
}

/// Returns whether `host` is `domain` or one of its subdomains.
fn is_within(host: &str, domain: &str) -> bool {
    host == domain || host.ends_with(&format!(".{domain}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::lessons::lesson::tests::{failed_click, learned};

    fn recalled_ids(
        recall: &mut LessonRecall,
        host: &str,
        failure: Option<&FailedCall>,
    ) -> Vec<String> {
        recall
            .take_relevant(host, failure)
            .iter()
            .map(Lesson::id)
            .collect()
    }

    #[test]
    fn up_to_three_are_recalled_on_a_host_or_its_subdomain_and_others_on_their_error() {
        let lessons = ["a", "b", "c", "d"]
            .into_iter()
            .flat_map(|kind| learned(kind, "shop.test"));
        let mut recall = LessonRecall::new(lessons.collect());

        assert!(recalled_ids(&mut recall, "othershop.test", None).is_empty());
        assert_eq!(
            recalled_ids(&mut recall, "eu.shop.test", None),
            [
                "click/a/shop.test",
                "click/b/shop.test",
                "click/c/shop.test"
            ]
        );
        assert!(recalled_ids(&mut recall, "eu.shop.test", None).is_empty());
        assert_eq!(
            recalled_ids(&mut recall, "eu.shop.test", Some(&failed_click("d"))),
            ["click/d/shop.test", "click/d"]
        );
    }
}
