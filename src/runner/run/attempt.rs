//! One attempt at one case, from a fresh browser context to its evidence and cleanup.

use super::attempt_options::AttemptOptions;
use super::attempt_result::AttemptResult;
use super::command::run_command;
use super::freeze::FreezeDetector;
use super::own_agent::attempt_with_agent;
use super::route::{RouteOptions, RouteProgress, follow_route};
use crate::clock::{Time, format_elapsed};
use crate::diagnostic::Diagnostic;
use crate::outcome::{Cause, Verdict};
use crate::runner::cleanup::{IrreversibleSteps, RouteEnding};
use crate::runner::evidence::{PageFileNames, remember_tokens};
use crate::runner::execution::Execution;
use crate::runner::execution_mode::ExecutionMode;
use crate::runner::fault::Fault;
use crate::runner::run_context::RunContext;
use crate::runner::site_client::SiteClient;
use crate::runner::test_check::check_test;
use crate::runner::trace::save_trace_of_failure;
use crate::runner::triage::diagnosis::{diagnose_after_full_timeout, wait_for_late_element};
use crate::runner::triage::failure::Failure;
use crate::runner::writes::progress::has_sent_a_write;
use crate::secret::Coverage;
use crate::skills::{Mode, PlannedStep, Skill};

/// Makes one attempt at a case.
pub async fn attempt(
    run_context: &RunContext,
    skill: &Skill,
    options: AttemptOptions<'_>,
) -> AttemptResult {
    let freeze_detector = FreezeDetector::start();
    let attempted = match skill.mode() {
        Mode::Command => run_command(run_context, skill, &options).await,
        Mode::Playwright => check_test(run_context, skill, &options).await,
        Mode::Route => execute(run_context, skill, &options).await,
        Mode::Agent => match skill.own_agent() {
            Some(agent) => attempt_with_agent(run_context, skill, agent, &options).await,
            None if options.driver.is_none() => Err(no_model_error(skill).into()),
            None => Box::pin(execute(run_context, skill, &options)).await,
        },
    };
    let mut result = attempted.unwrap_or_else(|fault| Failure::from_fault(skill, &fault).into());
    note_decay(&mut result, &options);

    // A refusal is the site's own word. Any other failure may be a timeout that passed in a freeze.
    if let Some(freeze) = freeze_detector.finish()
        && let Some(failure) = &mut result.failure
        && failure.cause.verdict() == Verdict::Fail
        && !failure.cause.risks_lockout()
    {
        let message = format!(
            "this process stood still for {}, so the run says nothing of the site",
            format_elapsed(freeze)
        );
        *failure = Failure::with_cause(skill, Cause::Frozen, message);
    }
    result
}

/// Notes what an attempt that followed a guide took, and any sign that the guide is out of date.
fn note_decay(result: &mut AttemptResult, options: &AttemptOptions<'_>) {
    let Some(guide_use) = &result.guide_use else {
        return;
    };

    // A caller's job may well take longer, or ask for a record that does not exist.
    if !options.is_check {
        return;
    }
    let earlier_efforts = options
        .baseline
        .map_or(&[][..], |baseline| &baseline.efforts);
    result.decay = guide_use.decay(earlier_efforts);
    result.recording.efforts.extend(guide_use.effort());
}

fn no_model_error(skill: &Skill) -> Diagnostic {
    Diagnostic::new(format!("{} has no route, and no model is set", skill.id()))
        .help("write its route.yaml, or set `model` in healing/policy.yaml")
}

/// Attempts a skill that has a route or a model, and not a command.
async fn execute(
    run_context: &RunContext,
    skill: &Skill,
    options: &AttemptOptions<'_>,
) -> Result<AttemptResult, Fault> {
    let mut execution = start_execution(run_context, skill, options).await?;

    let mut progress = RouteProgress::default();
    let mut outcome = take_steps(&mut execution, options, &mut progress).await;
    let failed_step = progress.step_index.map(|index| &skill.steps[index]);

    let mut fell_back = false;
    if let Err(fault) = &outcome
        && let Some(driver) = options.driver
        && let Some(failed_index) = progress.step_index
        && should_fall_back(&execution, options, fault, failed_step).await
    {
        execution.actions.forbid_repeated_writes(&execution.client);
        outcome = driver
            .drive(&mut execution, options.case, options.commit, failed_index)
            .await;
        fell_back = true;
    }

    if outcome.is_ok() {
        execution.record_final_page().await;
    }
    if options.is_second
        && matches!(outcome, Err(Fault::Missing))
        && let Some(planned) = failed_step
    {
        wait_for_late_element(&execution.failure_context(), planned).await;
    }
    let is_missing = matches!(outcome, Err(Fault::Missing));
    let mut result = collect_result(&mut execution, outcome, failed_step).await;

    let has_drifted = result
        .failure
        .as_ref()
        .is_some_and(|failure| failure.cause == Cause::Drift);
    if let Some(planned) = failed_step
        && is_missing
        && has_drifted
    {
        result.is_known_drift = progress.expected_drift;
        if options.is_check && options.is_second {
            run_context.confirmed_drifts.add(
                &execution.site,
                &planned.step,
                execution.relative_url(),
            );
        }
    }
    result.fell_back = fell_back;
    result.guide_use = execution.guide_use.take();
    result.held_on_first_page = progress.held_on_first_page;

    if options.is_check {
        clean_up(&mut execution, options, &mut result).await;
    }
    result.snapshot_time = execution.snapshot_time();
    result.session_failure = execution.save_session().await.err();
    result.trace.files = execution.evidence_files;
    Ok(result)
}

