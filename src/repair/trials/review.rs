//! Asks the judge about the steps that a trial has taken.
//!
//! An old step is judged when the next one is due, so that the added steps between them, such as a
//! confirmation, count towards its effect.

use std::time::Duration;

use tokio::time::Instant;

use super::trial::Trial;
use crate::browser::PageSnapshot;
use crate::repair::candidate::{CandidateStep, follows_opener, old_step, old_steps, position_of};
use crate::repair::guard::Departure;
use crate::repair::judge::{Judge, Objection, Ruling, Witness};
use crate::runner::StepObservation;
use crate::skills::Action;

/// Something that the judge is asked.
#[derive(Clone, Copy)]
pub enum Question {
    /// Does the step at this position do what the old one did?
    Step(usize),

    /// May the old step with this origin leave the route?
    Removal(usize),

    /// Has the field at this position found a witness, now that no more steps follow?
    LastChance(usize),

    /// Is the value of the field at this position still sent?
    ValueSent(usize),
}

impl Trial<'_> {
    /// Returns the questions that must be answered before the next old step is taken.
    pub(super) fn questions_before_step(&self, steps: &[CandidateStep]) -> Vec<Question> {
        let position = self.taken.len();
        let Some(origin) = steps[position].origin else {
            return Vec::new();
        };

        let mut questions = Vec::new();
        if let Some(last) = self.last_old_step(steps) {
            // Something that an added step has cleared away may have been a confirmation.
            let is_followed_by_added_step = last + 1 < position;
            if self.needs_witness(steps, last)
                || (is_followed_by_added_step && self.has_lost_write(steps, last))
            {
                questions.push(Question::Step(last));
            }
        }
        questions.extend(self.removals_before(steps, origin, steps[position].is_cleanup));
        questions
    }

    /// Returns the questions that must be answered at the end of the route, or of the cleanup.
    pub(super) fn questions_at_end(
        &self,
        steps: &[CandidateStep],
        is_cleanup: bool,
    ) -> Vec<Question> {
        let last = self
            .last_old_step(steps)
            .filter(|&last| self.needs_witness(steps, last));
        let mut questions = Vec::from_iter(last.map(Question::Step));

        if !self.has_previewed {
            let end = if is_cleanup {
                old_steps(self.skill).count()
            } else {
                self.skill.steps.len()
            };
            questions.extend(self.removals_before(steps, end, is_cleanup));
        }
        let fields = self.rulings.pending.keys().copied().chain(last);
        questions.extend(fields.map(Question::LastChance));
        questions
    }

    /// Returns the questions that make sure that a route which has passed has also done its writes.
    pub(super) fn questions_about_writes(
        &self,
        steps: &[CandidateStep],
        is_cleanup: bool,
    ) -> Vec<Question> {
        if self.has_previewed {
            return Vec::new();
        }
        let taken =
            || (0..self.taken.len()).filter(|&position| steps[position].is_cleanup == is_cleanup);

        let last_press = taken().rfind(|&position| {
            steps[position].origin.is_some() && steps[position].step().action.may_write()
        });
        let lost_write = last_press.filter(|&position| {
            !self.rulings.judged.contains(&position) && self.has_lost_write(steps, position)
        });
        let mut questions = Vec::from_iter(lost_write.map(Question::Step));

        let has_removal =
            (0..self.skill.steps.len()).any(|origin| position_of(steps, origin).is_none());
        let fields = taken().filter(|&position| {
            let step = &steps[position];
            matches!(step.step().action, Action::Fill(..)) && (step.changed || has_removal)
        });
        questions.extend(fields.map(Question::ValueSent));
        questions
    }

    /// Has the judge answer the questions. If evidence is missing, it waits for the page to bring it.
    pub(super) async fn ask(
        &mut self,
        steps: &[CandidateStep],
        questions: &[Question],
        timeout: Duration,
    ) -> Result<(), (Question, Objection)> {
        if questions.is_empty() && self.rulings.pending.is_empty() {
            return Ok(());
        }

        let deadline = Instant::now() + timeout;
        loop {
            let looked_at = Instant::now();
            let page = self.snapshot().await;
            let observed = self.observed();
            self.settle_pending(steps, &observed, page.as_ref());

            let mut answers = questions.iter().map(|&question| {
                let answer = self.answer(question, steps, &observed, page.as_ref());
                answer.map_err(|objection| (question, objection))
            });
            let Some(Err((question, objection))) = answers.find(Result::is_err) else {
                return Ok(());
            };

            let may_still_come = objection.is_lack_of_evidence() && !self.guard.has_blocked();
            if !may_still_come || !self.page_changes(looked_at, deadline).await {
                return Err((question, objection));
            }
        }
    }

    /// Judges the read or the request that has just been taken, while it can still be taken back.
    pub(super) async fn judge_read(
        &mut self,
        steps: &[CandidateStep],
        position: usize,
    ) -> Result<(), Objection> {
        let observed = self.observed();
        let step = &steps[position];
        let recorded = self.baseline.observation(step.origin);

        if self.needs_witness(steps, position) {
            let field = recorded.and_then(|old| old.reply_field.as_ref());
            let reply_value = match field {
                Some(field) => self.execution.reply_value(field).await,
                None => None,
            };
            let judge = Judge {
                reply_value: reply_value.as_ref(),
                ..self.judge(steps, &observed, None)
            };
            let ruling = judge.judge_step(position)?;
            self.record(steps, position, ruling);
            return Ok(());
        }

        let old_label = recorded.and_then(|old| Some(&old.element.as_ref()?.caption));
        let label = observed[position]
            .element
            .as_ref()
            .map(|element| &element.caption);
        if old_label == label {
            return Ok(());
        }
        let page = self.snapshot().await;
        self.judge(steps, &observed, page.as_ref())
            .check_unchanged_read(position)
    }

    fn answer(
        &mut self,
        question: Question,
        steps: &[CandidateStep],
        observed: &[StepObservation],
        page: Option<&PageSnapshot>,
    ) -> Result<(), Objection> {
        let planned = match question {
            Question::Removal(origin) => old_step(self.skill, origin),
            Question::Step(position)
            | Question::LastChance(position)
            | Question::ValueSent(position) => &steps[position].planned,
        };
        self.execution.scope.bindings.clone_from(&planned.bindings);
        let judge = self.judge(steps, observed, page);

        match question {
            Question::Step(position) if self.rulings.judged.contains(&position) => {}
            Question::Step(position) => {
                let ruling = judge.judge_step(position)?;
                self.record(steps, position, ruling);
            }
            Question::Removal(origin) => {
                if let Ruling::Accepted(witness) = judge.judge_removal(origin)? {
                    self.rulings.witnesses.insert(origin, witness);
                }
            }
            Question::LastChance(position) if self.rulings.pending.contains_key(&position) => {
                let ruling = judge.excuse(Objection::NoWitness)?;
                self.record(steps, position, ruling);
            }
            Question::LastChance(_) => {}
            Question::ValueSent(position) => judge.check_value_was_sent(position)?,
        }
        Ok(())
    }

    fn settle_pending(
        &mut self,
        steps: &[CandidateStep],
        observed: &[StepObservation],
        page: Option<&PageSnapshot>,
    ) {
        let positions: Vec<usize> = self.rulings.pending.keys().copied().collect();
        for position in positions {
            self.execution
                .scope
                .bindings
                .clone_from(&steps[position].planned.bindings);
            if let Some(witness) = self.judge(steps, observed, page).settle_pending(position) {
                self.record(steps, position, Ruling::Accepted(witness));
            }
        }
    }

    fn record(&mut self, steps: &[CandidateStep], position: usize, ruling: Ruling) {
        self.rulings.judged.insert(position);
        match ruling {
            Ruling::Pending(parameters) => {
                self.rulings.pending.insert(position, parameters);
            }
            Ruling::Accepted(witness) => {
                if witness.confirms_place() {
                    self.departure = self.departure.min(Departure::Edited);
                }
                self.rulings.pending.remove(&position);
                if let Some(origin) = steps[position].origin {
                    self.rulings.witnesses.insert(origin, witness);
                }
            }
        }
    }

    fn judge<'j>(
        &'j self,
        steps: &'j [CandidateStep],
        observed: &'j [StepObservation],
        page: Option<&'j PageSnapshot>,
    ) -> Judge<'j> {
        Judge {
            skill: self.skill,
            baseline: &self.baseline,
            scope: &self.execution.scope,
            steps,
            observed,
            page,
            reply_value: None,
            approved: &self.approved_writes,
        }
    }

    /// Returns the position of the last old step that was taken, unless it was skipped.
    fn last_old_step(&self, steps: &[CandidateStep]) -> Option<usize> {
        let last = steps[..self.taken.len()]
            .iter()
            .rposition(|step| step.origin.is_some())?;
        (!self.skipped.contains(&last)).then_some(last)
    }

    fn needs_witness(&self, steps: &[CandidateStep], position: usize) -> bool {
        let is_judged = self.rulings.judged.contains(&position);
        self.is_on_new_path(steps, position) && steps[position].origin.is_some() && !is_judged
    }

    /// Returns whether a step is changed, or is reached through a menu that the old route never saw.
    pub(super) fn is_on_new_path(&self, steps: &[CandidateStep], position: usize) -> bool {
        let previous = steps[..position].last().and_then(|step| step.origin);
        let previous_witness = previous.and_then(|origin| self.rulings.witnesses.get(&origin));
        steps[position].changed
            || follows_opener(steps, position)
            || previous_witness == Some(&Witness::OpensMenu)
    }

    fn has_lost_write(&self, steps: &[CandidateStep], position: usize) -> bool {
        let was_taken = !self.skipped.contains(&position);
        was_taken
            && self
                .judge(steps, &self.observed(), None)
                .has_lost_its_write(position)
    }

    /// Returns a question for each removed step that stood just before the old step `next`.
    fn removals_before(
        &self,
        steps: &[CandidateStep],
        next: usize,
        is_cleanup: bool,
    ) -> Vec<Question> {
        let start = if is_cleanup {
            self.skill.steps.len()
        } else {
            0
        };
        let removed = (start..next)
            .rev()
            .take_while(|&origin| position_of(steps, origin).is_none());
        removed.map(Question::Removal).collect()
    }

    async fn snapshot(&self) -> Option<PageSnapshot> {
        let survey = self.execution.page()?.survey(&[], None).await;
        Some(survey.ok()?.snapshot)
    }

    /// Returns whether the page has changed since `looked_at`, or does so before the deadline.
    ///
    /// On a busy machine, it may well have changed while the judge was at work.
    async fn page_changes(&self, looked_at: Instant, deadline: Instant) -> bool {
        let Some(page) = self.execution.page() else {
            return false;
        };
        if looked_at >= deadline {
            return false;
        }

        loop {
            let quiet_for = page.time_since_change().await.unwrap_or_default();
            if quiet_for <= looked_at.elapsed() {
                return true;
            }
            if Instant::now() >= deadline {
                return false;
            }
            page.next_change().await;
        }
    }
}
