//! All that one job with a model has at hand.

use super::{Approvals, Journal, Profile, WebSearch};
use crate::model::{Meter, Model, Prompts};
use crate::skills::SkillIndex;
use crate::store::Store;

pub struct AgentContext {
    pub doer: Model,
    /// It reviews too.
    pub teacher: Model,
    pub meter: Meter,
    pub prompts: Prompts,
    pub profile: Profile,
    pub search: Option<WebSearch>,
    pub approvals: Approvals,
    pub journal: Journal,
    pub store: Store,
    /// Where `use` finds its routes.
    pub shelf: SkillIndex,
}
