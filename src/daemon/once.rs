//! `serve --once`: one round, from the checks that are due through to proposals and alerts.

use std::pin::pin;
use std::time::Duration;

use futures::StreamExt;
use futures::future::join_all;
use strum::IntoEnumIterator;
use tokio::time::{sleep, timeout};

use super::cluster::Claims;
use super::slot::serve_slot;
use super::tasks::{Mode, Outcome, Stage, Task};
use crate::alerts::Message;
use crate::clock::{self, Backoff};
use crate::health::{ProposalState, WAIT_FOR_REPAIR};
use crate::records::RunRecord;
use crate::secret::{Scrubbed, scrub};
use crate::services::{ServiceError, Services, run_concurrently};

const MAX_PROPOSAL_ATTEMPTS: usize = 3;

/// A proposal with a longer `Retry-After` is left to the next round.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(90);

/// Added to a wait, so that the time waited for has surely passed.
const RETRY_MARGIN: Duration = Duration::from_millis(10);

/// Which skills a round checks. Drafts and suspended skills are never among them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Selection {
    Due,
    All,
}

/// What one round did.
pub struct Round {
    pub checks: Vec<RunRecord>,
    pub delivered: Vec<Message>,

    /// The reason for each proposal or message that did not go out.
    pub undelivered: Vec<Scrubbed>,
}

/// Runs one round, and raises the alarm if the store fails.
pub async fn run_round(services: &Services, selection: Selection) -> Result<Round, ServiceError> {
    let round = run_stages(services, selection).await;
    if let Err(ServiceError::Store(error)) = &round {
        services.store_alarm().raise(error).await;
    }
    round
}

async fn run_stages(services: &Services, selection: Selection) -> Result<Round, ServiceError> {
    let services = &prepare(services).await?;

    // Errors of checks, repairs and proposals are returned last, so that none holds back an alert.
    let checks = run_checks(services, selection).await;

    let mut delivered = Vec::new();
    let mut follow_up = pin!(async {
        let repaired = run_stage(services, Stage::Repair).await;
        let proposed = propose_with_retries(services).await;
        repaired.and(proposed)
    });
    let failed_proposals = tokio::select! {
        result = &mut follow_up => result,
        () = alerts_have_waited_enough(services) => {
            let (early_alerts, result) = tokio::join!(notify(services), follow_up);
            delivered = early_alerts?;
            result
        }
    };
    delivered.extend(notify(services).await?);

    if let Err(error) = run_stage(services, Stage::AfterAlerts).await {
        tracing::error!("cannot back up the store: {error}");
    }
    let checks = checks?;
    let failed_proposals = failed_proposals?;
    run_stage(services, Stage::AfterSuccess).await?;

    Ok(Round {
        checks,
        delivered,
        undelivered: undelivered(services, &failed_proposals).await?,
    })
}

/// Runs the selected checks. An error in one is returned once all have ended.
async fn run_checks(
    services: &Services,
    selection: Selection,
) -> Result<Vec<RunRecord>, ServiceError> {
    let ids = match selection {
        Selection::All => services.workspace().select(&[])?,
        Selection::Due => services.scheduling().due_skills(clock::now()).await?.ids,
    };
    let results: Vec<_> =
        run_concurrently(services.workspace(), &ids, |id| serve_slot(services, id))
            .collect()
            .await;

    let mut records = Vec::new();
    for result in results {
        records.extend(result?);
    }
    Ok(records)
}

/// Runs each task of a stage until it has no more work. Returns whether one changed the files.
async fn run_stage(services: &Services, stage: Stage) -> Result<bool, ServiceError> {
    let mut files_changed = false;
    for task in Task::iter().filter(|task| task.stage() == Some(stage)) {
        let mut outcome = Outcome::MayHaveMore;
        while outcome == Outcome::MayHaveMore {
            outcome = task.run(services, Mode::SingleRound).await?;
        }
        files_changed |= outcome == Outcome::FilesChanged;
    }
    Ok(files_changed)
}

/// Does what comes before the checks, and returns the services over the updated files.
async fn prepare(services: &Services) -> Result<Services, ServiceError> {
    let files_changed = run_stage(services, Stage::BeforeChecks).await?;
    let (services, mistakes) = if files_changed {
        services.reloaded_with_working_channels()
    } else {
        (services.clone(), Vec::new())
    };

    services.notices().update_for_files(&mistakes).await?;
    services.delivery().follow_edited_webhooks().await?;

    // This round runs the checks itself, so it takes over what an earlier leader gave to workers.
    Claims::new(&services).remove_unstarted().await?;
    Ok(services)
}

/// Alerts wait for repairs and their pull requests, so that one message can say it all. They do not
/// wait for a slow GitHub.
async fn alerts_have_waited_enough(services: &Services) {
    let github_is_slow = services.proposals().github_is_slow();
    let _ = timeout(WAIT_FOR_REPAIR, github_is_slow.notified()).await;
}

/// Writes and sends all messages, and returns those that were delivered.
async fn notify(services: &Services) -> Result<Vec<Message>, ServiceError> {
    run_stage(services, Stage::Notify).await?;

    let delivery = services.delivery();
    let channels = delivery.due_channels(Backoff::Skip).await?;
    let results = join_all(
        channels
            .iter()
            .map(|channel| delivery.deliver(channel, Backoff::Skip)),
    )
    .await;

    let mut delivered = Vec::new();
    for result in results {
        delivered.extend(result?);
    }
    Ok(delivered)
}

/// Opens the proposals that are due, and returns those that still failed at the last attempt.
async fn propose_with_retries(services: &Services) -> Result<Vec<ProposalState>, ServiceError> {
    let proposals = services.proposals();
    let mut attempts = 0;
    loop {
        run_stage(services, Stage::Propose).await?;
        attempts += 1;

        let failed = proposals.failed().await?;
        let Some(wait) = failed.iter().map(time_until_retry).max() else {
            return Ok(failed);
        };
        if attempts == MAX_PROPOSAL_ATTEMPTS || wait > MAX_RETRY_AFTER {
            return Ok(failed);
        }

        if !wait.is_zero() {
            proposals.github_is_slow().notify_one();
        }
        sleep(wait + RETRY_MARGIN).await;
    }
}

/// Returns what is left of the wait that GitHub asked for.
fn time_until_retry(state: &ProposalState) -> Duration {
    match state {
        ProposalState::Failed {
            not_before: Some(time),
            ..
        } => (*time - clock::now()).to_std().unwrap_or_default(),
        _ => Duration::ZERO,
    }
}

async fn undelivered(
    services: &Services,
    failed_proposals: &[ProposalState],
) -> Result<Vec<Scrubbed>, ServiceError> {
    let mut reasons: Vec<Scrubbed> = failed_proposals
        .iter()
        .filter_map(ProposalState::obstacle)
        .cloned()
        .collect();

    for entry in services.delivery().unsent().await? {
        if !entry.is_abandoned
            && let Some(refusal) = entry.last_failure
        {
            reasons.push(scrub(format!("{}: {}", entry.channel, refusal.error)));
        }
    }
    Ok(reasons)
}
