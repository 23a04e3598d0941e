//! Holds the runs of the user's own agent to the policy's limits for a day.

use crate::model::{Meter, ModelError, Pricing};
use crate::outcome::Spend;
use crate::skills::{Skill, TranscriptFormat};
use crate::store::Store;
use crate::workspace::Workspace;

/// Counts what one run of an agent spends. The run itself is limited only by its `timeout`.
pub(super) struct AgentBudget(Meter);

impl AgentBudget {
    /// Returns `None` unless the skill has an agent that reports what it spends.
    pub fn for_skill(workspace: &Workspace, store: &Store, skill: &Skill) -> Option<Self> {
        let pricing = match skill.own_agent()?.settings.format {
            TranscriptFormat::Text => return None,
            TranscriptFormat::ClaudeCode => Pricing::Known,
            TranscriptFormat::Codex => Pricing::Unknown,
        };
        let budget = &workspace.policy.as_ref().ok()?.budget;
        Some(Self(Meter::new(budget, pricing, store)))
    }

    /// Fails if the day's budget is spent.
    pub async fn ensure_some_is_left(&self) -> Result<(), ModelError> {
        self.0.check_spend().await
    }

    pub async fn charge(&self, spend: &Spend) {
        if let Err(error) = self.0.add_spend(spend).await {
            tracing::warn!("what the agent has spent was not counted: {error}");
        }
    }
}
