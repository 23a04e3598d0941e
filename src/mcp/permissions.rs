//! What the workspace's owner lets an agent do.

use crate::services::ChangeActions;
use crate::services::checks::Commits;
use crate::skills::Skill;
use crate::workspace::Workspace;

/// The limits that the owner has set on the command line.
pub struct Permissions {
    /// The ids, folders and globs of the skills to offer. None means every skill that is no draft.
    pub skills: Vec<String>,

    /// Whether the agent may take irreversible steps.
    pub may_commit: bool,

    /// What to do with a submitted route once it is proven.
    pub change_actions: ChangeActions,
}

impl Permissions {
    /// Returns whether the owner has named the skills to offer.
    pub(super) fn restricts_skills(&self) -> bool {
        !self.skills.is_empty()
    }

    /// Returns the sorted ids of the skills that the agent may use.
    pub(super) fn allowed_skills(&self, workspace: &Workspace) -> Vec<String> {
        let mut ids = Vec::new();
        if self.restricts_skills() {
            // Each pattern is resolved alone. One whose skill has gone then takes nothing from the
            // others, and never widens the list.
            for pattern in &self.skills {
                let matches = workspace.select(std::slice::from_ref(pattern));
                ids.extend(matches.unwrap_or_default());
            }
        } else {
            ids = workspace.select(&[]).unwrap_or_default();
        }

        ids.sort();
        ids.dedup();
        ids
    }

    pub(super) fn commits(&self) -> Commits {
        if self.may_commit {
            Commits::Allowed
        } else {
            Commits::Forbidden
        }
    }

    /// Returns what to do with a proven route for this skill.
    ///
    /// If commits are forbidden, no trial has shown what the skill's irreversible step does after
    /// the change. Such a change is proposed instead of applied, so that a person reads it first.
    pub(super) fn change_actions_for(&self, skill: Option<&Skill>) -> ChangeActions {
        let actions = self.change_actions;
        let has_untried_commit = !self.may_commit && skill.is_some_and(Skill::can_commit);

        if actions.apply && has_untried_commit {
            return ChangeActions {
                apply: false,
                propose: true,
            };
        }
        actions
    }
}
