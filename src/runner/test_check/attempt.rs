//! One attempt at a Playwright test.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::failure::FailureWriter;
use super::watcher::Watcher;
use crate::diagnostic::Diagnostic;
use crate::outcome::evidence_files::PLAYWRIGHT_TRACE;
use crate::playwright::{
    Language, Observation, Project, SourceFiles, TestOutcome, TestRequest, TestResult, TestStatus,
    scrub_trace,
};
use crate::process::ProgramOutput;
use crate::runner::assertions::outputs;
use crate::runner::baseline::snapshots::SnapshotPolicy;
use crate::runner::execution::Execution;
use crate::runner::execution_mode::ExecutionMode;
use crate::runner::fault::Fault;
use crate::runner::programs::printed::{keep_what_was_printed, outputs_in};
use crate::runner::programs::start::{program_environment, project_of};
use crate::runner::run::attempt_options::AttemptOptions;
use crate::runner::run::attempt_result::AttemptResult;
use crate::runner::run_context::RunContext;
use crate::runner::triage::failure::Failure;
use crate::skills::{Skill, SuiteTest};
use crate::template::Scope;

/// Runs a skill's test once, with any others that are due.
pub async fn check_test(
    run_context: &RunContext,
    skill: &Skill,
    options: &AttemptOptions<'_>,
) -> Result<AttemptResult, Fault> {
    let (test, project) = project_of(skill)?;
    if skill.has_forbidden_test() || (test.is_irreversible && !options.commit) {
        let error = Diagnostic::new(format!(
            "{} was not run: its test is irreversible",
            skill.id()
        ));
        return Err(error
            .help("if it may run each time, add `irreversible: allow` to check.yaml")
            .into());
    }

    let started = Instant::now();
    let scope = skill.scope(&run_context.vault, options.case)?;
    let request = request_for(run_context, skill, (test, project), &scope, options)?;
    let mut pending = run_context.test_batches.submit(request, &run_context.state);

    let execution = watching_execution(run_context, skill, options, scope).await?;
    let files = SourceFiles::new(&test.dir, &test.relative_dir);
    let mut watcher = Watcher::new(execution, files, is_recorded(test, options));
    let watch = async {
        if let Ok(connection) = (&mut pending.connection).await {
            watcher.watch(connection).await;
        }
        std::future::pending().await
    };
    let outcome = tokio::select! {
        outcome = &mut pending.outcome => outcome,
        never = watch => never,
    };
    let outcome = outcome.map_err(|_| Diagnostic::new("the tests were stopped"))?;

    let mut result = conclude(test, outcome, &mut watcher, options)?;
    result.committed &= test.is_irreversible;
    result.snapshot_time = watcher.lost_time;
    result.waiting_time = started.elapsed().saturating_sub(result.waiting_time);
    Ok(result)
}

/// Returns an execution that gets its page from a test or a script, and only watches.
pub async fn watching_execution<'a>(
    run_context: &'a RunContext,
    skill: &'a Skill,
    options: &AttemptOptions<'_>,
    scope: Scope,
) -> Result<Execution<'a>, Fault> {
    let mut execution = Execution::start(
        run_context,
        skill,
        options.case,
        options.baseline,
        ExecutionMode::Test,
    )
    .await?;
    execution.scope = scope;
    execution.set_snapshot_policy(options.snapshots);
    execution.evidence_destination = Some(options.evidence_destination(run_context));
    Ok(execution)
}

fn is_recorded(test: &SuiteTest, options: &AttemptOptions<'_>) -> bool {
    options.snapshots != SnapshotPolicy::Never && test.listed.browser == "chromium"
}

fn request_for(
    run_context: &RunContext,
    skill: &Skill,
    (test, project): (&Arc<SuiteTest>, Project),
    scope: &Scope,
    options: &AttemptOptions<'_>,
) -> Result<TestRequest, Diagnostic> {
    // An attempt that is not followed by another must find the cause and keep the evidence.
    let is_last = options.is_second || test.is_irreversible || !options.is_check;
    let observation = if is_last || is_recorded(test, options) {
        Observation::Always
    } else if skill.secrets().next().is_some() {
        // The first test of a round goes alone, so that a refused password is noticed and not sent again.
        Observation::IfAlone
    } else {
        Observation::Never
    };

    Ok(TestRequest {
        test: Arc::clone(test),
        project,
        environment: program_environment(&run_context.vault, skill, scope, options.commit)?,
        observation,
        keeps_trace: is_last,
        timeout: skill.contract().timeout().0,
    })
}

