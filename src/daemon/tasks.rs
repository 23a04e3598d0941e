//! All the daemon's work apart from running checks and repairs, and delivering messages.
//!
//! `serve` repeats each [`Task`] at its own interval. `serve --once` runs them by [`Stage`].

use std::time::Duration;

use strum::EnumIter;

use super::gauges::publish_gauges;
use super::pacing::POLL_INTERVAL;
use crate::clock::{self, Backoff, Time};
use crate::git::{self, CheckoutUpdate};
use crate::health::{Event, Notice};
use crate::services::notifications::Grouping;
use crate::services::{ServiceError, Services};
use crate::store::{FileLock, StoreError};

/// How long after its start a daemon may hold back an alert about a failure that it has not seen.
const FIRST_CHECKS_TIME: Duration = Duration::from_mins(5);

/// A git remote that cannot be reached is reported only after this long.
const FETCH_FAILURE_GRACE: Duration = Duration::from_hours(1);

/// One kind of work. Within a stage, tasks run in the order of this list.
#[derive(Clone, Copy, PartialEq, Eq, EnumIter)]
pub enum Task {
    Prune,
    UpdateCheckout,

    /// Repairs the cleanups of skills whose routes pass.
    RepairCleanup,

    /// Repairs the guides that are out of date, though their skills pass.
    RepairGuide,

    /// Learns routes for skills that a model runs.
    Learn,

    /// Notes the pull requests that people have merged or closed.
    FollowProposals,

    RetryDeclinedProposals,
    AnswerReviews,
    LearnRequestedSkill,
    Propose,

    /// Raises notices about skills and the disk, and publishes the gauges.
    Monitor,

    WriteMessages,
    BackUp,
    Heartbeat,
}

/// When a task runs in a single round.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    BeforeChecks,
    Repair,
    Propose,
    Notify,
    AfterAlerts,

    /// Only after a round in which nothing went wrong on our side.
    AfterSuccess,
}

/// Which kind of process runs a task.
#[derive(Clone, Copy)]
pub enum Mode {
    /// A daemon can come back to its work, so it waits out back-offs and groups messages.
    Daemon { started_at: Time },

    /// A single round does all that it can now.
    SingleRound,
}

/// What a task has done that its caller must act on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Done,

    /// It has handled one item, and there may be more.
    MayHaveMore,

    /// It has changed the workspace's files.
    FilesChanged,
}

impl Task {
    /// Completes "cannot …" in the log.
    pub fn description(self) -> &'static str {
        match self {
            Self::Prune => "prune",
            Self::UpdateCheckout => "update the checkout",
            Self::RepairCleanup => "repair a cleanup",
            Self::RepairGuide => "repair a guide",
            Self::Learn => "learn",
            Self::FollowProposals => "follow the proposals",
            Self::RetryDeclinedProposals => "retry the declined proposals",
            Self::AnswerReviews => "answer reviews",
            Self::LearnRequestedSkill => "learn a new skill",
            Self::Propose => "propose",
            Self::Monitor => "monitor the skills",
            Self::WriteMessages => "write messages",
            Self::BackUp => "back up the store",
            Self::Heartbeat => "send the heartbeat",
        }
    }

    /// Returns how long a daemon waits before it runs the task again.
    pub fn interval(self) -> Duration {
        match self {
            Self::Prune | Self::RetryDeclinedProposals => Duration::from_mins(10),
            Self::UpdateCheckout
            | Self::RepairCleanup
            | Self::RepairGuide
            | Self::Learn
            | Self::FollowProposals
            | Self::AnswerReviews => Duration::from_mins(1),
            Self::BackUp => Duration::from_secs(10),
            Self::Monitor => Duration::from_secs(5),
            Self::LearnRequestedSkill | Self::Propose | Self::WriteMessages | Self::Heartbeat => {
                POLL_INTERVAL
            }
        }
    }

    /// Returns when a single round runs the task, or `None` if only a daemon does.
    pub fn stage(self) -> Option<Stage> {
        match self {
            Self::Prune | Self::UpdateCheckout => Some(Stage::BeforeChecks),
            Self::RepairCleanup
            | Self::RepairGuide
            | Self::Learn
            | Self::FollowProposals
            | Self::RetryDeclinedProposals
            | Self::AnswerReviews => Some(Stage::Repair),
            Self::Propose => Some(Stage::Propose),
            Self::Monitor | Self::WriteMessages => Some(Stage::Notify),
            Self::BackUp => Some(Stage::AfterAlerts),
            Self::Heartbeat => Some(Stage::AfterSuccess),
            // Requests come through the API, which a single round does not serve.
            Self::LearnRequestedSkill => None,
        }
    }

    /// Runs the task once: for the workspace, or in each environment if those have work of their own.
    pub async fn run(self, services: &Services, mode: Mode) -> Result<Outcome, ServiceError> {
        if !matches!(self, Self::Prune | Self::WriteMessages) {
            return self.run_in(services, mode).await;
        }
        for environment in services.of_served_environments() {
            self.run_in(&environment, mode).await?;
        }
        Ok(Outcome::Done)
    }

    async fn run_in(self, services: &Services, mode: Mode) -> Result<Outcome, ServiceError> {
        let (backoff, grouping) = match mode {
            Mode::Daemon { started_at } if clock::now() < started_at + FIRST_CHECKS_TIME => {
                (Backoff::Respect, Grouping::AfterStart(started_at))
            }
            Mode::Daemon { .. } => (Backoff::Respect, Grouping::Wait),
            Mode::SingleRound => (Backoff::Skip, Grouping::Immediate),
        };

        match self {
            Self::Prune => services.retention().prune(clock::now()).await?,
            Self::UpdateCheckout => return update_checkout(services).await,
            Self::RepairCleanup => {
                return services
                    .cleanup_repairs()
                    .repair_next()
                    .await
                    .map(outcome_of_one_item);
            }
            Self::RepairGuide => {
                return services
                    .guide_repairs()
                    .repair_next()
                    .await
                    .map(outcome_of_one_item);
            }
            Self::Learn => {
                return services
                    .learning()
                    .promote_next()
                    .await
                    .map(outcome_of_one_item);
            }
            Self::FollowProposals => services.proposals().note_ended().await?,
            Self::RetryDeclinedProposals => services.proposals().retry_declined().await?,
            Self::AnswerReviews => services.reviews().answer_all().await?,
            Self::LearnRequestedSkill => {
                return services
                    .skill_requests()
                    .learn_next()
                    .await
                    .map(outcome_of_one_item);
            }
            Self::Propose => services.proposals().publish_due(backoff).await?,
            Self::Monitor => monitor(services, mode).await?,
            Self::WriteMessages => {
                if grouping != Grouping::Immediate {
                    services.incidents().recheck_after_recovery().await?;
                }
                services
                    .outbox_writer()
                    .write_messages(clock::now(), grouping)
                    .await?
            }
            Self::BackUp => services.backups().back_up_if_due().await?,
            Self::Heartbeat => send_heartbeat(services).await?,
        }
        Ok(Outcome::Done)
    }
}

