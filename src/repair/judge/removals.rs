//! Judges a step that has left the route.

use super::actions::REPEATED_SHARE;
use super::evidence::{Judge, Ruling};
use super::objection::Objection;
use super::taken_step::{caused_requests, enters_value};
use super::witness::Witness;
use crate::browser::PageSnapshot;
use crate::locator::control_words::has_phrase_from;
use crate::locator::similarity::mentions;
use crate::repair::baseline::RecordedStep;
use crate::repair::candidate::{CandidateStep, old_step};
use crate::repair::matcher::identity::has_counterpart;
use crate::repair::pages::PageComparer;
use crate::repair::requests::{Comparer, Comparison};
use crate::runner::Signature;
use crate::skills::{Action, Gesture, Step};

impl Judge<'_> {
    /// Judges the removal of the old step `origin`, at the place where it would have been taken.
    pub fn judge_removal(&self, origin: usize) -> Result<Ruling, Objection> {
        let step = &old_step(self.skill, origin).step;
        if enters_value(&step.action) {
            return self.judge_removed_value(step).map(Ruling::Accepted);
        }
        let Some(old) = self.baseline.step(Some(origin)) else {
            return Ok(Ruling::Accepted(Witness::NotRecorded));
        };

        let pages = PageComparer {
            run_id: &self.scope.run_id,
        };
        let old_pages: Vec<&PageSnapshot> = self.baseline.pages().collect();
        if let Some(notice) = self
            .page
            .and_then(|page| pages.new_notice(page, &old_pages))
        {
            return Err(Objection::NewNotice(notice.to_owned()));
        }

        let old_requests = self.baseline.own_requests(origin);
        if only_prepares(step) || (old_requests.is_empty() && only_dismisses(old)) {
            Ok(Ruling::Accepted(Witness::NothingToDo))
        } else if self.were_sent_anyway(&old_requests) || self.shows_old_result(old, pages) {
            Ok(Ruling::Accepted(Witness::HappensAnyway))
        } else if self.has_arrived(old) || self.has_next_come_forward(old) {
            Ok(Ruling::Accepted(Witness::StageIsGone))
        } else {
            self.excuse(Objection::NoWitness)
        }
    }

    /// A value may leave the route only by being typed as part of another.
    fn judge_removed_value(&self, step: &Step) -> Result<Witness, Objection> {
        let text_of = |step: &Step| self.scope.text(step.action.value()?).ok();
        let value = text_of(step).ok_or(Objection::LostChoice)?;

        let is_joined = |other: &CandidateStep| {
            other.changed && text_of(other.step()).is_some_and(|joined| mentions(&joined, &value))
        };
        if self.steps.iter().any(is_joined) {
            return Ok(Witness::JoinedOrSplit);
        }
        Err(Objection::LostChoice)
    }

    fn were_sent_anyway(&self, old_requests: &[&Signature]) -> bool {
        let sent = caused_requests(self.observed);
        let was_sent = |old: &&Signature| {
            let mut comparisons = sent.iter().map(|new| Comparer::default().compare(old, new));
            comparisons.any(|comparison| comparison == Comparison::Same)
        };
        !old_requests.is_empty() && old_requests.iter().all(was_sent)
    }

    /// Returns whether the page already shows what the old step made appear, and that wrote nothing.
    fn shows_old_result(&self, old: &RecordedStep, pages: PageComparer) -> bool {
        let (Some(before), Some(after), Some(page)) =
            (old.page_before(), &old.page_after, self.page)
        else {
            return false;
        };
        let old_change = pages.change(before, after);
        let has_written = old
            .observation
            .signatures
            .iter()
            .any(Signature::is_action_write);
        !has_written && old_change.share_shown_by(&pages.texts(page)) >= REPEATED_SHARE
    }

    fn has_arrived(&self, old: &RecordedStep) -> bool {
        let mut destinations = self.observed.iter().rev();
        let here = destinations.find_map(|observed| observed.destination.as_ref());
        match (&old.observation.destination, here) {
            (Some(old), Some(here)) => Comparer::default().compare(old, here) == Comparison::Same,
            _ => false,
        }
    }

    /// Returns whether the next step's element is one that only the old step led to. One that was
    /// always there shows nothing.
    fn has_next_come_forward(&self, old: &RecordedStep) -> bool {
        let mut later = self.steps[self.observed.len()..].iter();
        let next = later.find_map(|step| self.baseline.element(step.origin));
        match (next, old.page_before(), old.surroundings()) {
            (Some(next), Some(page), _) => !has_counterpart(page, next),
            (Some(next), None, Some(neighbours)) => {
                next.is_control && !has_counterpart(neighbours, next)
            }
            _ => false,
        }
    }
}

fn only_prepares(step: &Step) -> bool {
    matches!(
        step.action,
        Action::Wait { .. } | Action::Scroll(_) | Action::Point(Gesture::Hover, _)
    )
}

fn only_dismisses(old: &RecordedStep) -> bool {
    let words = old.element().map_or("", |element| element.name_or_text());
    let answers = has_phrase_from(words, "decline") || has_phrase_from(words, "agree");
    answers && old.observation.destination.is_none()
}