async fn start_execution<'a>(
    run_context: &'a RunContext,
    skill: &'a Skill,
    options: &AttemptOptions<'_>,
) -> Result<Execution<'a>, Fault> {
    let mode = match options.driver {
        Some(_) => ExecutionMode::Model,
        None if options.is_second => ExecutionMode::TracedRoute,
        None => ExecutionMode::Route,
    };
    let mut execution =
        Execution::start(run_context, skill, options.case, options.baseline, mode).await?;

    execution.set_snapshot_policy(options.snapshots);

    execution.evidence_destination = Some(options.evidence_destination(run_context));
    if !options.is_check {
        execution.download_coverage = Coverage::Declared;
    }
    Ok(execution)
}

/// Has the model do the job in agent mode, and otherwise follows the route within its timeout.
async fn take_steps(
    execution: &mut Execution<'_>,
    options: &AttemptOptions<'_>,
    progress: &mut RouteProgress,
) -> Result<(), Fault> {
    let skill = execution.skill;
    if skill.mode() == Mode::Agent
        && let Some(driver) = options.driver
    {
        let first_step = 0;
        return driver
            .drive(execution, options.case, options.commit, first_step)
            .await;
    }

    let route_options = RouteOptions {
        case: options.case,
        commit: options.commit,
        is_check: options.is_check,
        usual_steps: match options.baseline {
            Some(baseline) if options.expects_drift => &baseline.steps,
            _ => &[],
        },
    };
    let route = follow_route(execution, &route_options, progress);
    tokio::time::timeout(skill.contract().timeout().0, route)
        .await
        .unwrap_or(Err(Fault::RunTimedOut))
}

/// Returns whether a model should finish a route that broke.
async fn should_fall_back(
    execution: &Execution<'_>,
    options: &AttemptOptions<'_>,
    fault: &Fault,
    failed_step: Option<&PlannedStep>,
) -> bool {
    // The model takes over in the last attempt. A job that has written gets no second one.
    let is_last_attempt =
        options.is_second || has_sent_a_write(&execution.client, &execution.actions);
    if !is_last_attempt || execution.has_committed() {
        return false;
    }
    execution.diagnose(fault, failed_step).await.cause == Cause::Drift
}

/// Diagnoses any fault, and notes the state of the execution before a cleanup changes it.
async fn collect_result(
    execution: &mut Execution<'_>,
    outcome: Result<(), Fault>,
    failed_step: Option<&PlannedStep>,
) -> AttemptResult {
    let mut result = AttemptResult {
        recording: execution.recording(),
        outputs: execution.scope.outputs.clone(),
        is_unjudged: execution.is_unjudged,
        ..AttemptResult::default()
    };

    match outcome {
        Ok(()) => remember_tokens(&execution.client, execution.skill).await,
        Err(fault) => {
            let context = execution.failure_context();
            result.failure = Some(diagnose_after_full_timeout(&context, &fault, failed_step).await);
            result.cookies_to_hide = execution.credentials_in_cookies().await;

            let mut runner = execution.step_runner();
            runner
                .save_failed_page(&fault, PageFileNames::FAILURE)
                .await;

            let cookies = &result.cookies_to_hide;
            if let Err(error) =
                save_trace_of_failure(runner.client, runner.log, &mut runner.evidence, cookies)
            {
                tracing::warn!("the trace was not kept: {error}");
            }
        }
    }

    result.trace = execution.trace();
    result.committed = execution.has_committed();
    result.may_have_written = has_sent_a_write(&execution.client, &execution.actions);
    result.certificate_expires = earliest_certificate_expiry(&execution.client);
    result
}

fn earliest_certificate_expiry(client: &SiteClient) -> Option<Time> {
    client
        .exchanges(|exchange| client.site.allows(&exchange.url))
        .iter()
        .filter_map(|exchange| exchange.certificate_expires)
        .min()
}

/// Runs the skill's cleanup, and adds how it went to the result.
async fn clean_up(
    execution: &mut Execution<'_>,
    options: &AttemptOptions<'_>,
    result: &mut AttemptResult,
) {
    let ending = match result.failure {
        None => RouteEnding::Passed,
        Some(_) => RouteEnding::Failed,
    };
    let irreversible = if options.commit {
        IrreversibleSteps::Take
    } else {
        IrreversibleSteps::Skip
    };
    execution.step_runner().log.pictures = None;
    let steps = &execution.skill.cleanup;
    let report = execution.run_cleanup(steps, ending, irreversible).await;

    let recording = &mut result.recording;
    recording.hid_its_record = report.hid_its_record;
    if !steps.is_empty() {
        recording.cleanup = execution.recording().steps.split_off(recording.steps.len());
    }

    // Where a route has broken, a sign-out that fails as well is not worth reporting.
    if let Some(failure) = report.failure
        && (ending == RouteEnding::Passed || failure.left_a_record)
    {
        result.cleanup_failure = Some(failure);
    }
}
