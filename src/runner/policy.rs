//! What may be done with a skill: committing, previewing and repairing.

use crate::diagnostic::Diagnostic;
use crate::playwright::uses_playwright;
use crate::skills::{Irreversible, Mode, Skill};

/// Why no repair is looked for after a skill has failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotRepairable {
    #[error("its contract says `heal: false`")]
    Disabled,

    #[error("it runs a command, which is not ours to change; `learn` can give it a route")]
    RunsCommand,

    #[error("its contract expects nothing, so no repair could be proven")]
    NoExpectations,

    #[error("it broke after an irreversible step, which is left to a person")]
    Committed,

    #[error("its test is irreversible, and so is left to a person")]
    IrreversibleTest,

    #[error("its test runs in {0}, and only Chromium can be guarded")]
    OtherBrowser(String),
}

impl Skill {
    /// Returns whether the skill may have an irreversible step. A command cannot rule that out.
    pub fn can_commit(&self) -> bool {
        if let Some(test) = self.test() {
            return test.is_irreversible;
        }
        self.mode() != Mode::Route || self.steps.iter().any(|planned| planned.step.irreversible)
    }

    /// Returns whether a check of the skill may send something that cannot be taken back.
    pub fn check_commits(&self) -> bool {
        self.contract().irreversible == Irreversible::Allow && self.can_commit()
    }

    /// Returns whether the skill is a Playwright test, or a script that may use that library.
    pub fn may_make_calls(&self) -> bool {
        match self.mode() {
            Mode::Playwright => true,
            Mode::Command => uses_playwright(&self.files.folder),
            Mode::Route | Mode::Agent => false,
        }
    }

    /// Refuses a preview of a program that may not know how to stop before an irreversible step.
    pub fn ensure_previewable(&self) -> Result<(), Diagnostic> {
        if self.test().is_some_and(|test| test.is_irreversible) {
            let title = format!("{} was not run: its test is irreversible", self.id());
            return Err(
                Diagnostic::new(title).help("a test cannot stop halfway, so it has no preview")
            );
        }
        let program = match self.mode() {
            _ if self.contract().supports_preview => return Ok(()),
            Mode::Command => "command",
            Mode::Agent if !self.is_run_by_doer() => "agent",
            _ => return Ok(()),
        };

        let title = format!(
            "{} was not run: its {program} may not stop for a preview",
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
        if self.mode() == Mode::Command && !self.may_make_calls() {
            return Err(NotRepairable::RunsCommand);
        }
        match self.test() {
            Some(test) if test.is_irreversible => return Err(NotRepairable::IrreversibleTest),
            Some(test) if test.listed.browser != "chromium" => {
                return Err(NotRepairable::OtherBrowser(test.listed.browser.clone()));
            }
            None if self.contract().expect.is_empty() => return Err(NotRepairable::NoExpectations),
            _ => {}
        }
        if has_committed {
            return Err(NotRepairable::Committed);
        }
        Ok(())
    }
}
