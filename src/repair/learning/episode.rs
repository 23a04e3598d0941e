//! One attempt by the doer in a fresh context, and what code makes of it.

use super::findings::{describe_unmet, describe_wrong_shape};
use super::notes::Notes;
use super::reviewed_guard::ReviewedGuard;
use super::score::{Fraction, MAX_SCORE, Scorecard};
use crate::agent::{
    self, ActionPolicy, AgentContext, Assignment, DefaultGuard, Ending, Purpose, RecordedStep,
    Turn, lessons,
};
use crate::outcome::{Aim, Cause, Objective, Outputs};
use crate::repair::job::Job;
use crate::repair::rejection::Rejection;
use crate::runner::{
    ContractTally, Execution, ExecutionMode, Fault, IrreversibleSteps, RouteEnding, Site, StepPlace,
};
use crate::skills::{Case, Irreversible, Skill};

/// A finished attempt by the doer.
pub struct Episode {
    pub recording: Vec<RecordedStep>,
    pub turns: Vec<Turn>,
    pub outputs: Outputs,
    pub site: Site,
    pub score: i32,

    /// Why the attempt failed, for the user. It is `None` if the contract held.
    pub failure: Option<String>,

    /// What happened, for the teacher. No finding holds a value that the contract expects.
    pub findings: Vec<String>,

    /// The last page of an attempt that failed.
    pub screenshot: Option<Vec<u8>>,

    /// A reason why another attempt would not help.
    pub fatal_error: Option<Rejection>,
}

/// Has the doer attempt one case with the given notes. Then judges the attempt, and cleans up.
pub async fn run_episode(
    job: &Job<'_>,
    agent_context: &AgentContext,
    notes: &Notes,
    case_index: usize,
) -> Result<Episode, Rejection> {
    job.runner.ensure_site_is_clean()?;

    let skill = job.skill();
    let case = &skill.contract().all_cases()[case_index];
    let baseline = job.subject().baseline();
    let recording = baseline.and_then(|baseline| baseline.cases.get(case_index));
    let run_context = job.context.run_context;
    let mut execution =
        Execution::start(run_context, skill, case, recording, ExecutionMode::Model).await?;

    if let Some(first) = skill.steps.first() {
        execution.reach(first, StepPlace::Before(0)).await?;
    }

    // A skill with a route is held to that route's baseline.
    let reviewed_guard = ReviewedGuard::new(job, agent_context, case_index, &execution);
    let open_guard = DefaultGuard::new(&execution);
    let policy: &dyn ActionPolicy = if skill.steps.is_empty() {
        &open_guard
    } else {
        &reviewed_guard
    };

    let strategy = notes.strategy();
    let task = Assignment {
        guide: notes.guide.as_deref(),
        strategy: strategy.as_deref(),
        ..Assignment::new(purpose_of(job), skill, case, policy)
    };
    let attempt = agent::run_attempt(agent_context, &task, &mut execution).await;

    let mut episode = conclude(job, case, attempt.ending, &mut execution).await;
    episode.recording = attempt.steps;
    episode.turns = attempt.turns;
    if episode.fatal_error.is_none() {
        let goal = &skill.contract().goal;
        lessons::review_and_store(agent_context, goal, &execution.site, attempt.lessons).await;
    }
    Ok(episode)
}

/// Judges an attempt and cleans up after it. Returns its episode, without the steps and the turns.
async fn conclude(
    job: &Job<'_>,
    case: &Case,
    ending: Ending,
    execution: &mut Execution<'_>,
) -> Episode {
    let skill = job.skill();

    // An `allow` contract is about what comes after the irreversible step, so only the proof's last
    // trial can judge it.
    let is_unjudged = matches!(ending, Ending::Previewed(_))
        && skill.contract().irreversible == Irreversible::Allow;
    let verdict = if !ending.is_complete() {
        Err(Fault::Ineffective(ending.to_string()))
    } else if is_unjudged {
        Ok(())
    } else {
        execution.judge(case, None).await
    };

    let tally = execution.tally(case).await;
    let mut episode = Episode {
        recording: Vec::new(),
        turns: Vec::new(),
        outputs: execution.scope.outputs.clone(),
        site: execution.site.clone(),
        score: MAX_SCORE,
        failure: None,
        findings: vec![format!("The attempt ended: {ending}.")],
        screenshot: None,
        fatal_error: None,
    };

    if let Err(fault) = &verdict {
        let unmet = describe_unmet(case, &tally, &episode.outputs);
        if unmet.is_empty() && ending.is_complete() {
            episode
                .findings
                .push(describe_wrong_shape(&episode.outputs));
        }
        episode.findings.extend(unmet);
        episode.failure = Some(fault.to_string());
        episode.score = partial_score(skill, &ending, &tally, &episode.outputs);
        episode.screenshot = execution.screenshot().await;
        episode.fatal_error = access_refusal(execution, fault).await;
    }

    let route_ending = if verdict.is_ok() && !is_unjudged {
        RouteEnding::Passed
    } else {
        RouteEnding::FailedOffRoute
    };
    let cleanup = execution
        .run_cleanup(&skill.cleanup, route_ending, IrreversibleSteps::Skip)
        .await;
    if let Some(failure) = cleanup.failure {
        job.runner.record_failed_cleanup(skill.id(), &failure);
    }
    execution.stop_test(None).await;
    execution.save_session_or_warn().await;

    match ending {
        Ending::Halted { cause, message, .. } => {
            episode.fatal_error = Some(Rejection::Interrupted { cause, message });
        }
        Ending::Model(error) => episode.fatal_error = Some(error.into()),
        _ => {}
    }
    episode
}

/// Returns a rejection if the fault comes from a bot wall or a refused sign-in.
async fn access_refusal(execution: &Execution<'_>, fault: &Fault) -> Option<Rejection> {
    let failure = execution.diagnose(fault, None).await;
    match failure.cause {
        Cause::Blocked | Cause::Login => Some(Rejection::Interrupted {
            cause: failure.cause,
            message: failure.message,
        }),
        _ => None,
    }
}

/// Scores an attempt that failed by how far it got.
fn partial_score(skill: &Skill, ending: &Ending, tally: &ContractTally, outputs: &Outputs) -> i32 {
    let wanted_outputs = skill.outputs();
    let scorecard = Scorecard {
        outputs: Fraction::of(wanted_outputs.iter().map(|name| outputs.contains_key(name))),
        expectations: Fraction::of(tally.met.iter().copied()),
        finished: ending.is_complete(),
        forbidden: tally.forbidden,
    };
    scorecard.score()
}

fn purpose_of(job: &Job<'_>) -> Purpose {
    if job.changes_text() {
        return Purpose::Run;
    }
    match job.request.aim {
        Aim::Learn if job.request.is_drafting => Purpose::Draft,
        Aim::Learn => Purpose::Learn,
        Aim::Repair => Purpose::Repair,
        Aim::Optimize(Objective::Latency) => Purpose::Latency,
        Aim::Optimize(Objective::Turns) => Purpose::Turns,
        Aim::Optimize(Objective::Reliability) => Purpose::Reliability,
    }
}