/// Returns the result, with the time that the test itself took in place of its waiting time.
fn conclude(
    test: &SuiteTest,
    outcome: TestOutcome,
    watcher: &mut Watcher<'_>,
    options: &AttemptOptions<'_>,
) -> Result<AttemptResult, Fault> {
    let skill = watcher.execution.skill;
    let mut writer = FailureWriter::new(skill, test);
    let mut result = AttemptResult {
        trace: watcher.execution.trace(),
        may_have_written: true,
        committed: true,
        ..AttemptResult::default()
    };

    match outcome {
        TestOutcome::NotRun(error) => return Err(error.into()),
        TestOutcome::Hung => {
            result.waiting_time = skill.contract().timeout().0;
            result.failure = Some(writer.hung());
        }
        TestOutcome::Blocked(other) => result.failure = Some(writer.blocked_by(&other)),
        TestOutcome::Ended {
            result: ended,
            trace,
        } => {
            result.waiting_time = Duration::from_millis(ended.duration_ms);
            result.outputs = outputs_in(&ended.stdout);
            result.failure = match ended.status {
                TestStatus::Passed => judge_outputs(watcher, options, &result),
                TestStatus::Skipped | TestStatus::Interrupted => {
                    return Err(writer.skipped(&ended).into());
                }
                TestStatus::Failed | TestStatus::TimedOut => {
                    Some(writer.failed(&ended, watcher.failure.as_ref()))
                }
            };

            result.recording = watcher.recording();
            result.recording.outputs.clone_from(&result.outputs);
            result.recording.asserts_nothing =
                !ended.has_assertion && skill.contract().expect.is_empty();
            if let Some(failure) = &mut result.failure {
                keep_evidence(watcher, test, ended, trace, failure)?;
            }
        }
    }

    result.trace.files = std::mem::take(&mut watcher.execution.evidence_files);
    result.cookies_to_hide = watcher
        .failure
        .take()
        .map(|seen| seen.cookies)
        .unwrap_or_default();
    Ok(result)
}

/// A contract may expect something of the JSON that a test prints, as it does of a command's.
fn judge_outputs(
    watcher: &Watcher<'_>,
    options: &AttemptOptions<'_>,
    result: &AttemptResult,
) -> Option<Failure> {
    let skill = watcher.execution.skill;
    let mut scope = watcher.execution.scope.clone();
    scope.bindings = None;
    scope.outputs.clone_from(&result.outputs);

    let fault = outputs::judge(skill.contract(), options.case, &scope).err()?;
    Some(Failure::from_fault(skill, &fault))
}

fn keep_evidence(
    watcher: &mut Watcher<'_>,
    test: &SuiteTest,
    ended: TestResult,
    trace: Option<Vec<u8>>,
    failure: &mut Failure,
) -> Result<(), Fault> {
    let mut evidence = watcher.execution.step_runner().evidence;
    let printed = ProgramOutput {
        status: None,
        stdout: ended.stdout,
        stderr: ended.stderr,
    };

    let note = match trace.as_deref().map(scrub_trace) {
        Some(Ok(scrubbed)) => {
            let path = evidence.save_file(PLAYWRIGHT_TRACE, &scrubbed)?;
            Some(format!("{} show-trace {path}", playwright_command(test)))
        }
        Some(Err(error)) => Some(format!(
            "not kept, as it could not be searched for secrets: {error}"
        )),
        None => None,
    };
    keep_what_was_printed(&printed, failure, &mut evidence)?;
    failure
        .report
        .notes
        .extend(note.map(|note| ("trace".to_owned(), note)));
    Ok(())
}

/// Returns how the author of a test starts Playwright's own program.
fn playwright_command(test: &SuiteTest) -> &'static str {
    match Language::of_file(&test.listed.file) {
        Some(Language::Python) => "playwright",
        _ => "npx playwright",
    }
}
