//! The state that every stage of one running repair shares.

use parking_lot::Mutex;

use super::request::{RepairContext, RepairRequest};
use super::subject::Subject;
use super::trials::{SiteUse, SkillUnderTest, TrialRunner};
use crate::outcome::{Aim, Picture};
use crate::runner::{Fault, Site};
use crate::skills::{Mode, Skill};
use crate::template::Scope;

/// One running repair.
pub struct Job<'a> {
    pub request: RepairRequest<'a>,
    pub context: RepairContext<'a>,
    pub runner: TrialRunner<'a>,

    /// The pictures that the latest proven repair names.
    pub pictures: Mutex<Vec<Picture>>,
}

impl<'a> Job<'a> {
    pub fn new(request: RepairRequest<'a>, context: RepairContext<'a>) -> Self {
        let site_use = match request.shared_fix {
            Some(_) => SiteUse::SharedIfReadOnly,
            None => SiteUse::Exclusive,
        };
        Self {
            runner: TrialRunner::new(context.run_context, site_use),
            pictures: Mutex::default(),
            request,
            context,
        }
    }

    pub fn subject(&self) -> &'a dyn Subject {
        self.context.subject
    }

    /// Returns the skill as it is before the repair.
    pub fn skill(&self) -> &'a Skill {
        self.context.subject.skill()
    }

    /// Returns the skill as it is before the repair, with its baseline.
    pub fn under_test(&self) -> SkillUnderTest<'a> {
        SkillUnderTest::of(self.context.subject)
    }

    /// Returns whether the job changes the text that the doer follows, and not a route. A skill in
    /// agent mode has no route to repair or improve.
    pub fn changes_text(&self) -> bool {
        self.request.aim != Aim::Learn && self.skill().mode() == Mode::Agent
    }

    /// Returns the template values and the site of the skill's first case.
    pub fn scope_and_site(&self) -> Result<(Scope, Site), Fault> {
        let skill = self.skill();
        let first_case = &skill.contract().all_cases()[0];
        let scope = skill.scope(&self.context.run_context.vault, first_case)?;
        let site = Site::for_skill(skill, &scope)?;
        Ok((scope, site))
    }

    pub fn report_progress(&self, line: &str) {
        self.context.watcher.progress(line);
    }
}
