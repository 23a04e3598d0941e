//! `eval` with `keep`: a script that moves a control, and becomes a step of the route.

use std::sync::LazyLock;

use regex::Regex;

use super::error::{Refusal, ToolError, ToolResult};
use super::executor::{StepExecutor, StepSource};
use super::session::BrowserSession;
use crate::agent::assignment::Purpose;
use crate::agent::review::{self, ReviewError};
use crate::skills::Action;

const MAX_SCRIPT_CHARS: usize = 1000;

/// Matches what lets a script send a request, leave the page, run other code, or write a text that
/// a later `read` would take for the site's.
static FORBIDDEN: LazyLock<Regex> = LazyLock::new(|| {
    let names = "fetch|XMLHttpRequest|sendBeacon|WebSocket|EventSource|Worker|Image|import|eval|\
                 Function|constructor|location|cookie|localStorage|sessionStorage|indexedDB|\
                 submit|requestSubmit|click|open|write|writeln|createElement|createTextNode|\
                 append|appendChild|prepend|replaceWith|replaceChildren|remove|insertAdjacent\\w+|\
                 innerHTML|outerHTML|atob";
    let text_assignment = r"(textContent|innerText|nodeValue|data|src|href)\s*\+?=[^=]";
    Regex::new(&format!(r"\b({names})\b|\b{text_assignment}")).expect("a fixed pattern")
});

/// Has a script reviewed, and takes it as a step under the guard, which lets it send no write.
pub(super) async fn take_script(
    session: &mut BrowserSession<'_, '_>,
    executor: &mut StepExecutor,
    source: &str,
) -> ToolResult {
    if session.assignment.purpose == Purpose::Repair {
        return Err(Refusal::ScriptInRepair.into());
    }
    if source.chars().count() > MAX_SCRIPT_CHARS {
        return Err(Refusal::ScriptTooLong(MAX_SCRIPT_CHARS).into());
    }
    if let Some(forbidden) = FORBIDDEN.find(source) {
        return Err(Refusal::ScriptDoesMore(forbidden.as_str().to_owned()).into());
    }

    let execution = &*session.execution;
    let goal = &execution.skill.contract().goal;
    match review::review_script(session.context, goal, &execution.site, source).await {
        Ok(()) => {}
        Err(ReviewError::Model(error)) => return Err(error.into()),
        Err(objection) => return Err(ToolError::failed(objection)),
    }

    let action = Action::Eval {
        source: source.to_owned(),
        output: None,
    };
    let planned = executor.plan(session, action.into());
    let source = StepSource::Model {
        submit_button: None,
    };
    executor.take(session, planned, source).await
}
