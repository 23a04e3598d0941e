//! One attempt by the doer in a fresh context, and what code makes of it.

use super::findings::{describe_decay, describe_unmet, describe_wrong_shape};
use super::notes::Notes;
use super::reviewed_guard::ReviewedGuard;
use super::score::{Fraction, MAX_SCORE, Scorecard};
use crate::agent::{
    self, ActionPolicy, AgentContext, Assignment, DefaultGuard, Ending, HeadStart, Purpose,
    RecordedStep, Turn,
};
use crate::outcome::{Aim, Cause, Objective, Outputs, Spend};
use crate::repair::job::Job;
use crate::repair::rejection::Rejection;
use crate::runner::{
    ContractTally, Decay, Effort, Execution, ExecutionMode, Fault, IrreversibleSteps, RouteEnding,
    Site, StepPlace,
};
use crate::skills::{Case, Irreversible, Skill};

/// A finished attempt by the doer, or by the user's own agent.
pub struct Episode {
    pub recording: Vec<RecordedStep>,
    pub turns: Vec<Turn>,

    /// The page on which the doer's attempt ended.
    pub last_page: String,

    /// What the user's own agent did, if the attempt was its.
    pub agent_transcript: Option<String>,

    /// What the attempt cost, with a call for each turn. Not every agent reports this.
    pub spend: Option<Spend>,

    /// What shows that the guide is out of date, if the attempt followed one.
    pub decay: Decay,

    /// The site's traps, as lines of a guide.
    pub gotchas: Vec<String>,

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

impl Episode {
    /// Returns an episode of which nothing else is known yet.
    pub fn new(outputs: Outputs, site: Site) -> Self {
        Self {
            recording: Vec::new(),
            turns: Vec::new(),
            last_page: String::new(),
            agent_transcript: None,
            spend: None,
            decay: Decay::default(),
            gotchas: Vec::new(),
            outputs,
            site,
            score: MAX_SCORE,
            failure: None,
            findings: Vec::new(),
            screenshot: None,
            fatal_error: None,
        }
    }

    pub fn turn_count(&self) -> usize {
        match &self.spend {
            Some(spend) if self.agent_transcript.is_some() => spend.calls as usize,
            _ => self.turns.len(),
        }
    }

    /// Adds the doer's attempt at the same job to an agent's episode, for the teacher to read.
    pub fn add_exploration(&mut self, explored: Self) {
        let result = if explored.failure.is_none() {
            "met"
        } else {
            "did not meet"
        };
        self.findings.push(format!(
            "The doer then tried the job in a browser, and {result} the contract."
        ));
        self.turns = explored.turns;
        self.last_page = explored.last_page;

        // The agent cannot tell us that it was turned away, and must not sign in again and again.
        let was_turned_away = |error: &Rejection| error.cause().is_some_and(Cause::risks_lockout);
        self.fatal_error = explored.fatal_error.filter(was_turned_away);
    }
}

/// Returns what the passing checks of a case have taken.
pub fn earlier_efforts<'a>(job: &Job<'a>, case_index: usize) -> &'a [Effort] {
    let baseline = job.subject().baseline();
    let recording = baseline.and_then(|baseline| baseline.cases.get(case_index));
    recording.map_or(&[], |recording| &recording.efforts)
}

/// Has the doer attempt one case with the given notes. Then judges the attempt, and cleans up.
pub async fn run_doer_episode(
    job: &Job<'_>,
    agent_context: &AgentContext,
    notes: &Notes,
    case_index: usize,
    head_start: Option<&HeadStart>,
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
        texts: notes.guide_texts(),
        head_start,
        strategy: strategy.as_deref(),
        ..Assignment::new(purpose_of(job), skill, case, policy)
    };
    let attempt = agent::run_attempt(agent_context, &task, &mut execution).await;

    let mut episode = conclude(job, case, attempt.ending, &mut execution).await;
    episode.recording = attempt.steps;
    episode.turns = attempt.turns;
    episode.last_page = attempt.last_page;
    episode.gotchas = attempt.gotchas;
    if job.changes_text() {
        episode.decay = attempt.guide_use.decay(earlier_efforts(job, case_index));
        episode.findings.extend(describe_decay(&episode.decay));
    }
    episode.spend = attempt.guide_use.spend;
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
    let mut episode = Episode::new(execution.scope.outputs.clone(), execution.site.clone());
    episode
        .findings
        .push(format!("The attempt ended: {ending}."));

    if let Err(fault) = &verdict {
        let unmet = describe_unmet(case, &tally, &episode.outputs);
        if unmet.is_empty() && ending.is_complete() {
            episode
                .findings
                .push(describe_wrong_shape(&episode.outputs));
        }
        episode.findings.extend(unmet);
        episode.failure = Some(fault.to_string());
        episode.score = partial_score(skill, ending.is_complete(), &tally, &episode.outputs);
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
pub fn partial_score(
    skill: &Skill,
    finished: bool,
    tally: &ContractTally,
    outputs: &Outputs,
) -> i32 {
    let wanted_outputs = skill.outputs();
    let scorecard = Scorecard {
        outputs: Fraction::of(wanted_outputs.iter().map(|name| outputs.contains_key(name))),
        expectations: Fraction::of(tally.met.iter().copied()),
        finished,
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
