//! What may be done with a skill: committing, previewing and repairing.

use crate::diagnostic::Diagnostic;
use crate::skills::{Irreversible, Mode, Skill};

/// Why no repair is looked for after a skill has failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotRepairable {
    #[error("its contract says `heal: false`")]
    Disabled,

    #[error("it runs a command, which is not ours to change; `learn` can give it a route")]
    RunsCommand,

    #[error("its contract expects nothing, so no repair could be proven")]
    NoExpectations,

    #[error("it broke after an irreversible step, which is left to a person")]
    Committed,
}

impl Skill {
    /// Returns whether the skill may have an irreversible step. Only a route can rule that out.
    pub fn can_commit(&self) -> bool {
        self.mode() != Mode::Route || self.steps.iter().any(|planned| planned.step.irreversible)
    }

    /// Returns whether a check of the skill may send something that cannot be taken back.
    pub fn check_commits(&self) -> bool {
        self.contract().irreversible == Irreversible::Allow && self.can_commit()
    }

    /// Refuses a preview of a command that may not know how to stop before an irreversible step.
    pub fn ensure_previewable(&self) -> Result<(), Diagnostic> {
        if self.mode() != Mode::Command || self.contract().supports_preview {
            return Ok(());
        }

        let title = format!(
            "{} was not run: its command may not stop for a preview",
            self.id()
        );
        Err(Diagnostic::new(title).help(
            "if it takes no irreversible step while SKILLKEEPER_COMMIT is 0, \
             add `supports_preview: true` to its check.yaml",
        ))
    }

    /// Checks that a repair may be looked for after a failed run.
    ///
    /// `has_committed` says whether that run sent an irreversible step.
    pub fn ensure_repairable(&self, has_committed: bool) -> Result<(), NotRepairable> {
        if !self.contract().allows_repair() {
            return Err(NotRepairable::Disabled);
        }
        if self.mode() == Mode::Command {
            return Err(NotRepairable::RunsCommand);
        }
        if self.contract().expect.is_empty() {
            return Err(NotRepairable::NoExpectations);
        }
        if has_committed {
            return Err(NotRepairable::Committed);
        }
        Ok(())
    }
}
