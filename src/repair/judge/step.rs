//! The judge's entry points, which pick the rules that suit a step.

use super::evidence::{Judge, Ruling};
use super::json_fields::OldReply;
use super::objection::Objection;
use super::reads::{NewRead, OldRead};
use super::taken_step::TakenStep;
use super::witness::Witness;
use crate::repair::baseline::CaseMatch;
use crate::repair::candidate::old_step;
use crate::repair::requests::{Comparer, Comparison};
use crate::runner::Signature;
use crate::skills::Action;

impl<'a> Judge<'a> {
    /// Judges the old step at `position`, with the added steps that have followed it.
    pub fn judge_step(&self, position: usize) -> Result<Ruling, Objection> {
        let Some(taken) = TakenStep::new(*self, position) else {
            return self.judge_unrecorded_step(position);
        };

        let witness = match &taken.old_step.action {
            Action::Read(_) => self.judge_read(&taken),
            Action::Request(_) => self.judge_request(&taken),
            Action::Wait { .. } | Action::If(_) => taken.judge_wait(),
            Action::Compute { .. } | Action::Mail(_) | Action::Tab(_) => Ok(Witness::SameTarget),
            _ if taken.is_previewed() => taken.judge_irreversible(),
            _ if taken.enters_value() => {
                return taken
                    .judge_field()
                    .or_else(|objection| self.excuse(objection));
            }
            _ => match taken.judge_action() {
                Err(Objection::NoWitness) if taken.may_prepare_next_write() => {
                    return Ok(Ruling::Pending(Vec::new()));
                }
                judged => judged,
            },
        };
        match witness {
            Ok(witness) => Ok(Ruling::Accepted(witness)),
            Err(objection) => self.excuse(objection),
        }
    }

    /// Looks in the steps that have been taken since for the witness of a pending step.
    pub fn settle_pending(&self, position: usize) -> Option<Witness> {
        let taken = TakenStep::new(*self, position)?;
        if taken.enters_value() {
            return taken.later_witness();
        }
        taken.repeated_next_write()
    }

    /// Looks for a contradiction in a read that is as its author wrote it.
    pub fn check_unchanged_read(&self, position: usize) -> Result<(), Objection> {
        if let Some(taken) = TakenStep::new(*self, position)
            && !matches!(&taken.old_step.action, Action::Read(read) if read.has_fields())
            && let Some(old) = OldRead::new(&taken.context)
            && let Some(new) = self.new_read(&taken)
        {
            return old.check_unchanged(new);
        }
        Ok(())
    }

    /// Returns whether the old step at `position` wrote, and nothing has been written since.
    pub fn has_lost_its_write(&self, position: usize) -> bool {
        TakenStep::new(*self, position).is_some_and(|taken| {
            taken.step.step().action.may_write() && !taken.is_previewed() && taken.has_lost_write()
        })
    }

    /// Fails if the old route sent what the step at `position` types, and this trial has not.
    pub fn check_value_was_sent(&self, position: usize) -> Result<(), Objection> {
        match TakenStep::new(*self, position) {
            Some(taken) if taken.is_value_lost() => Err(Objection::ValueNotSent),
            _ => Ok(()),
        }
    }

    /// A case with no recording of its own cannot have a witness, but it can be contradicted.
    pub fn excuse(&self, objection: Objection) -> Result<Ruling, Objection> {
        let rests_on_values = objection.is_lack_of_evidence()
            || matches!(
                objection,
                Objection::OtherLabel { .. }
                    | Objection::OtherSection { .. }
                    | Objection::OtherUnit
                    | Objection::OtherView
                    | Objection::CommonValue
                    | Objection::OtherReplyField { .. }
            );
        if rests_on_values && self.baseline.case_match == CaseMatch::OtherCase {
            return Ok(Ruling::Accepted(Witness::OtherCases));
        }
        Err(objection)
    }

