//! Turns a candidate into changes to calls, and those back into the steps of any test that makes them.

use super::assertions::{check_not_asserted_absent, check_retargeting};
use super::retarget::{replace_action, retarget};
use super::statements;
use super::text_edit::TextEdit;
use crate::playwright::{RecordedCall, SourceFiles};
use crate::repair::{
    CallChange, CallOperation, Candidate, CandidateStep, Edit, FormatError, Operation, Side,
    position_of,
};
use crate::skills::{Skill, Step};

/// A change to some calls, and the edits that make it.
pub struct WrittenChange {
    pub change: CallChange,
    pub edits: Vec<TextEdit>,
}

/// Writes the changes of a candidate for one test.
pub struct ChangeWriter<'a> {
    pub skill: &'a Skill,

    /// The call of each old step, by its origin.
    pub calls: Vec<&'a RecordedCall>,

    /// Every recorded call of every test of the project.
    pub all_calls: Vec<&'a RecordedCall>,

    pub files: &'a mut SourceFiles,
}

impl ChangeWriter<'_> {
    pub fn write(&mut self, steps: &[CandidateStep]) -> Result<Vec<WrittenChange>, FormatError> {
        let mut changes = Vec::new();
        for (position, step) in steps.iter().enumerate() {
            let Some(origin) = step.origin else {
                changes.push(self.insertion(steps, position)?);
                continue;
            };
            if step.changed {
                changes.extend(self.replacement(origin, step.step())?);
            }

            let mut later = steps[position + 1..]
                .iter()
                .filter_map(|later| later.origin);
            if let Some(overtaken) = later.find(|&later| later < origin) {
                changes.push(self.reordering(origin, overtaken)?);
            }
        }

        for origin in (0..self.calls.len()).filter(|&origin| position_of(steps, origin).is_none()) {
            let edit = statements::remove(self.action(origin)?, self.files)?;
            changes.push(self.at_call(origin, CallOperation::Remove, vec![edit]));
        }
        Ok(changes)
    }

    /// Returns the call of an old step that may be removed or moved. One that only looks may not.
    fn action<'s>(&self, origin: usize) -> Result<&'s RecordedCall, FormatError>
    where
        Self: 's,
    {
        Some(self.calls[origin])
            .filter(|call| call.acts())
            .ok_or(FormatError::DropsAssertion)
    }

    fn at_call(
        &self,
        origin: usize,
        operation: CallOperation,
        edits: Vec<TextEdit>,
    ) -> WrittenChange {
        let sites = Vec::from_iter(self.calls[origin].site.clone());
        WrittenChange {
            change: CallChange { sites, operation },
            edits,
        }
    }

    /// A step that finishes another's work follows that one. Any other clears the way for the next.
    fn insertion(
        &mut self,
        steps: &[CandidateStep],
        position: usize,
    ) -> Result<WrittenChange, FormatError> {
        let added = &steps[position];
        let next = steps[position..].iter().find_map(|step| step.origin);
        let previous = steps[..position].iter().rev().find_map(|step| step.origin);
        let (side, origin) = match next {
            Some(next) if added.serves.is_none() => (Side::Before, next),
            _ => (Side::After, previous.ok_or(FormatError::NoSuchCall)?),
        };

        let step = added.step().clone();
        if step.accept_dialog {
            return Err(FormatError::NoSuchCall);
        }
        let edit = statements::insert(&step, side, self.calls[origin], self.files)?;
        let operation = CallOperation::Insert {
            step,
            side,
            is_serving: added.serves.is_some(),
        };
        Ok(self.at_call(origin, operation, vec![edit]))
    }

    fn reordering(
        &mut self,
        origin: usize,
        overtaken: usize,
    ) -> Result<WrittenChange, FormatError> {
        let moved = self.action(origin)?;
        let later = self.action(overtaken)?;
        let edits = statements::move_before(moved, later, self.files)?;
        let later_site = later.site.clone().ok_or(FormatError::CallNotUnderstood)?;
        Ok(self.at_call(origin, CallOperation::MoveBefore(later_site), edits.into()))
    }

    fn replacement(
        &mut self,
        origin: usize,
        new: &Step,
    ) -> Result<Vec<WrittenChange>, FormatError> {
        let call = self.calls[origin];
        let old = &self.skill.steps[origin].step;
        if *new != old.with_action(new.action.clone()) {
            return Err(FormatError::NoSuchCall);
        }
        let operation = CallOperation::Replace {
            old: Box::new(old.clone()),
            new: new.clone(),
        };

        let new_target = new
            .action
            .target()
            .filter(|&target| Some(target) != old.action.target());
        let retargeted =
            new_target.map_or_else(|| old.clone(), |target| old.with_target(target.clone()));
        let has_other_action = retargeted.action != new.action;

        let mut changes = Vec::new();
        if has_other_action {
            let edit = replace_action(call, &new.action, self.files)?;
            changes.push(self.at_call(origin, operation.clone(), vec![edit]));
        }
        let is_target_replaced_too = has_other_action && call.takes_selector;
        if !is_target_replaced_too && let Some(target) = new_target {
            let retargeting = retarget(call, target, self.files)?;
            check_retargeting(&retargeting, target, &self.all_calls)?;
            check_not_asserted_absent(&retargeting, self.files.dir())?;

            let sites = retargeting.sites;
            changes.push(WrittenChange {
                change: CallChange { sites, operation },
                edits: vec![retargeting.edit],
            });
        }
        Ok(changes)
    }
}

/// Returns the candidate that the changes make of a test. `calls` has the call of each old step.
///
/// A line that the test runs twice changes two steps.
pub fn candidate_after(
    skill: &Skill,
    calls: &[&RecordedCall],
    changes: &[&CallChange],
) -> Candidate {
    let mut operations = Vec::new();
    for (origin, call) in calls.iter().enumerate() {
        let own = &skill.steps[origin].step;
        let changes: Vec<_> = changes
            .iter()
            .filter(|change| call.is_written_at_any(&change.sites))
            .collect();
        let mut new_step = None;

        for change in changes {
            match &change.operation {
                CallOperation::Replace { old, new } if old.action == own.action => {
                    new_step = Some(new.clone())
                }
                // The step shares only a part of the locator. The test itself finds its element.
                CallOperation::Replace { old, new } => {
                    let has_same_target = old.action.target() == own.action.target();
                    new_step.get_or_insert_with(|| match new.action.target() {
                        Some(target) if has_same_target => own.with_target(target.clone()),
                        _ => own.clone(),
                    });
                }
                CallOperation::Insert {
                    step,
                    side,
                    is_serving,
                } => operations.push(Operation::Insert {
                    before: match side {
                        Side::Before => Some(origin),
                        Side::After => Some(origin + 1).filter(|&next| next < calls.len()),
                    },
                    step: step.clone(),
                    serves: is_serving.then_some(origin),
                }),
                CallOperation::Remove => operations.push(Operation::Remove(origin)),
                CallOperation::MoveBefore(site) => {
                    let before = calls[..origin]
                        .iter()
                        .rposition(|other| other.is_written_at_any([site]));
                    operations.extend(before.map(|before| Operation::Move {
                        step: origin,
                        before,
                    }));
                }
            }
        }
        operations.extend(new_step.map(|step| Operation::Replace(origin, step)));
    }

    // A step may be added before one that is removed.
    operations.sort_by_key(|operation| matches!(operation, Operation::Remove(_)));
    Candidate::default().with(Edit::new(0.0, "", operations))
}
