//! What the doer is asked to do in one attempt, and what it is allowed to do.

use indexmap::IndexMap;
use serde::Serialize;

use super::policy::ActionPolicy;
use crate::outcome::Run;
use crate::skills::{Case, GuideTexts, Skill, SkillIndex, SkillSources, Step};
use crate::store::StoreError;

/// The most skills that a brief lists.
pub(super) const MAX_LISTED_SKILLS: usize = 40;

/// Why the doer is at work. The brief's template chooses its instructions by this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// Run a skill that is in agent mode.
    Run,

    /// Finish a run whose route broke.
    Fallback,

    /// Do a one-off task.
    #[serde(rename = "errand")]
    OneOff,

    /// Find a route for a skill.
    Learn,

    /// Find a route for a skill whose outputs have no names yet.
    Draft,

    /// Find a replacement for a broken route.
    Repair,

    /// Find a faster route.
    Latency,

    /// Do the job in fewer turns.
    Turns,

    /// Find a more reliable route.
    Reliability,
}

/// The skills that a one-off task may run.
#[async_trait::async_trait]
pub trait RunnableSkills: Sync {
    fn list(&self) -> Vec<&SkillSources>;

    /// Runs a skill. One that fails is a run too, with its cause.
    async fn run(&self, id: &str, inputs: IndexMap<String, String>) -> Result<Run, StoreError>;
}

/// What a repair knows before the doer starts.
pub struct HeadStart {
    /// The steps to take for the doer, up to the first that fails.
    pub steps: Vec<KnownStep>,

    /// What the last passing run saw, and what search has found, a sentence each.
    pub findings: Vec<String>,
}

/// A step of the route that got furthest.
pub enum KnownStep {
    /// The old step at this index.
    Old(usize),

    /// A step that search has added, or has put in place of the old step at an index.
    Changed {
        step: Box<Step>,
        replaces: Option<usize>,
    },
}

impl KnownStep {
    pub(super) fn old_index(&self) -> Option<usize> {
        match self {
            Self::Old(index) => Some(*index),
            Self::Changed { replaces, .. } => *replaces,
        }
    }
}

/// The job that the doer is given for one attempt.
pub struct Assignment<'a> {
    pub purpose: Purpose,

    pub policy: &'a dyn ActionPolicy,

    pub case: &'a Case,

    /// `SKILL.md` and its resources.
    pub texts: GuideTexts<'a>,

    /// The text of `strategy.md`.
    pub strategy: Option<&'a str>,

    /// Whether to take irreversible steps, instead of stopping before them.
    pub commit: bool,

    /// The index of the first step of the old route that has not been taken.
    pub first_step: usize,

    /// What is known of the break, if the attempt is to start there.
    pub head_start: Option<&'a HeadStart>,

    /// The skills that `run_skill` offers. Only a one-off task has any.
    pub skills: Option<&'a dyn RunnableSkills>,
}

impl<'a> Assignment<'a> {
    /// Returns an assignment that has the skill's own guide and strategy, starts at the first step,
    /// and stops before anything irreversible.
    pub fn new(
        purpose: Purpose,
        skill: &'a Skill,
        case: &'a Case,
        policy: &'a dyn ActionPolicy,
    ) -> Self {
        let files = &skill.files;
        Self {
            purpose,
            policy,
            case,
            texts: files.guide_texts(),
            strategy: files.strategy.as_ref().map(|file| file.text.as_str()),
            commit: false,
            first_step: 0,
            head_start: None,
            skills: None,
        }
    }

    /// Returns whether there is an old route to `follow`. Without one, the attempt starts on the
    /// site's front page.
    pub(super) fn has_route(&self) -> bool {
        !matches!(
            self.purpose,
            Purpose::Run | Purpose::OneOff | Purpose::Learn | Purpose::Draft
        )
    }

    /// Returns whether the attempt shows how well the guide serves an agent.
    ///
    /// The doer then gets no help that another agent would lack, as that would hide a stale guide.
    pub(super) fn tests_guide(&self) -> bool {
        self.purpose == Purpose::Run && self.texts.guide.is_some()
    }

    /// Returns the strategy, if the doer is to see it.
    pub(super) fn shown_strategy(&self) -> Option<&'a str> {
        if self.tests_guide() && !self.texts.names("strategy.md") {
            return None;
        }
        self.strategy
    }

    /// Returns whether the attempt's steps are meant to be replayed.
    pub(super) fn is_recorded(&self) -> bool {
        !matches!(
            self.purpose,
            Purpose::Run | Purpose::OneOff | Purpose::Fallback
        )
    }

    /// Returns the skills whose routes the doer may `use`: while it learns a route, the other
    /// skills that are written for the same site.
    pub(super) fn usable_routes<'b>(
        &self,
        index: &'b SkillIndex,
        skill: &Skill,
    ) -> Vec<&'b SkillSources> {
        if !matches!(self.purpose, Purpose::Learn | Purpose::Draft) {
            return Vec::new();
        }

        let site_of =
            |files: &SkillSources| files.contract.site.as_ref().map(|site| site.value.clone());
        let own_site = site_of(&skill.files);
        index
            .values()
            .flatten()
            .map(|files| &**files)
            .filter(|files| files.route.is_some() && files.id != skill.id())
            .filter(|files| site_of(files) == own_site)
            .take(MAX_LISTED_SKILLS)
            .collect()
    }
}
