//! Runs a skill that is the user's own program.

use std::process::ExitStatus;
use std::sync::LazyLock;

use regex::Regex;

use super::attempt_options::AttemptOptions;
use super::attempt_result::AttemptResult;
use crate::diagnostic::{Diagnostic, quoted};
use crate::outcome::Cause;
use crate::process::{Environment, Program, ProgramOutput};
use crate::runner::assertions::outputs;
use crate::runner::baseline::CaseRecording;
use crate::runner::baseline::snapshots::SnapshotPolicy;
use crate::runner::evidence::EvidenceWriter;
use crate::runner::fault::Fault;
use crate::runner::programs::printed::{keep_what_was_printed, last_lines, outputs_in};
use crate::runner::programs::start::{build_command, cannot_start, program_environment};
use crate::runner::run_context::RunContext;
use crate::runner::test_check::{record_script, watching_execution};
use crate::runner::trace::MAX_TRACE_LINES;
use crate::runner::triage::failure::Failure;
use crate::skills::{ExitCodes, Skill};

/// The line in which Node or Python names an error that nothing has caught.
static ERROR_LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([\w.]*(Error|Exception)\b.*:|(page|locator|frame)\.\w+:) ")
        .expect("a fixed pattern")
});

/// Runs the skill's command once, and judges its outputs.
pub async fn run_command(
    run_context: &RunContext,
    skill: &Skill,
    options: &AttemptOptions<'_>,
) -> Result<AttemptResult, Fault> {
    let mut scope = skill.scope(&run_context.vault, options.case)?;
    let environment = program_environment(&run_context.vault, skill, &scope, options.commit)?;

    // A script that commits is never repaired, and so needs no baseline.
    let is_recorded =
        options.snapshots != SnapshotPolicy::Never && !options.commit && skill.may_make_calls();
    let (output, recording) = if is_recorded {
        let execution = watching_execution(run_context, skill, options, scope.clone()).await?;
        record_script(execution, environment).await?
    } else {
        (
            run_to_end(skill, &environment).await?,
            CaseRecording::default(),
        )
    };

    // Tokens among the outputs are remembered first, so that they are scrubbed from the errors.
    scope.outputs = outputs_in(&output.stdout);
    let error_lines = last_lines(&output.stderr, MAX_TRACE_LINES);
    let failure = match output.status {
        None => Some(timeout_failure(skill)),
        Some(status) if status.success() => {
            let judged = outputs::judge(skill.contract(), options.case, &scope);
            judged.err().map(|fault| Failure::from_fault(skill, &fault))
        }
        Some(status) => Some(exit_failure(skill, status, &error_lines)),
    };

    // What a program sends cannot be seen from here, so the worst is assumed.
    let mut result = AttemptResult {
        failure,
        recording: CaseRecording {
            outputs: scope.outputs.clone(),
            ..recording
        },
        outputs: scope.outputs,
        committed: options.commit,
        may_have_written: true,
        ..AttemptResult::default()
    };
    result.trace.console_errors = error_lines;
    if let Some(failure) = &mut result.failure {
        let mut evidence = EvidenceWriter {
            state: &run_context.state,
            destination: Some(&options.evidence_destination(run_context)),
            saved: &mut result.trace.files,
        };
        keep_what_was_printed(&output, failure, &mut evidence)?;
    }
    Ok(result)
}

async fn run_to_end(skill: &Skill, environment: &Environment) -> Result<ProgramOutput, Diagnostic> {
    let command = build_command(skill, &skill.files.folder, environment);
    let mut program = Program::start(command).map_err(|error| cannot_start(skill, &error))?;

    // A program that is still running shows in its output, which then has no status.
    let _ = tokio::time::timeout(skill.contract().timeout().0, program.wait()).await;
    Ok(program.finish().await)
}

fn timeout_failure(skill: &Skill) -> Failure {
    let timeout = skill.contract().timeout();
    let message = format!("the command did not end within {timeout}");
    Failure::with_cause(skill, Cause::SiteDown, message)
}

/// Returns the failure of a program that did not succeed.
fn exit_failure(skill: &Skill, status: ExitStatus, error_lines: &[String]) -> Failure {
    let cause = match status.code() {
        _ if skill.contract().exit_codes == ExitCodes::Plain => Cause::WrongResult,
        Some(2) => Cause::Config,
        Some(3) => Cause::Drift,
        Some(4) => Cause::Blocked,
        Some(5) => Cause::Browser,
        Some(6) => Cause::Busy,
        _ => Cause::WrongResult,
    };

    let mut message = format!("the command ended with {status}");

    // Node prints its stack and its version after the error, and Playwright a log of its calls.
    let mut latest_first = error_lines.iter().rev();
    let error_line = latest_first.find(|line| ERROR_LINE.is_match(line));
    if let Some(line) = error_line.or(error_lines.last()) {
        message += &format!(": {}", quoted(line));
    }
    Failure::with_cause(skill, cause, message)
}
