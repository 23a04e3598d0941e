//! `serve --once`: one round, from the checks that are due through to proposals and alerts.

use std::time::Duration;

use futures::StreamExt;
use futures::future::join_all;
use strum::IntoEnumIterator;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::cluster::Claims;
use super::repairs::repair_all_due;
use super::slot::serve_slot;
use super::tasks::{Mode, Outcome, Stage, Task};
use crate::alerts::Message;
use crate::clock::{self, Backoff};
use crate::health::ProposalState;
use crate::records::RunRecord;
use crate::secret::{Scrubbed, scrub};
use crate::services::notifications::Grouping;
use crate::services::{ServiceError, Services, run_concurrently};

const MAX_PROPOSAL_ATTEMPTS: usize = 3;

/// A proposal with a longer `Retry-After` is left to the next round.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(90);

/// Added to a wait, so that the time waited for has surely passed.
const RETRY_MARGIN: Duration = Duration::from_millis(10);

/// How often a long round looks for alerts that have waited long enough.
const OVERDUE_POLL_INTERVAL: Duration = Duration::from_secs(5);

/// While slow repairs go on, those that are done are proposed this often.
const PROPOSE_INTERVAL: Duration = Duration::from_secs(20);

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
    let work_is_done = CancellationToken::new();
    let work = async {
        let checks = run_checks(services, selection).await;
        let repaired = repair_and_propose_meanwhile(services).await;
        let followed_up = run_stage(services, Stage::Repair).await;
        let proposed = propose_with_retries(services).await;
        work_is_done.cancel();
        (checks, repaired.and(followed_up).and(proposed))
    };
    let ((checks, failed_proposals), early_alerts) =
        tokio::join!(Box::pin(work), send_early_alerts(services, &work_is_done));

    let mut delivered = early_alerts?;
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
    let environments = services.of_served_environments();
    let mut rounds = Vec::new();
    for environment in &environments {
        rounds.push((
            environment,
            select(environment, selection, environments.len()).await?,
        ));
    }

    let mut results = Vec::new();
    for (services, ids) in rounds {
        let checks = run_concurrently(services.workspace(), &ids, |id| serve_slot(services, id));
        results.extend(checks.collect::<Vec<_>>().await);
    }

    let mut records = Vec::new();
    for result in results {
        records.extend(result?);
    }
    Ok(records)
}

/// Returns the skills to check in one of the round's environments.
async fn select(
    services: &Services,
    selection: Selection,
    environment_count: usize,
) -> Result<Vec<String>, ServiceError> {
    if selection == Selection::Due {
        return Ok(services.scheduling().due_skills(clock::now()).await?.ids);
    }

    // Among several environments, the schedules say where a skill runs. With none, that is the default.
    let workspace = services.workspace();
    let mut ids = workspace.select(&[])?;
    if environment_count > 1 {
        ids.retain(|id| {
            let is_unscheduled =
                workspace.is_default_environment() && !workspace.is_scheduled_anywhere(id);
            is_unscheduled || !workspace.timetable(id).is_empty()
        });
    }
    Ok(ids)
}

async fn repair_and_propose_meanwhile(services: &Services) -> Result<(), ServiceError> {
    let repairs_are_done = CancellationToken::new();
    let repairs = async {
        let repaired = repair_all_due(services).await;
        repairs_are_done.cancel();
        repaired
    };
    let proposals = async {
        while repairs_are_done
            .run_until_cancelled(sleep(PROPOSE_INTERVAL))
            .await
            .is_some()
        {
            services.proposals().publish_due(Backoff::Respect).await?;
        }
        Ok(())
    };

    let (repaired, proposed) = tokio::join!(repairs, proposals);
    repaired.and(proposed)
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
    for environment in services.of_served_environments() {
        Claims::new(&environment).remove_unstarted().await?;
    }
    Ok(services)
}

/// Sends the alerts that cannot wait until `work_is_done`, and returns those that were delivered.
///
/// Alerts wait for repairs and their pull requests, so that one message can say it all. They wait
/// neither for a slow GitHub, nor for longer than a daemon's would.
async fn send_early_alerts(
    services: &Services,
    work_is_done: &CancellationToken,
) -> Result<Vec<Message>, ServiceError> {
    let github_is_slow = services.proposals().github_is_slow();
    let mut delivered = Vec::new();
    let mut has_given_up_on_github = false;
    loop {
        tokio::select! {
            () = work_is_done.cancelled() => return Ok(delivered),
            () = github_is_slow.notified(), if !has_given_up_on_github => {
                has_given_up_on_github = true;
                delivered.extend(notify(services).await?);
            }
            () = sleep(OVERDUE_POLL_INTERVAL) => {
                for environment in services.of_served_environments() {
                    environment.outbox_writer().write_messages(clock::now(), Grouping::DuringRound).await?;
                }
                delivered.extend(deliver(services, Backoff::Respect).await?);
            }
        }
    }
}

/// Writes and sends all messages, and returns those that were delivered.
async fn notify(services: &Services) -> Result<Vec<Message>, ServiceError> {
    run_stage(services, Stage::Notify).await?;
    deliver(services, Backoff::Skip).await
}

async fn deliver(services: &Services, backoff: Backoff) -> Result<Vec<Message>, ServiceError> {
    let delivery = services.delivery();
    let channels = delivery.due_channels(backoff).await?;
    let results = join_all(
        channels
            .iter()
            .map(|channel| delivery.deliver(channel, backoff)),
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
