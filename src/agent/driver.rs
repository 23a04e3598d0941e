//! The doer as the runner's driver: for a skill in agent mode, and for the rest of a route that broke.

use super::{AgentContext, Ending, OpenGuard, Purpose, Task, attempt, lessons};
use crate::model::ModelError;
use crate::outcome::Cause;
use crate::runner::{Driver, Execution, Fault};
use crate::skills::{Case, Irreversible, Mode};

#[async_trait::async_trait]
impl Driver for AgentContext {
    async fn drive(
        &self,
        execution: &mut Execution<'_>,
        case: &Case,
        commit: bool,
        from: usize,
    ) -> Result<(), Fault> {
        let (skill, open_guard) = (execution.skill, OpenGuard::of(execution));
        let purpose = if skill.mode() == Mode::Agent {
            Purpose::Run
        } else {
            Purpose::Fallback
        };
        let attempt = attempt(
            self,
            &Task {
                commit,
                from,
                ..Task::new(purpose, skill, case, &open_guard)
            },
            execution,
        )
        .await;
        let turns = crate::secret::Scrubbed::new(&serde_json::json!(attempt.turns));
        execution.keep_file("turns.json", format!("{turns:#}\n").as_bytes())?;
        lessons::keep(
            self,
            &skill.contract().goal,
            &execution.site,
            attempt.lessons,
        )
        .await;
        match attempt.ending {
            Ending::Previewed(_) if skill.contract().irreversible == Irreversible::Allow => {
                execution.is_unjudged = true;
                Ok(())
            }
            ending if ending.is_complete() && attempt.judged => Ok(()),
            ending if ending.is_complete() => execution.judge(case, None).await,
            Ending::Halted { fault, .. } => Err(fault),
            // Neither a spent budget nor a broken model says anything of the site.
            Ending::Model(error @ ModelError::Spent(_)) => {
                Err(Fault::Ours(Cause::Config, error.to_string()))
            }
            Ending::Model(error) => Err(Fault::Ours(
                error.cause().unwrap_or(Cause::Offline),
                error.to_string(),
            )),
            ending => Err(Fault::Ineffective(ending.to_string())),
        }
    }
}