    /// With no recording, nothing could show that an option with other words is the same one.
    fn judge_unrecorded_step(&self, position: usize) -> Result<Ruling, Objection> {
        let step = &self.steps[position];
        let old = step
            .origin
            .map(|origin| &old_step(self.skill, origin).step.action);
        match (old, &step.step().action) {
            (Some(Action::Select(_, old)), Action::Select(_, new)) if old != new => {
                Err(Objection::LostChoice)
            }
            _ => Ok(Ruling::Accepted(Witness::NotRecorded)),
        }
    }

    fn judge_read(&self, taken: &TakenStep<'a>) -> Result<Witness, Objection> {
        let Some(old) = OldRead::new(&taken.context) else {
            return Ok(Witness::NotRecorded);
        };
        let new = self.new_read(taken).ok_or(Objection::NoWitness)?;
        if let (Action::Read(before), Action::Read(now)) =
            (&taken.old_step.action, &taken.step.step().action)
            && (before.list != now.list
                || (before.has_fields() && (taken.step.changed || old.gave(new.value))))
        {
            return old.find_witness_of_records(before, now, new.value);
        }

        let witness = if taken.step.changed {
            old.find_witness(new)?
        } else {
            old.check_unchanged(new)?;
            old.find_witness(new).unwrap_or(Witness::SameTarget)
        };

        if !old.gave(new.value) {
            self.check_no_read_was_refused()?;
            if taken.step.changed {
                old.check_notes_on_page(new)?;
            }
        }
        if let Some(opener) = taken.opener() {
            old.check_view(opener, new)?;
        }
        Ok(witness)
    }

    /// A page that is refused its data may fall back to another account's, under the same labels.
    fn check_no_read_was_refused(&self) -> Result<(), Objection> {
        let sent = || {
            self.observed
                .iter()
                .flat_map(|observed| &observed.signatures)
        };
        let old_requests = || {
            self.baseline
                .steps()
                .flat_map(|(_, step)| &step.observation.signatures)
        };
        let was_answered = |request: &&Signature| !request.was_refused;
        let comparer = Comparer::default();

        for refused in sent().filter(|request| request.was_refused && !request.is_page) {
            if comparer.best(old_requests().filter(was_answered), refused) == Comparison::Same
                && comparer.best(sent().filter(was_answered), refused) != Comparison::Same
            {
                return Err(Objection::RefusedRead(refused.endpoint()));
            }
        }
        Ok(())
    }

    fn new_read(&self, taken: &TakenStep<'a>) -> Option<NewRead<'a>> {
        Some(NewRead {
            element: taken.observed.element.as_ref()?,
            value: taken.observed.value.as_ref()?,
            page: taken.page_before().or(self.page),
            reply_value: self.reply_value,
        })
    }

    fn judge_request(&self, taken: &TakenStep<'a>) -> Result<Witness, Objection> {
        let Action::Request(old_request) = &taken.old_step.action else {
            return Err(Objection::NoWitness);
        };
        let Action::Request(new_request) = &taken.step.step().action else {
            return Err(Objection::NoWitness);
        };
        let (Some(old_reply), Some(reply)) =
            (&taken.old.observation.response, &taken.observed.response)
        else {
            return taken.judge_action();
        };

        let old_reply = OldReply {
            reply: old_reply,
            case_match: self.baseline.case_match,
        };
        old_reply.check_is_no_error(reply)?;

        let mut witnesses = Vec::new();
        if old_request.url != new_request.url {
            witnesses.push(old_reply.compare_replies(reply)?);
        }
        for (output, new_pointer) in &new_request.read {
            if let Some(old_pointer) = old_request.read.get(output)
                && old_pointer != new_pointer
                && let Ok(old_pointer) = self.scope.text(old_pointer)
                && let Ok(new_pointer) = self.scope.text(new_pointer)
            {
                witnesses.push(old_reply.compare_fields(&old_pointer, reply, &new_pointer)?);
            }
        }
        Ok(witnesses
            .into_iter()
            .max()
            .unwrap_or(Witness::SameReplyField))
    }
}
