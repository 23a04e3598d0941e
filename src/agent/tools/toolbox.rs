//! Holds the state of the doer's tools, and sends each call to its tool.

use serde_json::Value;

use super::condition::{self, OpenCondition};
use super::error::{Refusal, ToolError, ToolResult};
use super::executor::StepExecutor;
use super::inspect::{self, Inspector};
use super::session::BrowserSession;
use super::{actions, fill_form, guide_tools, head_start, json_calls, kept_script, task_tools};
use crate::agent::assignment::Assignment;
use crate::agent::attempt::Ending;
use crate::agent::context::AgentContext;
use crate::model::ToolCall;
use crate::runner::Execution;

/// The tools of one attempt.
pub struct Toolbox<'a, 'e> {
    pub session: BrowserSession<'a, 'e>,
    pub executor: StepExecutor,
    inspector: Inspector,

    /// The `if` steps that have not been ended, the innermost last.
    conditions: Vec<OpenCondition>,

    /// Whether a skill that `run_skill` ran took an irreversible step.
    pub committed_in_other_skill: bool,
}

impl<'a, 'e> Toolbox<'a, 'e> {
    pub fn new(
        context: &'a AgentContext,
        assignment: &'a Assignment<'a>,
        execution: &'a mut Execution<'e>,
    ) -> Self {
        Self {
            session: BrowserSession::new(context, assignment, execution),
            executor: StepExecutor::starting_at(assignment.first_step),
            inspector: Inspector::default(),
            conditions: Vec::new(),
            committed_in_other_skill: false,
        }
    }

    /// Runs a valid call.
    pub async fn run(&mut self, call: &ToolCall) -> ToolResult {
        let session = &mut self.session;
        let executor = &mut self.executor;
        let text = |name| call.text(name).unwrap_or_default();

        match call.tool.as_str() {
            "snapshot" => self.inspector.snapshot(session, executor, call).await,
            // A screenshot with a name is a route step that saves a file.
            "screenshot" if call.text("name").is_none() => self.inspector.screenshot(session).await,
            "text" => inspect::page_text(session, call).await,
            "requests" => Ok(json_calls::list(session).await),
            "eval" if call.argument("keep") == Some(&Value::Bool(true)) => {
                Box::pin(kept_script::take_script(session, executor, text("source"))).await
            }
            "eval" => inspect::evaluate(session, executor, text("source")).await,
            "search" => inspect::search(session, text("query")).await,

            "read_file" => guide_tools::read_file(session, text("path")),
            "report_stale" => guide_tools::report_stale(session, text("name")),

            "fill_form" => fill_form::fill_form(session, executor, call).await,
            "follow" => actions::follow(session, executor, call).await,
            "use" => actions::use_route(session, executor, call).await,

            "if" => {
                self.conditions
                    .push(condition::open(session, executor, call).await?);
                Ok("It shows. Take the steps that it calls for, and then call `end_if`.".into())
            }
            "end_if" => {
                let open = self.conditions.pop().ok_or(Refusal::NoOpenCondition)?;
                condition::close(executor, open)
            }

            "run_skill" => {
                let run = task_tools::run_skill(session, call).await?;
                self.committed_in_other_skill |= run.committed;
                task_tools::describe_run(&run)
            }
            "page_tool" => task_tools::call_page_tool(session, executor, call).await,

            "answer" => Err(ToolError::End(task_tools::answer(session, call))),
            "finish" if !self.conditions.is_empty() => Err(Refusal::OpenCondition.into()),
            "finish" => finish(session),
            "give_up" => give_up(session, text("reason")).await,

            _ => actions::take_called_step(session, executor, call).await,
        }
    }

    /// Searches the web for the skill's goal, as the `search` tool would.
    pub async fn search_for_goal(&self) -> ToolResult {
        let goal = &self.session.execution.skill.contract().goal;
        inspect::search(&self.session, goal).await
    }

    /// Gets the page ready for the first turn.
    pub async fn open_first_page(&mut self) -> ToolResult<()> {
        actions::open_first_page(&mut self.session, &mut self.executor).await
    }

    /// Takes the steps that are known to work, if there are any, and says what came of them.
    pub async fn take_head_start(&mut self) -> ToolResult {
        let Some(known) = self.session.assignment.head_start else {
            return Ok(String::new());
        };
        let steps =
            head_start::take_known_steps(&mut self.session, &mut self.executor, &known.steps);
        let progress = Box::pin(steps).await?;
        self.executor.steps_of_head_start = Some(self.executor.steps.len());
        Ok(progress)
    }

    /// Returns the addresses and controls of the guide that the attempt has found to be gone.
    pub fn dead_names(&self) -> Vec<String> {
        guide_tools::dead_names(&self.session)
    }

    /// Returns the addresses of the guide that have answered.
    pub fn live_addresses(&self) -> Vec<String> {
        let visits = self.session.execution.visits();
        self.session.assignment.texts.live_addresses(&visits)
    }

    /// Returns the page as the model is to see it in the next turn.
    pub async fn next_snapshot(&mut self) -> String {
        self.inspector.next_snapshot(&mut self.session).await
    }

    /// Hands over the screenshot that the model asked for in the last turn.
    pub fn take_screenshot(&mut self) -> Option<Vec<u8>> {
        self.inspector.pending_screenshot.take()
    }
}

/// The `finish` tool: ends the attempt, unless an output has not been read.
fn finish(session: &BrowserSession) -> ToolResult {
    let execution = &session.execution;
    for name in execution.skill.outputs() {
        if !execution.scope.outputs.contains_key(&name) {
            return Err(Refusal::UnreadOutput(name).into());
        }
    }
    Err(ToolError::End(Ending::Finished))
}

/// The `give_up` tool. If the site has turned us away, the attempt ends with that reason instead.
async fn give_up(session: &BrowserSession<'_, '_>, reason: &str) -> ToolResult {
    session.ensure_not_turned_away().await?;
    Err(ToolError::End(Ending::GaveUp(reason.into())))
}
