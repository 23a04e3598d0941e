//! Has the doer think twice before it takes an address that leaves out a filter.

use itertools::Itertools;
use url::Url;

use super::error::{Refusal, ToolResult};
use super::executor::StepExecutor;
use super::session::BrowserSession;
use crate::skills::{Action, Step};
use crate::template::escape;

/// Refuses, once, an address that lacks a parameter which the site's own controls have sent to it.
///
/// No replay would notice, if the filter changes nothing for these inputs.
pub(super) fn ensure_filters_are_kept(
    session: &mut BrowserSession<'_, '_>,
    executor: &StepExecutor,
    step: &Step,
) -> ToolResult<()> {
    let template = match &step.action {
        Action::Open(url) => url,
        Action::Request(request) => &request.url,
        _ => return Ok(()),
    };
    let has_chosen = executor.steps.iter().any(|recorded| recorded.is_choice);
    if !has_chosen || !session.assignment.is_recorded() {
        return Ok(());
    }

    let execution = &*session.execution;
    let wanted = execution
        .site
        .resolve(&execution.scope.render(template, escape::url)?)?;
    let page_url = execution.url();
    let latest_calls = session.json_calls.iter().rev().map(|call| &call.url);
    let Some(seen) = page_url
        .iter()
        .chain(latest_calls)
        .find(|url| url.path() == wanted.path())
    else {
        return Ok(());
    };

    let left_out = parameters_left_out(seen, &wanted);
    if !left_out.is_empty() && session.doubted_parameters.insert(left_out.clone()) {
        return Err(Refusal::LeavesOutParameters(left_out).into());
    }
    Ok(())
}

fn parameters_left_out(seen: &Url, wanted: &Url) -> String {
    seen.query_pairs()
        .filter(|(name, value)| {
            !value.is_empty() && wanted.query_pairs().all(|(kept, _)| kept != *name)
        })
        .map(|(name, _)| format!("`{name}`"))
        .join(", ")
}
