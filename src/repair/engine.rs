//! The entry point, which goes from a request to a proven change or to the reason why there is
//! none.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use tokio::time::Instant;

use super::job::Job;
use super::learning::{self, IterationLog};
use super::rejection::Rejection;
use super::request::{RepairContext, RepairRequest};
use super::search::{Search, minimize};
use super::{choice, environments, proof, shared_fix, submission};
use crate::agent::AgentContext;
use crate::outcome::{Aim, Iteration, Repair, RepairOutcome, RepairReport, Study};
use crate::secret::{Scrubbed, scrub};
use crate::skills::Mode;

/// The share of the budget's time that search may use. The rest is for the proof.
const SEARCH_SHARE: f64 = 0.8;

/// The share of the budget's time that search may use when a model may have to follow it.
const SEARCH_SHARE_BEFORE_MODEL: f64 = 0.4;

/// The share of the budget's time that search may use to go on from a model's choice.
const SEARCH_SHARE_AFTER_CHOICE: f64 = 0.1;

/// Looks for the change that `request` asks for, and proves it. This writes none of the user's
/// files.
pub async fn run<'a>(request: RepairRequest<'a>, context: RepairContext<'a>) -> RepairReport {
    let job = Job::new(request, context);
    let log = IterationLog::default();
    let mut search = Search::new(&job);

    let found = find_within_budget(&job, &mut search, &log).await;
    let study = match job.request.agent_context {
        Some(agent_context) => close_study(agent_context, log.into_iterations()).await,
        None => None,
    };

    let cause = found.as_ref().err().and_then(Rejection::cause);
    let (suggestion, pictures) = match &found {
        Ok(_) | Err(Rejection::Recovered) => None,
        Err(_) => search.summary.to_suggestion(job.skill()),
    }
    .unzip();

    let result = match found {
        Ok(mut repair) => {
            // An earlier repair that still passes keeps the study that found it.
            if study.is_some() {
                repair.study.clone_from(&study);
            }
            RepairOutcome::Repaired(Box::new(repair))
        }
        // The check has passed too, so there is nothing to tell.
        Err(Rejection::TextRecovered) if job.request.has_passed => RepairOutcome::Healthy,
        Err(rejection) => RepairOutcome::NotRepaired(scrub(rejection.to_string())),
    };

    RepairReport {
        result,
        trials: job.runner.trial_count(),
        study,
        cause,
        committed: job.runner.has_committed(),
        suggestion: suggestion.as_ref().map(Scrubbed::new),
        pictures: pictures.unwrap_or_else(|| job.pictures.lock().clone()),
    }
}

async fn find_within_budget(
    job: &Job<'_>,
    search: &mut Search<'_>,
    log: &IterationLog,
) -> Result<Repair, Rejection> {
    let limit = job.context.budget.time;

    // A repair meets pages that nobody foresaw. A bug in it must not take down the daemon, and the
    // alert with it.
    let work = AssertUnwindSafe(find_for_all_environments(job, search, log)).catch_unwind();

    match tokio::time::timeout(limit.0, work).await {
        Ok(Ok(found)) => found,
        Ok(Err(_panic)) => Err(Rejection::Panicked),
        Err(_elapsed) => Err(Rejection::OutOfTime {
            limit: limit.to_string(),
            trials: job.runner.trial_count(),
        }),
    }
}

async fn find_for_all_environments(
    job: &Job<'_>,
    search: &mut Search<'_>,
    log: &IterationLog,
) -> Result<Repair, Rejection> {
    let mut repair = find(job, search, log).await?;
    Box::pin(environments::try_in_others(job, &mut repair)).await;
    Ok(repair)
}

/// Tries each way to a repair, the cheapest first.
async fn find(
    job: &Job<'_>,
    search: &mut Search<'_>,
    log: &IterationLog,
) -> Result<Repair, Rejection> {
    let request = &job.request;

    if let Some(fix) = request.shared_fix {
        return Box::pin(shared_fix::prove(job, fix)).await;
    }
    if let Some(earlier) = request.earlier
        && proof::still_passes(job, earlier).await?
    {
        return Ok(earlier.clone());
    }
    if let Some(submitted) = request.submission {
        return submission::prove(job, submitted).await;
    }

    let can_search = request.aim == Aim::Repair
        && (job.skill().mode() == Mode::Route || job.skill().steps_are_calls)
        && request.change_request.is_none();
    if !can_search {
        return find_with_model(job, log).await;
    }

    let share = match request.agent_context {
        Some(_) => SEARCH_SHARE_BEFORE_MODEL,
        None => SEARCH_SHARE,
    };
    let search_rejection = match find_by_search(job, search, share).await {
        Ok(repair) => return Ok(repair),
        Err(rejection) => rejection,
    };

    // The doer does not take the steps of a cleanup.
    let is_cleanup = search
        .summary
        .step
        .as_ref()
        .is_some_and(|step| step.is_cleanup);
    if search_rejection.is_final() || is_cleanup {
        return Err(search_rejection);
    }
    let Some(agent_context) = request.agent_context else {
        return Err(search_rejection);
    };
    let found = find_after_search(job, search, agent_context, log).await;
    found.map_err(|model_rejection| Rejection::SearchAndModelFailed {
        search: Box::new(search_rejection),
        model: Box::new(model_rejection),
    })
}

/// Searches for at most this share of the budget's time, and proves what is found.
async fn find_by_search(
    job: &Job<'_>,
    search: &mut Search<'_>,
    share: f64,
) -> Result<Repair, Rejection> {
    let deadline = Instant::now() + job.context.budget.time.0.mul_f64(share);
    let found = search.run(deadline).await?;
    let candidate = minimize(job, found.candidate, found.doubtful_edits).await?;
    if let Some(common) = Box::pin(environments::candidate_for_all(job, &candidate)).await?
        && let Ok(repair) = Box::pin(proof::prove_repair(job, &common)).await
    {
        return Ok(repair);
    }
    proof::prove_repair(job, &candidate).await
}

/// Asks a model to choose an element, and only if that does not help starts the learning loop.
async fn find_after_search(
    job: &Job<'_>,
    search: &mut Search<'_>,
    agent_context: &AgentContext,
    log: &IterationLog,
) -> Result<Repair, Rejection> {
    agent_context.meter.begin_repair(job.skill().id()).await?;

    let head_start = learning::head_start(job, &search.summary);
    if let Some(element) = choice::choose_element(job, agent_context, &search.summary).await? {
        search.restart_with(element);
        match find_by_search(job, search, SEARCH_SHARE_AFTER_CHOICE).await {
            Ok(repair) => return learning::review_repair(job, agent_context, repair).await,
            Err(rejection) if rejection.is_final() => return Err(rejection),
            Err(_) => {}
        }
    }
    learning::learn(job, agent_context, log, Some(head_start)).await
}

async fn find_with_model(job: &Job<'_>, log: &IterationLog) -> Result<Repair, Rejection> {
    let Some(agent_context) = job.request.agent_context else {
        return Err(Rejection::NoModel);
    };
    if job.request.aim == Aim::Repair {
        agent_context.meter.begin_repair(job.skill().id()).await?;
    }
    learning::learn(job, agent_context, log, None).await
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
