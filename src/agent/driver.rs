//! The doer as the runner's [`Driver`]: it runs a skill in agent mode, or finishes a broken route.

use serde_json::json;

use super::assignment::{Assignment, Purpose};
use super::attempt::Ending;
use super::context::AgentContext;
use super::doer;
use super::policy::DefaultGuard;
use crate::model::ModelError;
use crate::outcome::Cause;
use crate::outcome::evidence_files::MODEL_TURNS;
use crate::runner::{Driver, Execution, Fault};
use crate::secret::Scrubbed;
use crate::skills::{Case, Irreversible, Mode};

#[async_trait::async_trait]
impl Driver for AgentContext {
    async fn drive(
        &self,
        execution: &mut Execution<'_>,
        case: &Case,
        commit: bool,
        first_step: usize,
    ) -> Result<(), Fault> {
        let skill = execution.skill;
        let contract = skill.contract();
        let guard = DefaultGuard::new(execution);
        let purpose = if skill.mode() == Mode::Agent {
            Purpose::Run
        } else {
            Purpose::Fallback
        };
        let assignment = Assignment {
            commit,
            first_step,
            ..Assignment::new(purpose, skill, case, &guard)
        };
        let attempt = doer::run_attempt(self, &assignment, execution).await;

        let turns = Scrubbed::new(&json!(attempt.turns));
        execution.save_evidence(MODEL_TURNS, format!("{turns:#}\n").as_bytes())?;

        if assignment.tests_guide() {
            execution.guide_use = Some(attempt.guide_use);
        }

        match attempt.ending {
            // An `allow` contract describes the page after the irreversible step.
            Ending::Previewed(_) if contract.irreversible == Irreversible::Allow => {
                execution.is_unjudged = true;
                Ok(())
            }
            ending if ending.is_complete() && attempt.judged_before_commit => Ok(()),
            ending if ending.is_complete() => execution.judge(case, None).await,
            Ending::Halted { fault, .. } => Err(fault),
            Ending::Model(error) => Err(model_fault(&error)),
            ending => Err(Fault::Ineffective(ending.to_string())),
        }
    }
}

/// Blames our side, because neither a spent budget nor a broken model says anything of the site.
fn model_fault(error: &ModelError) -> Fault {
    let cause = match error {
        ModelError::OverBudget(_) => Cause::Config,
        _ => error.cause().unwrap_or(Cause::Offline),
    };
    Fault::Internal(cause, error.to_string())
}
