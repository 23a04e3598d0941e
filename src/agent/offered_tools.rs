//! Chooses the tools that the doer is offered. Each one is paid for in every request.

use super::assignment::{Assignment, Purpose};
use super::context::AgentContext;
use crate::runner::Execution;

/// The tools that any job may need.
const COMMON_TOOLS: &[&str] = &[
    "open",
    "go",
    "click",
    "hover",
    "check",
    "uncheck",
    "fill",
    "type",
    "press",
    "select",
    "wait",
    "read",
    "snapshot",
    "screenshot",
];

/// The steps that a repair may not add, or all but never needs. It gets those that its route has.
const RARE_STEPS: &[&str] = &[
    "double_click",
    "upload",
    "drag",
    "scroll",
    "tab",
    "compute",
    "request",
    "download",
    "pdf",
];

/// The tools for finding a way through a site that no route shows.
const EXPLORING_TOOLS: &[&str] = &["fill_form", "text", "requests", "eval"];

/// Returns the names of the tools. `has_skills` says whether the brief lists other skills.
pub(super) fn offered_tools(
    context: &AgentContext,
    assignment: &Assignment,
    execution: &Execution,
    has_skills: bool,
) -> Vec<&'static str> {
    let is_one_off = assignment.purpose == Purpose::OneOff;
    let mut tools = COMMON_TOOLS.to_vec();

    // An attempt after a repair's first has everything, since the usual tools were not enough.
    if assignment.head_start.is_some() {
        let old_steps = &execution.skill.steps;
        let is_used = |verb: &&str| old_steps.iter().any(|old| old.step.action.verb() == *verb);
        tools.extend(RARE_STEPS.iter().copied().filter(is_used));
    } else {
        tools.extend(RARE_STEPS);
        tools.extend(EXPLORING_TOOLS);
    }

    if assignment.has_route() {
        tools.push("follow");
    } else if !is_one_off {
        tools.extend(["if", "end_if"]);
    }
    if !assignment.texts.resources.is_empty() {
        tools.push("read_file");
    }
    if assignment.tests_guide() {
        tools.push("report_stale");
    }
    if execution.run_context.mailbox.is_some() {
        tools.push("mail");
    }
    if has_skills {
        tools.push(if is_one_off { "run_skill" } else { "use" });
    }
    if is_one_off && execution.site.base().is_some() {
        tools.push("page_tool");
    }
    if context.search.is_some() {
        tools.push("search");
    }
    tools.push(if is_one_off { "answer" } else { "finish" });
    tools.push("give_up");
    tools
}