fn outcome_of_one_item(found_work: bool) -> Outcome {
    if found_work {
        Outcome::MayHaveMore
    } else {
        Outcome::Done
    }
}

async fn monitor(services: &Services, mode: Mode) -> Result<(), ServiceError> {
    let watching_since = match mode {
        Mode::Daemon { started_at } => {
            publish_gauges(services).await?;
            started_at
        }
        Mode::SingleRound => Time::UNIX_EPOCH,
    };

    for environment in services.of_served_environments() {
        environment
            .notices()
            .update_for_skills(watching_since, clock::now())
            .await?;
    }
    Ok(services.notices().update_for_disk().await?)
}

async fn send_heartbeat(services: &Services) -> Result<(), ServiceError> {
    if let Some(heartbeat) = services.channels().heartbeat()?
        && let Err(refusal) = heartbeat.ping().await
    {
        tracing::warn!("the heartbeat failed: {refusal}");
    }
    Ok(())
}

/// Fast-forwards the workspace's git checkout, and raises a notice if that cannot be done.
async fn update_checkout(services: &Services) -> Result<Outcome, ServiceError> {
    let Some(update) = fast_forward(services).await? else {
        return Ok(Outcome::Done);
    };

    let notices = services.records().notices();
    match &update {
        CheckoutUpdate::Blocked(reason) => {
            let mut notice = Notice::new(Event::Checkout, None, reason, clock::now());
            notice.fingerprint = reason.clone();
            notices.raise(notice).await?;
        }
        // A failed fetch says nothing about an earlier problem. That notice stays, or it would be
        // forgotten and then sent again.
        CheckoutUpdate::FetchFailed(_) if notices.is_raised(Event::Checkout).await? => {}
        CheckoutUpdate::FetchFailed(reason) => {
            let mut notice = Notice::new(
                Event::Checkout,
                None,
                reason,
                clock::now() + FETCH_FAILURE_GRACE,
            );
            notice.fingerprint.clear();
            notices.raise(notice).await?;
        }
        _ => notices.clear(Event::Checkout).await?,
    }

    if update != CheckoutUpdate::FastForwarded {
        return Ok(Outcome::Done);
    }
    tracing::info!("fast-forwarded the checkout");
    Ok(Outcome::FilesChanged)
}

/// Fast-forwards the checkout. Returns `None` if another process that shares the folder is doing
/// so, since two at once would fail on git's own locks.
pub async fn fast_forward(services: &Services) -> Result<Option<CheckoutUpdate>, StoreError> {
    let workspace = services.workspace();
    let Some(_lock) = FileLock::try_take(&workspace.state.lock_path("checkout")?)? else {
        return Ok(None);
    };

    let credentials = services.proposals().git_credentials();
    Ok(Some(git::fast_forward(&workspace.root, credentials).await))
}
