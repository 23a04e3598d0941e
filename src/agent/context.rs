//! The dependencies of a job that uses a model.

use super::approval::Approvals;
use super::forms::Profile;
use super::journal::Journal;
use super::search::WebSearch;
use crate::model::{Meter, Model, Prompts};
use crate::skills::SkillIndex;

/// The models, budget, settings and journal of one job.
pub struct AgentContext {
    /// The model that acts in the browser.
    pub doer: Model,

    /// The model that advises the doer between attempts. It is also the reviewer.
    pub teacher: Model,

    pub meter: Meter,
    pub prompts: Prompts,
    pub profile: Profile,
    pub search: Option<WebSearch>,

    /// Whether the user's own agent may run a script that the teacher has changed.
    pub runs_changed_scripts: bool,

    pub approvals: Approvals,
    pub journal: Journal,

    /// The skills whose routes the `use` tool can bring in.
    pub skill_index: SkillIndex,
}
