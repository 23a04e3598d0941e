//! The changes that were proven for other skills of a site, which search tries first.

use super::alignment::candidate_between;
use super::candidate::{CandidateStep, old_step};
use crate::outcome::FileChange;
use crate::skills::{Action, Skill, Step};

/// A proven repair of another skill, or of the same skill in another environment.
pub struct SharedFix {
    /// The skill that it was proven for.
    pub skill: String,

    pub steps: Vec<KnownRepair>,
    pub changes: Vec<FileChange>,

    /// Whether it was proven on this very site, where the old steps were seen to fail meanwhile.
    pub is_proven_here: bool,
}

/// What one step of another skill has become.
pub struct KnownRepair {
    /// The id of that skill.
    pub skill: String,

    pub old_action: Action,
    pub new_action: Action,

    /// The steps that were added to clear the way for it.
    pub added_before: Vec<Step>,

    /// The steps that were added to finish its work, such as by confirming it.
    pub added_after: Vec<Step>,
}

impl KnownRepair {
    /// Returns the changes that turn the steps of `old` into those of `repaired`.
    pub fn between(old: &Skill, repaired: &Skill) -> Vec<Self> {
        let steps = candidate_between(old, repaired).steps(old);

        let mut known = Vec::new();
        for group in steps.split_inclusive(|step| step.origin.is_some()) {
            let Some((last, added)) = group.split_last() else {
                continue;
            };
            let openers = added.iter().filter(|step| step.serves.is_none());
            let added_before: Vec<Step> = openers.map(CandidateStep::step).cloned().collect();

            let finishers = steps
                .iter()
                .filter(|step| step.origin.is_none() && step.serves == last.origin);
            let added_after: Vec<Step> = finishers.map(CandidateStep::step).cloned().collect();

            if let Some(origin) = last.origin
                && (last.changed || !added_before.is_empty() || !added_after.is_empty())
            {
                known.push(Self {
                    skill: old.id().to_owned(),
                    old_action: old_step(old, origin).step.action.clone(),
                    new_action: last.step().action.clone(),
                    added_before,
                    added_after,
                });
            }
        }
        known
    }
}
