//! An attempt by the user's own agent, as a check or a job reports it.

use itertools::Itertools;

use super::attempt_options::AttemptOptions;
use super::attempt_result::AttemptResult;
use crate::diagnostic::shortened;
use crate::outcome::evidence_files::AGENT_TRANSCRIPT;
use crate::runner::baseline::CaseRecording;
use crate::runner::evidence::EvidenceWriter;
use crate::runner::fault::Fault;
use crate::runner::own_agent::{AgentJob, run_agent};
use crate::runner::programs::printed::last_lines;
use crate::runner::run_context::RunContext;
use crate::skills::{OwnAgent, Skill};

/// How much of each tool's result the evidence keeps.
const MAX_KEPT_RESULT_CHARS: usize = 20_000;

/// How much of the agent's answer a report shows.
const REPORTED_LINES: usize = 6;
const MAX_REPORTED_LINE_CHARS: usize = 200;

/// Runs the agent once, and keeps its transcript as evidence.
pub async fn attempt_with_agent(
    run_context: &RunContext,
    skill: &Skill,
    agent: &OwnAgent,
    options: &AttemptOptions<'_>,
) -> Result<AttemptResult, Fault> {
    skill.ensure_agent_can_be_judged()?;
    let job = AgentJob {
        agent,
        skill,
        case: options.case,
        texts: skill.files.guide_texts(),
        commit: options.commit,
    };
    let run = run_agent(run_context, job).await?;

    // What an agent sends cannot be seen from here, so the worst is assumed.
    let mut result = AttemptResult {
        failure: run.failure,
        recording: CaseRecording {
            outputs: run.scope.outputs.clone(),
            ..CaseRecording::default()
        },
        outputs: run.scope.outputs,
        guide_use: Some(run.guide_use),
        committed: options.commit,
        may_have_written: true,
        ..AttemptResult::default()
    };

    let mut evidence = EvidenceWriter {
        state: &run_context.state,
        destination: Some(&options.evidence_destination(run_context)),
        saved: &mut result.trace.files,
    };
    let transcript = run.transcript.to_text(MAX_KEPT_RESULT_CHARS);
    let lines = last_lines(&transcript, usize::MAX);
    evidence.save_file(AGENT_TRANSCRIPT, (lines.join("\n") + "\n").as_bytes())?;

    if let Some(failure) = &mut result.failure {
        let answer = last_lines(&run.transcript.answer, REPORTED_LINES)
            .iter()
            .map(|line| shortened(line, MAX_REPORTED_LINE_CHARS))
            .join("\n");
        if !answer.is_empty() {
            failure
                .report
                .notes
                .push(("the agent said".to_owned(), answer));
        }
    }
    Ok(result)
}
