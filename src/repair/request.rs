//! What a caller passes to the repair engine.

use std::sync::atomic::AtomicBool;

use indexmap::IndexMap;
use serde::Serialize;

use super::known::{KnownRepair, SharedFix};
use super::subject::Subject;
use super::watcher::Watcher;
use crate::agent::{AgentContext, RecordedStep};
use crate::model::Budget;
use crate::outcome::{Aim, Repair};
use crate::runner::RunContext;
use crate::skills::Skill;

/// What the engine is asked to find, and what it may start from.
pub struct RepairRequest<'a> {
    pub aim: Aim,

    /// The index of the case that failed. It is 0 unless the aim is a repair.
    pub case: usize,

    /// The number of the step at which the check failed, if it failed at a step.
    pub failed_step: Option<usize>,

    /// Whether the check could not clean up. The cleanup is then repaired even if the route passes.
    pub has_failed_cleanup: bool,

    /// Whether the check passed, and only found its guide out of date.
    pub has_passed: bool,

    /// Further sets of inputs that a new route must work with.
    pub other_inputs: Vec<IndexMap<String, String>>,

    /// The models that may help. Without them, the engine only searches.
    pub agent_context: Option<&'a AgentContext>,

    /// Whether one last trial may take an irreversible step, where the contract allows it.
    pub may_commit: bool,

    /// The repair that was found before. It stands for as long as it passes.
    pub earlier: Option<&'a Repair>,

    /// A route to prove. If there is one, no other route is looked for.
    pub submission: Option<Submission<'a>>,

    /// Another skill's repair of the same failure. If there is one, nothing else is tried.
    pub shared_fix: Option<&'a SharedFix>,

    /// A maintainer's review of a proposal. It goes to the teacher, for one more attempt.
    pub change_request: Option<ChangeRequest>,

    /// Steps that have done the job once already. They are tried before the doer is.
    pub seed: Vec<RecordedStep>,

    /// Whether the contract is a new draft, which will expect whatever outputs the route reads.
    pub is_drafting: bool,
}

impl RepairRequest<'_> {
    /// Creates a request that starts from nothing, uses no model, and may commit.
    pub fn new(aim: Aim) -> Self {
        Self {
            aim,
            case: 0,
            failed_step: None,
            has_failed_cleanup: false,
            has_passed: false,
            other_inputs: Vec::new(),
            agent_context: None,
            may_commit: true,
            earlier: None,
            submission: None,
            shared_fix: None,
            change_request: None,
            seed: Vec::new(),
            is_drafting: false,
        }
    }
}

/// The skills and the resources that the engine works with.
pub struct RepairContext<'a> {
    /// The skill to repair.
    pub subject: &'a dyn Subject,

    /// The skills that share a route with the subject. A repair of that route must not break them.
    pub related: Vec<&'a dyn Subject>,

    /// Further skills that share a route, but are paused or held, and so may not be tried.
    pub suspended: Vec<&'a Skill>,

    /// The changes that were proven for other skills of the site, and are still waiting to be merged.
    pub known_repairs: Vec<KnownRepair>,

    /// The skill in the other environments that it is checked in. One route must serve them all.
    pub other_environments: Vec<OtherEnvironment<'a>>,

    pub run_context: &'a RunContext,
    pub budget: &'a Budget,
    pub watcher: &'a dyn Watcher,
}

/// The skill under repair as another environment runs it. Where it has never passed, each skill that
/// shares its steps stands in for it.
pub struct OtherEnvironment<'a> {
    pub name: &'a str,
    pub subject: &'a dyn Subject,
    pub run_context: &'a RunContext,

    /// Whether the skill is paused or held there, and so may not be tried.
    pub is_suspended: bool,

    /// Set once a trial there has been refused or has left a record. No other follows it.
    pub has_stopped: AtomicBool,

    /// Set once the site there has refused the credentials, which the caller must put on hold.
    pub was_refused: &'a AtomicBool,
}

/// A route that somebody else wrote for a broken skill.
#[derive(Clone, Copy)]
pub struct Submission<'a> {
    /// The skill as it loads with the submitted route.
    pub skill: &'a Skill,

    /// Returns whether the author may change the route of the skill with the given id.
    pub may_change: &'a (dyn Fn(&str) -> bool + Sync),
}

/// The changes that a maintainer requested on a proposal.
#[derive(Serialize)]
pub struct ChangeRequest {
    /// The diff that was proposed.
    pub diff: String,

    /// The text of the review.
    pub text: String,
}
