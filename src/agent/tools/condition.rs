//! The tools `if` and `end_if`, between which the doer takes steps that are not always needed.

use super::error::{Refusal, ToolResult};
use super::executor::StepExecutor;
use super::session::BrowserSession;
use super::to_step::call_to_condition;
use crate::agent::recorded_steps::RecordedStep;
use crate::model::ToolCall;
use crate::skills::Step;

/// An `if` whose steps are being taken.
pub(super) struct OpenCondition {
    step: Step,

    /// How many steps had been recorded before it.
    start: usize,
}

/// The `if` tool. Its target must show, since only steps that have worked become part of a route.
pub(super) async fn open(
    session: &mut BrowserSession<'_, '_>,
    executor: &StepExecutor,
    call: &ToolCall,
) -> ToolResult<OpenCondition> {
    let step = call_to_condition(session, call).await?;
    if let Some(target) = step.action.target()
        && session.execution.find(target).await?.is_empty()
    {
        return Err(Refusal::NotOneElement(0).into());
    }
    Ok(OpenCondition {
        step,
        start: executor.steps.len(),
    })
}

/// The `end_if` tool: records the steps since the `if` as its `then`.
pub(super) fn close(executor: &mut StepExecutor, condition: OpenCondition) -> ToolResult {
    let OpenCondition { mut step, start } = condition;
    let inner_steps = executor.steps.split_off(start.min(executor.steps.len()));
    step.branches.then = inner_steps.iter().map(|inner| inner.step.clone()).collect();

    let description = step.describe();
    executor
        .steps
        .extend(RecordedStep::combine(step, inner_steps));
    Ok(description)
}
