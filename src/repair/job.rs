//! From a job to a proven change, or to the reason why there is none. The cheapest way goes first.

use std::panic::AssertUnwindSafe;
use std::sync::{Mutex, PoisonError};

use futures::FutureExt;
use serde::Serialize;
use tokio::time::Instant;

use super::lab::{Rejection, TrialRunner};
use super::{Submitted, learning, repair, search, submission};
use crate::agent::{AgentContext, RecordedStep};
use crate::model::Budget;
use crate::outcome::{Aim, Iteration, Repair, RepairOutcome, RepairReport, Study};
use crate::runner::{Baseline, RunContext};
use crate::secret::{Scrubbed, scrub};
use crate::skills::{Mode, Skill};

#[derive(Clone, Copy)]
pub struct Patient<'a> {
    pub skill: &'a Skill,
    pub baseline: Option<&'a Baseline>,
}

pub struct Job<'a> {
    pub aim: Aim,
    pub run_context: &'a RunContext,
    pub patient: Patient<'a>,
    /// Skills that share a route with it, which a repair of that route must not break.
    pub others: Vec<Patient<'a>>,
    /// Further such skills, which are paused or held and so may not be tried.
    pub resting: Vec<&'a Skill>,
    /// For a repair, the case that failed.
    pub case: usize,
    /// Whether one last trial may take an irreversible step, where the contract allows it.
    pub may_commit: bool,
    /// The repair that was found before. It stands for as long as it passes.
    pub earlier: Option<&'a Repair>,
    /// With this, nothing is searched for.
    pub submitted: Option<Submitted<'a>>,
    pub budget: &'a Budget,
    pub progress: &'a (dyn Fn(&str) + Sync),
    /// Without this, there is only search.
    pub model_help: Option<ModelHelp<'a>>,
}

/// A model's part in a job.
pub struct ModelHelp<'a> {
    pub agent_context: &'a AgentContext,
    pub on_iteration: &'a (dyn Fn(&Iteration) + Sync),
    /// It goes to the teacher, for one more attempt.
    pub request: Option<ChangeRequest>,
    /// Steps that have done the job once already. They are tried before the doer is.
    pub seed: Vec<RecordedStep>,
    /// The contract is a new draft, which will expect whatever outputs the route reads.
    pub is_drafting: bool,
}

/// What a maintainer asked of a proposal.
#[derive(Serialize)]
pub struct ChangeRequest {
    pub diff: String,
    pub text: String,
}

pub async fn carry_out(job: Job<'_>) -> RepairReport {
    let (lab, time, iterations) = (
        TrialRunner::new(job.run_context, job.progress),
        job.budget.time,
        Mutex::default(),
    );
    // A repair meets pages that nobody foresaw. A bug in it must not take the daemon, and the alert, with it.
    let work = AssertUnwindSafe(find(&lab, &job, &iterations)).catch_unwind();
    let found = match tokio::time::timeout(time.0, work).await {
        Ok(Ok(found)) => found,
        Ok(Err(_)) => Err(Rejection::outright(
            "the repair met a bug of ours, which the log names",
        )),
        Err(_) => Err(Rejection::outright(format!(
            "it reached the budget's limit of `time: {time}`, after {} trials",
            lab.trials()
        ))),
    };
    let iterations = iterations
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner);
    let study = match &job.model_help {
        Some(model_help) => close(model_help.agent_context, iterations).await,
        None => None,
    };
    let cause = found.as_ref().err().and_then(|declined| declined.cause);
    let result = match found {
        Ok(repair) => RepairOutcome::Repaired(Box::new(Repair {
            study: study.clone().or(repair.study),
            ..repair
        })),
        Err(declined) => RepairOutcome::NotRepaired(scrub(declined.reason)),
    };
    RepairReport {
        result,
        trials: lab.trials(),
        study,
        cause,
        committed: lab.has_committed.into_inner(),
    }
}

async fn find(
    lab: &TrialRunner<'_>,
    job: &Job<'_>,
    iterations: &Mutex<Vec<Iteration>>,
) -> Result<Repair, Rejection> {
    let (skill, mut searched) = (job.patient.skill, None);
    if let Some(earlier) = job.earlier
        && repair::still_passes(lab, skill, earlier).await?
    {
        return Ok(earlier.clone());
    }
    if let Some(candidate) = job.submitted {
        return submission::proven(lab, job, candidate).await;
    }
    let is_requested = job
        .model_help
        .as_ref()
        .is_some_and(|model_help| model_help.request.is_some());
    if job.aim == Aim::Repair && skill.mode() == Mode::Route && !is_requested {
        match by_search(lab, job).await {
            Err(declined) if !declined.is_final && job.model_help.is_some() => {
                searched = Some(declined.reason)
            }
            settled => return settled,
        }
    }
    let model_help = job
        .model_help
        .as_ref()
        .ok_or_else(|| Rejection::outright("only a model can do this, and none is set"))?;
    let taught = async {
        if job.aim == Aim::Repair {
            model_help
                .agent_context
                .meter
                .begin_repair(skill.id())
                .await?;
        }
        learning::learn(lab, job, model_help, iterations).await
    };
    taught.await.map_err(|declined| match searched {
        Some(first) => Rejection {
            reason: format!(
                "{}. Then a model tried: {}",
                first.trim_end_matches('.'),
                declined.reason
            ),
            ..declined
        },
        None => declined,
    })
}

async fn by_search(lab: &TrialRunner<'_>, job: &Job<'_>) -> Result<Repair, Rejection> {
    // The rest of the time is for the proof, and for the model if there is one.
    let share = if job.model_help.is_some() { 0.4 } else { 0.8 };
    let draft = search::search(
        lab,
        job.patient,
        Instant::now() + job.budget.time.0.mul_f64(share),
    )
    .await?;
    // The last amendment is needed: the search has just seen the route fail without it.
    let doubtful = draft.0.len().saturating_sub(1);
    repair::proven(
        lab,
        job,
        search::cut_down(lab, job.patient, draft, doubtful).await?,
    )
    .await
}

/// Gives nothing if no model was called.
async fn close(
    agent_context: &AgentContext,
    iterations: Vec<Iteration>,
) -> Option<Scrubbed<Study>> {
    if let Err(error) = agent_context.meter.end_repair().await {
        tracing::warn!("the repair's budget was not closed: {error}");
    }
    let evidence = agent_context.journal.folder.to_string_lossy().into_owned();
    let study = Some(Study {
        evidence,
        iterations,
        spend: agent_context.meter.spend(),
    })
    .filter(|study| study.spend.calls > 0)?;
    agent_context.journal.keep("study.json", &study);
    Some(Scrubbed::new(&study))
}
