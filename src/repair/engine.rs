//! The entry point, which goes from a request to a proven change or to the reason why there is
//! none.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use tokio::time::Instant;

use super::job::Job;
use super::learning::{self, IterationLog};
use super::rejection::Rejection;
use super::request::{RepairContext, RepairRequest};
use super::{proof, search, submission};
use crate::agent::AgentContext;
use crate::outcome::{Aim, Iteration, Repair, RepairOutcome, RepairReport, Study};
use crate::secret::{Scrubbed, scrub};
use crate::skills::Mode;

/// The share of the budget's time that search may use. The rest is for the proof.
const SEARCH_SHARE: f64 = 0.8;

/// The share of the budget's time that search may use when a model may have to follow it.
const SEARCH_SHARE_BEFORE_MODEL: f64 = 0.4;

/// Looks for the change that `request` asks for, and proves it. This writes none of the user's
/// files.
pub async fn run<'a>(request: RepairRequest<'a>, context: RepairContext<'a>) -> RepairReport {
    let job = Job::new(request, context);
    let log = IterationLog::default();

    let found = find_within_budget(&job, &log).await;
    let study = match job.request.agent_context {
        Some(agent_context) => close_study(agent_context, log.into_iterations()).await,
        None => None,
    };

    let cause = found.as_ref().err().and_then(Rejection::cause);
    let result = match found {
        Ok(mut repair) => {
            // An earlier repair that still passes keeps the study that found it.
            if study.is_some() {
                repair.study.clone_from(&study);
            }
            RepairOutcome::Repaired(Box::new(repair))
        }
        Err(rejection) => RepairOutcome::NotRepaired(scrub(rejection.to_string())),
    };

    RepairReport {
        result,
        trials: job.runner.trial_count(),
        study,
        cause,
        committed: job.runner.has_committed(),
    }
}

async fn find_within_budget(job: &Job<'_>, log: &IterationLog) -> Result<Repair, Rejection> {
    let limit = job.context.budget.time;

    // A repair meets pages that nobody foresaw. A bug in it must not take down the daemon, and the
    // alert with it.
    let work = AssertUnwindSafe(find(job, log)).catch_unwind();

    match tokio::time::timeout(limit.0, work).await {
        Ok(Ok(found)) => found,
        Ok(Err(_panic)) => Err(Rejection::Panicked),
        Err(_elapsed) => Err(Rejection::OutOfTime {
            limit: limit.to_string(),
            trials: job.runner.trial_count(),
        }),
    }
}

/// Tries each way to a repair, the cheapest first.
async fn find(job: &Job<'_>, log: &IterationLog) -> Result<Repair, Rejection> {
    let request = &job.request;

    if let Some(earlier) = request.earlier
        && proof::still_passes(job, earlier).await?
    {
        return Ok(earlier.clone());
    }
    if let Some(submitted) = request.submission {
        return submission::prove(job, submitted).await;
    }

    let can_search = request.aim == Aim::Repair
        && job.skill().mode() == Mode::Route
        && request.change_request.is_none();
    if !can_search {
        return find_with_model(job, log).await;
    }

    let search_rejection = match find_by_search(job).await {
        Ok(repair) => return Ok(repair),
        Err(rejection) => rejection,
    };
    if search_rejection.is_final() || request.agent_context.is_none() {
        return Err(search_rejection);
    }

    find_with_model(job, log)
        .await
        .map_err(|model_rejection| Rejection::SearchAndModelFailed {
            search: Box::new(search_rejection),
            model: Box::new(model_rejection),
        })
}

async fn find_by_search(job: &Job<'_>) -> Result<Repair, Rejection> {
    let share = match job.request.agent_context {
        Some(_) => SEARCH_SHARE_BEFORE_MODEL,
        None => SEARCH_SHARE,
    };
    let deadline = Instant::now() + job.context.budget.time.0.mul_f64(share);
    let candidate = search::search(job, deadline).await?;

    // The last edit is needed: the search has just seen the route fail without it.
    let doubtful_edits = candidate.edits.len().saturating_sub(1);
    let candidate = search::minimize(job, candidate, doubtful_edits).await?;
    proof::prove_repair(job, &candidate).await
}

async fn find_with_model(job: &Job<'_>, log: &IterationLog) -> Result<Repair, Rejection> {
    let Some(agent_context) = job.request.agent_context else {
        return Err(Rejection::NoModel);
    };
    if job.request.aim == Aim::Repair {
        agent_context.meter.begin_repair(job.skill().id()).await?;
    }
    learning::learn(job, agent_context, log).await
}

/// Closes the repair's budget and saves what the models did. Returns `None` if no model was called.
async fn close_study(
    agent_context: &AgentContext,
    iterations: Vec<Iteration>,
) -> Option<Scrubbed<Study>> {
    if let Err(error) = agent_context.meter.end_repair().await {
        tracing::warn!("the repair's budget was not closed: {error}");
    }

    let spend = agent_context.meter.spend();
    if spend.calls == 0 {
        return None;
    }

    let study = Study {
        evidence: agent_context.journal.folder.to_string_lossy().into_owned(),
        iterations,
        spend,
    };
    agent_context.journal.save_json("study.json", &study);
    Some(Scrubbed::new(&study))
}
