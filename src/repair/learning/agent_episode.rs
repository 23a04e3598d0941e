//! One attempt by the user's own agent, with a guide that the teacher may have changed.

use super::episode::{Episode, earlier_efforts, partial_score};
use super::findings::{describe_decay, describe_unmet, describe_wrong_shape};
use super::notes::Notes;
use crate::agent::AgentContext;
use crate::repair::job::Job;
use crate::repair::rejection::Rejection;
use crate::runner::{AgentJob, run_agent};
use crate::skills::OwnAgent;

/// How much of a transcript, and of each tool's result in it, the teacher is shown.
const MAX_TRANSCRIPT_CHARS: usize = 16_000;
const MAX_RESULT_CHARS: usize = 2000;

/// Has the agent attempt one case, and counts what it spends against the repair's budget.
pub async fn run_agent_episode(
    job: &Job<'_>,
    agent_context: &AgentContext,
    agent: &OwnAgent,
    notes: &Notes,
    case_index: usize,
) -> Result<Episode, Rejection> {
    let skill = job.skill();
    let case = &skill.contract().all_cases()[case_index];
    let agent_job = AgentJob {
        agent,
        skill,
        case,
        texts: notes.guide_texts(),
        commit: false,
    };

    agent_context.meter.check_spend().await?;
    let run = run_agent(job.context.run_context, agent_job).await?;
    if let Some(spend) = &run.guide_use.spend {
        agent_context.meter.add_spend(spend).await?;
    }

    let mut episode = Episode::new(run.scope.outputs, run.site);
    episode.agent_transcript = Some(end_of(&run.transcript.to_text(MAX_RESULT_CHARS)));
    episode.decay = run.guide_use.decay(earlier_efforts(job, case_index));
    episode.findings.extend(describe_decay(&episode.decay));
    episode.spend = run.guide_use.spend;

    let Some(failure) = run.failure else {
        return Ok(episode);
    };
    let unmet = describe_unmet(case, &run.tally, &episode.outputs);
    if unmet.is_empty() {
        episode
            .findings
            .push(describe_wrong_shape(&episode.outputs));
    }
    episode.findings.extend(unmet);

    let has_answered = !episode.outputs.is_empty();
    episode.score = partial_score(skill, has_answered, &run.tally, &episode.outputs);
    episode.failure = Some(failure.message.clone());
    if !failure.cause.is_repairable() {
        episode.fatal_error = Some(Rejection::Interrupted {
            cause: failure.cause,
            message: failure.message,
        });
    }
    Ok(episode)
}

fn end_of(transcript: &str) -> String {
    let excess = transcript
        .chars()
        .count()
        .saturating_sub(MAX_TRANSCRIPT_CHARS);
    transcript.chars().skip(excess).collect()
}
