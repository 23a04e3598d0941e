//! The tools that only look, and record no step: `snapshot`, `screenshot`, `text`, `eval` and
//! `search`.

use super::error::{Refusal, ToolError, ToolResult};
use super::executor::StepExecutor;
use super::session::BrowserSession;
use super::truncate::truncate;
use crate::agent::approval::Risk;
use crate::agent::assignment::Purpose;
use crate::agent::policy::Intent;
use crate::agent::view::MAX_SNAPSHOT_CHARS;
use crate::browser::ElementHandle;
use crate::diagnostic::{one_line, root_cause};
use crate::locator::generator::TargetPurpose;
use crate::model::ToolCall;
use crate::runner::{StepObservation, StepOptions, http_client};
use crate::skills::{Action, Step};

/// How much the model is shown of what a script or a page's tool returns.
pub(super) const MAX_SCRIPT_RESULT_CHARS: usize = MAX_SNAPSHOT_CHARS / 2;

const MAX_PAGE_TOOLS: usize = 20;
const MAX_PAGE_TOOL_CHARS: usize = 1200;

/// How many newly appeared elements are tried as the target of a `wait`.
const MAX_WAIT_CANDIDATES: usize = 3;

/// The output that carries the result of an `eval`. No template can name it.
const EVAL_OUTPUT: &str = " ";

/// Holds what the model has asked to see in its next turn.
#[derive(Default)]
pub struct Inspector {
    /// Part of the page, to be shown in place of the whole.
    pending_region: Option<String>,

    pub pending_screenshot: Option<Vec<u8>>,
}

impl Inspector {
    /// Returns the page as the model is to see it in the next turn.
    pub async fn next_snapshot(&mut self, session: &mut BrowserSession<'_, '_>) -> String {
        let mut snapshot = match self.pending_region.take() {
            Some(region) => region,
            None => session.render_page(),
        };

        if session.assignment.purpose == Purpose::OneOff
            && session.execution.site.base().is_some()
            && let Some(page) = session.execution.page()
        {
            let tools = page.page_tools().await.unwrap_or_default();
            for tool in tools.iter().take(MAX_PAGE_TOOLS) {
                let line = format!(
                    "\npage tool `{}`: {} {}",
                    tool.name, tool.description, tool.schema
                );
                snapshot += &truncate(&line, MAX_PAGE_TOOL_CHARS);
            }
        }
        snapshot
    }

    /// The `snapshot` tool: looks at the page again, or at a part of it.
    pub async fn snapshot(
        &mut self,
        session: &mut BrowserSession<'_, '_>,
        executor: &mut StepExecutor,
        call: &ToolCall,
    ) -> ToolResult {
        let seen_before = session.view.handles();
        session.refresh_view().await?;
        plan_wait_for_new_content(session, executor, &seen_before).await;

        let region_lines = match call.text("target") {
            Some(target) => {
                let page = session.execution.require_page()?;
                let region = session.element(target).await?;
                Some(page.outline_lines(Some(&region)).await?)
            }
            None => None,
        };
        let containing = call.text("containing");
        if region_lines.is_some() || containing.is_some() {
            self.pending_region = Some(session.view.render_region(region_lines, containing));
        }
        Ok(String::new())
    }

    /// The `screenshot` tool: takes a screenshot in which elements are labelled with their refs.
    pub async fn screenshot(&mut self, session: &BrowserSession<'_, '_>) -> ToolResult {
        let page = session.execution.require_page()?;
        let labels = session.view.ref_labels();
        self.pending_screenshot = Some(page.tagged_screenshot(&labels).await?);
        Ok(String::new())
    }
}

/// Prepares a `wait` for something that appeared while the doer paused, as a replay will not pause.
async fn plan_wait_for_new_content(
    session: &BrowserSession<'_, '_>,
    executor: &mut StepExecutor,
    seen_before: &[ElementHandle],
) {
    let mut candidates = session.view.stable_elements();
    candidates.retain(|handle| !seen_before.contains(handle));

    for handle in candidates.iter().take(MAX_WAIT_CANDIDATES) {
        let Ok(target) = session.stable_target(handle, TargetPurpose::Act).await else {
            continue;
        };
        let depends_on_position = target.last().nth.is_some();
        if !depends_on_position && executor.pending_wait.is_none() {
            executor.pending_wait = Some(
                Action::Wait {
                    target,
                    gone: false,
                }
                .into(),
            );
        }
    }
}

/// The `text` tool: returns the text of an element, or of the whole page.
pub(super) async fn page_text(session: &BrowserSession<'_, '_>, call: &ToolCall) -> ToolResult {
    let text = match call.text("target") {
        Some(target) => element_text(&session.element(target).await?).await?,
        None => session.execution.require_page()?.text().await?,
    };
    Ok(truncate(&text, MAX_SNAPSHOT_CHARS))
}

/// Returns the text of an element, or the value of a field.
pub(super) async fn element_text(handle: &ElementHandle) -> ToolResult {
    let texts = ElementHandle::read_all(std::slice::from_ref(handle), None).await?;
    Ok(texts.into_iter().flatten().collect())
}

/// The `eval` tool: runs a script in the page.
///
/// A script could make up any value, so its result goes to the model and never becomes an output.
pub(super) async fn evaluate(
    session: &mut BrowserSession<'_, '_>,
    executor: &StepExecutor,
    source: &str,
) -> ToolResult {
    let description = format!("eval: {source}");
    session
        .require_approval(&description, &session.host(), Risk::High)
        .await?;

    let action = Action::Eval {
        source: source.into(),
        output: Some(EVAL_OUTPUT.into()),
    };
    let planned = executor.plan(session, action.into());
    let policy = session.assignment.policy;
    let signatures = session.execution.signature_builder(&planned.step);
    let supervisor = |step: &Step, _observation: &StepObservation| {
        let intent = Intent::of_model(step, &signatures, executor.next_old_step);
        let authorization = policy.authorize(&intent)?;
        Ok(Some(authorization.gate))
    };
    let options = StepOptions {
        supervisor: Some(&supervisor),
        ..StepOptions::default()
    };
    let taken = session.execution.take_step(&planned, options).await;
    let value = session.execution.scope.outputs.shift_remove(EVAL_OUTPUT);

    // A blocked request is reported first, because it may be why the script failed.
    session.finish_script(&planned.step).await?;
    taken?;
    Ok(truncate(
        &value.unwrap_or_default().to_string(),
        MAX_SCRIPT_RESULT_CHARS,
    ))
}

/// The `search` tool: lists the titles and URLs that a web search finds.
pub(super) async fn search(session: &BrowserSession<'_, '_>, query: &str) -> ToolResult {
    let service = session.context.search.as_ref().ok_or(Refusal::NoSearch)?;
    let run_context = session.execution.run_context;
    let http_client = http_client(run_context, run_context.proxy.as_ref())?;

    let results = match service
        .search(&http_client, query, &session.execution.site)
        .await
    {
        Ok(results) => results,
        Err(error) => {
            let message = format!("The search failed: {}", root_cause(&error.without_url()));
            tracing::warn!("{message}");
            return Err(ToolError::failed(message));
        }
    };
    if results.is_empty() {
        return Ok("Nothing was found.".into());
    }

    let mut lines = Vec::new();
    for result in results {
        let host = result.url.host_str().unwrap_or_default();
        session.assignment.policy.note_search_result(host);
        lines.push(format!("- {}: {}", one_line(&result.title), result.url));
    }
    Ok(lines.join("\n"))
}
