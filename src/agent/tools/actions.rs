//! The tools that act on the page: single route steps, `follow` and `use`.

use itertools::Itertools;
use serde_json::Value;

use super::error::{Refusal, ToolError, ToolResult};
use super::executor::{StepExecutor, StepSource};
use super::session::BrowserSession;
use super::shortcut::ensure_filters_are_kept;
use super::to_step::call_to_step;
use crate::agent::recorded_steps::RecordedStep;
use crate::browser::{ElementHandle, Submission};
use crate::model::ToolCall;
use crate::runner::Execution;
use crate::skills::{Action, Gesture, Step};
use crate::template::Template;

/// Opens the site's front page. With an old route to follow, or with no site, it only looks at
/// whatever page is open.
pub(super) async fn open_first_page(
    session: &mut BrowserSession<'_, '_>,
    executor: &mut StepExecutor,
) -> ToolResult<()> {
    let site = &session.execution.site;
    let front_page = match site.base() {
        Some(base) if !session.assignment.has_route() => base,
        _ => return session.refresh_view().await,
    };

    let is_root = front_page.path() == "/" && front_page.query().is_none();
    let path = if is_root {
        "/".to_owned()
    } else {
        site.relative_url(front_page)
    };
    let open = executor.plan(session, Action::Open(Template::literal(&path)).into());
    executor.take(session, open, StepSource::Trusted).await?;
    Ok(())
}

/// Runs a tool that is a route step, such as `click` or `fill`.
pub(super) async fn take_called_step(
    session: &mut BrowserSession<'_, '_>,
    executor: &mut StepExecutor,
    call: &ToolCall,
) -> ToolResult {
    let step = call_to_step(session, executor, call).await?;
    ensure_filters_are_kept(session, executor, &step)?;
    take_model_step(session, executor, step).await
}

/// Takes a step that the model chose, unless it would send a form that is not filled in properly.
pub(super) async fn take_model_step(
    session: &mut BrowserSession<'_, '_>,
    executor: &mut StepExecutor,
    step: Step,
) -> ToolResult {
    let element = element_of(session.execution, &step).await;
    let submission = match &element {
        Some(handle) if may_submit_form(&step.action) => handle.submission().await?,
        _ => Submission::default(),
    };
    if !submission.invalid_fields.is_empty() {
        return Err(Refusal::InvalidForm(submission.invalid_fields).into());
    }

    let submit_button = submission.button.as_ref();
    let may_close_banner = is_click(&step.action)
        && submit_button.is_none()
        && is_page_fresh(executor)
        && element
            .as_ref()
            .is_some_and(|handle| session.view.is_floating(handle));

    let planned = executor.plan(session, step);
    let result = executor
        .take(session, planned, StepSource::Model { submit_button })
        .await?;

    // Something that floated over a page from the start, and went away with one click, is a banner.
    // It may not be there next time.
    if may_close_banner
        && element.is_some_and(|handle| !session.view.contains(&handle))
        && let Some(click) = executor.steps.last_mut()
        && click.page == session.execution.relative_url()
    {
        click.step.optional = true;
    }
    Ok(result)
}

/// The `follow` tool: takes a range of the old route's steps as written, up to the first failure.
pub(super) async fn follow(
    session: &mut BrowserSession<'_, '_>,
    executor: &mut StepExecutor,
    call: &ToolCall,
) -> ToolResult {
    let old_steps = &session.execution.skill.steps;

    // The model counts steps from 1, and the range includes both of its ends.
    let step_number = |name| match call.argument(name).and_then(Value::as_u64) {
        Some(number) => number as usize,
        None => old_steps.len(),
    };
    let mut first = step_number("from");
    let last = step_number("to").min(old_steps.len());
    if first > last {
        return Err(Refusal::StepsOutOfRange(old_steps.len()).into());
    }
    let first_allowed = session.assignment.first_step + 1;
    if first < first_allowed {
        return Err(Refusal::StepsAlreadyTaken(first_allowed).into());
    }

    // The steps up to the break have just been taken, and some may not be taken twice.
    if executor.steps_of_head_start == Some(executor.steps.len()) {
        first = first.max(executor.next_old_step + 1);
    }

    let mut report = Vec::new();
    for number in first..=last {
        let index = number - 1;
        let planned = &old_steps[index];

        executor.next_old_step = index;
        match executor
            .take(session, planned.clone(), StepSource::OldRoute(index))
            .await
        {
            Ok(result) => report.push(format!("{number}. {result}")),
            Err(ToolError::Failed { message, .. }) => {
                report.push(format!("{number}. failed: {}: {message}", planned.step));
                return Err(ToolError::failed(report.join("\n")));
            }
            Err(end) => return Err(end),
        }
        executor.next_old_step = index + 1;
    }
    Ok(report.join("\n"))
}

/// The `use` tool: takes the steps of another skill's route.
pub(super) async fn use_route(
    session: &mut BrowserSession<'_, '_>,
    executor: &mut StepExecutor,
    call: &ToolCall,
) -> ToolResult {
    let skill = session.execution.skill;
    let skill_index = &session.context.skill_index;
    let use_step = call_to_step(session, executor, call).await?;

    let usable = session.assignment.usable_routes(skill_index, skill);
    if !usable
        .iter()
        .any(|files| call.text("skill") == Some(&files.id))
    {
        return Err(Refusal::UnlistedRoute.into());
    }

    let steps_before = executor.steps.len();
    let mut result = Ok(String::new());
    for planned in skill.expand_step(&use_step, skill_index)? {
        if let Err(error) = executor.take(session, planned, StepSource::Trusted).await {
            result = Err(error);
            break;
        }
    }

    // The `use` step is recorded in place of the steps that it brought in, unless one failed.
    let inner_steps = executor.steps.split_off(steps_before);
    let has_failed = matches!(result, Err(ToolError::Failed { .. }));
    if !has_failed && let Some(combined) = RecordedStep::combine(use_step, inner_steps) {
        executor.steps.push(combined);
    }
    result
}

/// Returns the element that a step would act on, if exactly one is there now.
async fn element_of(execution: &Execution<'_>, step: &Step) -> Option<ElementHandle> {
    if let Some(target) = step.action.target() {
        let found = execution.find(target).await.ok()?;
        return found.into_iter().exactly_one().ok();
    }
    if matches!(step.action, Action::Press(_)) {
        return execution.page()?.focused().await.ok()?;
    }
    None
}

/// Returns whether the doer has done nothing on this page yet, other than to close banners.
fn is_page_fresh(executor: &StepExecutor) -> bool {
    executor
        .last_acting_step()
        .is_some_and(|last| last.navigated || last.step.optional)
}

fn may_submit_form(action: &Action) -> bool {
    match action {
        Action::Press(chord) => chord.activates(),
        _ => is_click(action),
    }
}

fn is_click(action: &Action) -> bool {
    matches!(action, Action::Point(Gesture::Click, _))
}
