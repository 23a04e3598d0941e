//! Takes the steps of a broken route that still work, before the model is asked anything.

use super::actions::take_model_step;
use super::error::{ToolError, ToolResult};
use super::executor::{StepExecutor, StepSource};
use super::session::BrowserSession;
use crate::agent::assignment::KnownStep;
use crate::skills::Step;

/// Takes `steps` up to the first that fails, and says where that leaves the doer.
pub(super) async fn take_known_steps(
    session: &mut BrowserSession<'_, '_>,
    executor: &mut StepExecutor,
    steps: &[KnownStep],
) -> ToolResult {
    let old_steps = &session.execution.skill.steps;
    let mut report = Vec::new();

    for known in steps {
        let (label, result) = match known {
            KnownStep::Old(index) => {
                executor.next_old_step = *index;
                let planned = old_steps[*index].clone();
                let result = executor
                    .take(session, planned, StepSource::OldRoute(*index))
                    .await;
                (format!("Step {}", index + 1), result)
            }
            KnownStep::Changed { step, replaces } => {
                let label = match replaces {
                    Some(index) => format!("In place of step {}, `{step}`", index + 1),
                    None => format!("The new step `{step}`"),
                };
                (
                    label,
                    take_model_step(session, executor, Step::clone(step)).await,
                )
            }
        };

        match result {
            Ok(description) => {
                if matches!(known, KnownStep::Changed { .. }) {
                    report.push(format!("{label} worked."));
                }
                report.extend(description.lines().skip(1).map(str::to_owned));
            }
            Err(ToolError::Failed { message, .. }) => {
                report.push(format!("{label} failed: {message}"));
                return Ok(report.join("\n"));
            }
            Err(end) => return Err(end),
        }

        if let Some(index) = known.old_index() {
            executor.next_old_step = index + 1;
        }
    }
    Ok(report.join("\n"))
}
