//! Follows a skill's route from its first step, and judges the contract at the right moment.

use std::time::Duration;

use crate::runner::assertions::contract::holds_already;
use crate::runner::baseline::StepObservation;
use crate::runner::execution::Execution;
use crate::runner::fault::Fault;
use crate::runner::steps::options::{StepOptions, StepOutcome};
use crate::skills::{Action, Case, Irreversible, Skill};

const MIN_KNOWN_DRIFT_TIMEOUT: Duration = Duration::from_millis(300);

/// The wait for an element that is known to be missing allows this many times the step's usual one.
const USUAL_WAITS: u32 = 3;

/// How to follow a route.
pub struct RouteOptions<'a> {
    pub case: &'a Case,

    /// Whether to take irreversible steps.
    pub commit: bool,

    /// Whether this is a check, which also finds out if the contract holds too early.
    pub is_check: bool,

    /// What each step did in the baseline, if a drift that is known need not be waited out.
    pub usual_steps: &'a [StepObservation],
}

/// How far a route got. It is read even if the route runs out of time.
#[derive(Default)]
pub struct RouteProgress {
    /// The index of the step that is being taken. There is none while the contract is judged.
    pub step_index: Option<usize>,

    /// Whether the contract held on the first page, before the job was done.
    pub held_on_first_page: bool,

    /// Whether the latest step's element was known to be missing before it was looked for.
    pub expected_drift: bool,
}

/// Takes the route's steps, and judges the contract.
///
/// A `preview` contract is judged before the first irreversible step, and an `allow` contract
/// after the last step.
pub async fn follow_route(
    execution: &mut Execution<'_>,
    options: &RouteOptions<'_>,
    progress: &mut RouteProgress,
) -> Result<(), Fault> {
    let skill = execution.skill;
    let is_judged_at_preview = skill.contract().irreversible == Irreversible::Preview;
    let mut is_judged = false;
    let mut step_options = StepOptions {
        commit: options.commit && !is_judged_at_preview,
        takes_picture: execution.run_context.saves_element_pictures,
        ..StepOptions::default()
    };

    for (index, planned) in skill.steps.iter().enumerate() {
        progress.step_index = Some(index);
        step_options.idle_timeout = timeout_for_known_drift(execution, options, index);
        progress.expected_drift = step_options.idle_timeout.is_some();

        if execution.take_step(planned, step_options).await? == StepOutcome::Previewed {
            progress.step_index = None;
            if is_judged_at_preview {
                execution.judge(options.case, None).await?;
                is_judged = true;
            }
            if !options.commit {
                execution.is_unjudged = !is_judged;
                return Ok(());
            }

            // The contract holds, so this step and all later ones are taken for real.
            step_options.commit = true;
            progress.step_index = Some(index);
            execution.take_step(planned, step_options).await?;
        }

        if index == 0 && options.is_check && opens_page_and_then_acts(skill) {
            let mut runner = execution.step_runner();
            progress.held_on_first_page = holds_already(&mut runner, options.case).await;
        }
    }

    progress.step_index = None;
    if !is_judged {
        execution.judge(options.case, None).await?;
    }
    Ok(())
}

/// Returns how long to wait on a settled page, if another check has just missed this step's element there.
fn timeout_for_known_drift(
    execution: &Execution<'_>,
    options: &RouteOptions<'_>,
    index: usize,
) -> Option<Duration> {
    let usual = options.usual_steps.get(index)?;
    let step = &execution.skill.steps[index].step;
    let pages = execution
        .run_context
        .confirmed_drifts
        .pages_without(&execution.site, step);
    if pages.is_empty() || !pages.contains(&execution.relative_url()) {
        return None;
    }
    Some(MIN_KNOWN_DRIFT_TIMEOUT + USUAL_WAITS * Duration::from_millis(usual.wait_ms))
}

/// Returns whether a route begins by opening a page, and does more before a check judges it.
fn opens_page_and_then_acts(skill: &Skill) -> bool {
    let Some((first, rest)) = skill.steps.split_first() else {
        return false;
    };
    if !matches!(first.step.action, Action::Open(_)) {
        return false;
    }

    rest.iter()
        .map(|planned| &planned.step)
        .take_while(|step| !step.irreversible || skill.check_commits())
        .any(|step| step.action.interacts() && !step.optional)
}
