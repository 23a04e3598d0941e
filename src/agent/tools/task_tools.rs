//! The tools that only a one-off task has: `run_skill`, `page_tool` and `answer`.

use serde_json::{Value, json};

use super::error::{Refusal, ToolError, ToolResult};
use super::executor::StepExecutor;
use super::inspect::MAX_SCRIPT_RESULT_CHARS;
use super::session::BrowserSession;
use super::truncate::truncate;
use crate::agent::approval::Risk;
use crate::agent::attempt::Ending;
use crate::agent::policy::Intent;
use crate::agent::recorded_steps::RecordedStep;
use crate::agent::view::MAX_SNAPSHOT_CHARS;
use crate::browser::Element;
use crate::locator::syntax::TargetPart;
use crate::model::ToolCall;
use crate::outcome::Run;
use crate::skills::{Action, Gesture, Step};

/// The `run_skill` tool: runs one of the skills that the brief lists.
pub(super) async fn run_skill(
    session: &BrowserSession<'_, '_>,
    call: &ToolCall,
) -> ToolResult<Run> {
    let id = call.text("skill").unwrap_or_default();
    let skills = session.assignment.skills.ok_or(Refusal::UnlistedSkill)?;
    if !skills.list().iter().any(|files| files.id == id) {
        return Err(Refusal::UnlistedSkill.into());
    }

    // The skill's id takes the place of a host, so an "always" covers only this skill.
    let inputs = object_argument(call, "inputs");
    session
        .require_approval(&format!("run {id} with {inputs}"), id, Risk::High)
        .await?;

    let inputs = serde_json::from_value(inputs).unwrap_or_default();
    skills.run(id, inputs).await.map_err(ToolError::failed)
}

/// Returns what the model is told about a skill's run.
pub(super) fn describe_run(run: &Run) -> ToolResult {
    // A failure's message would give away what the contract expects, so only its cause is given.
    if let Some(cause) = run.cause {
        return Err(ToolError::failed(format!(
            "It failed: {}.",
            cause.headline()
        )));
    }

    let summary = json!({"outputs": run.outputs, "committed": run.committed});
    Ok(truncate(&summary.to_string(), MAX_SNAPSHOT_CHARS))
}

/// The `page_tool` tool: calls a tool that the page itself offers.
///
/// Whatever a tool claims about itself, the policy treats the call as a click on a button that has
/// the tool's name and description.
pub(super) async fn call_page_tool(
    session: &mut BrowserSession<'_, '_>,
    executor: &mut StepExecutor,
    call: &ToolCall,
) -> ToolResult {
    let name = call.text("name").unwrap_or_default();
    let arguments = object_argument(call, "arguments");
    let description = format!("page tool {name} {arguments}");

    let offered = session.execution.require_page()?.page_tools().await?;
    let Some(tool) = offered.iter().find(|tool| tool.name == name) else {
        return Err(Refusal::UnknownPageTool.into());
    };

    let click = Step::from(Action::Point(
        Gesture::Click,
        TargetPart::bare("button").into(),
    ));
    let button = Element {
        name: format!("{name} {}", tool.description),
        ..Element::default()
    };
    let signatures = session.execution.signature_builder(&click);
    let intent = Intent {
        element: Some(&button),
        ..Intent::of_model(&click, &signatures, 0)
    };
    let authorization = session
        .assignment
        .policy
        .authorize(&intent)
        .map_err(ToolError::failed)?;
    if authorization.irreversible && !session.assignment.commit {
        return Err(ToolError::End(Ending::Previewed(description)));
    }
    session
        .require_approval(&description, &session.host(), Risk::High)
        .await?;

    let result = session
        .execution
        .call_page_tool(
            name,
            &arguments,
            authorization.gate,
            authorization.irreversible,
        )
        .await;

    // No route can replay the call, so it is recorded as the script that it is.
    let script = Step::from(Action::Eval {
        source: description,
        output: None,
    });
    executor.steps.push(RecordedStep {
        wrote: true,
        ..script.into()
    });

    session.finish_script(&click).await?;
    Ok(truncate(&result?, MAX_SCRIPT_RESULT_CHARS))
}

/// The `answer` tool.
///
/// A source that the doer never visited is left out. If none is left, every visited page is given.
pub(super) fn answer(session: &BrowserSession, call: &ToolCall) -> Ending {
    let cited = call.argument("sources").and_then(Value::as_array);

    let mut sources = Vec::new();
    for source in cited.into_iter().flatten().filter_map(Value::as_str) {
        if let Ok(url) = session.execution.site.resolve(source)
            && session.visited_urls.contains(url.as_str())
        {
            sources.push(url.into());
        }
    }
    if sources.is_empty() {
        sources = session.visited_urls.iter().cloned().collect();
    }

    Ending::Answered {
        text: call.text("text").unwrap_or_default().into(),
        sources,
    }
}

/// Returns an argument that is a JSON object, or an empty object if it was left out.
fn object_argument(call: &ToolCall, name: &str) -> Value {
    call.argument(name).cloned().unwrap_or_else(|| json!({}))
}
