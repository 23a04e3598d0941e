//! The one `serve` that holds the daemon's lock claims the due checks, queues their jobs, and runs
//! the tasks. Every other `serve` stands by to take over.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use tokio::time::{Instant, sleep};

use super::claims::Claims;
use super::queue::{Job, Queue};
use crate::clock::{self, Time};
use crate::daemon::maintenance::prune_local_files;
use crate::daemon::pacing::{cool_down, repeat};
use crate::daemon::slot::log_check;
use crate::daemon::state::{DaemonState, MAX_ROUND_DURATION};
use crate::daemon::task_loops::run_tasks;
use crate::daemon::tasks::{Task, fast_forward};
use crate::records::Claim;
use crate::services::Services;
use crate::services::notifications::reset_store_alarm;
use crate::store::{DAEMON_LOCK, Lock, Store, StoreError};

/// How many skills are claimed and queued at the same time.
const CLAIM_CONCURRENCY: usize = 4;

/// The rest are claimed at the next poll, so that no poll takes long.
const MAX_CLAIMS_PER_POLL: usize = 2000;

/// Looking for due skills gets one part in this many of the time.
const POLL_TIME_SHARE: u32 = 5;

/// A gauge that is not set again disappears from the metrics.
const GAUGE_REFRESH_INTERVAL: Duration = Duration::from_secs(5);

/// Stands by until this process gets the lock, leads until it loses it, and then starts over.
pub async fn lead_or_stand_by(state: &DaemonState) {
    loop {
        let (mut lock, queue) = tokio::select! {
            elected = wait_for_election(state) => elected,
            () = keep_ready_to_lead(state) => return,
        };

        tracing::info!("leading");
        let mut leader = Leader {
            state,
            queue,
            since: clock::now(),
            queued: HashSet::new(),
            round_started: Instant::now(),
        };
        let lead = async {
            tokio::join!(
                leader.run(),
                Box::pin(run_tasks(state)),
                publish_leadership()
            )
        };

        tokio::select! {
            () = lock.lost() => tracing::warn!("no longer leading, as PostgreSQL went away"),
            _ = lead => {}
        }
    }
}

async fn wait_for_election(state: &DaemonState) -> (Lock, Queue) {
    loop {
        metrics::gauge!("skillkeeper_leading").set(0);

        let attempt = try_to_lead(state.services().store()).await;
        report_store_health(state, attempt.as_ref().err()).await;
        if let Ok(Some(elected)) = attempt {
            return elected;
        }
        state.next_tick().await;
    }
}

async fn try_to_lead(store: &Store) -> Result<Option<(Lock, Queue)>, StoreError> {
    let Some(lock) = store.lock(DAEMON_LOCK, Duration::ZERO).await? else {
        return Ok(None);
    };
    Ok(Some((lock, Queue::open(store).await?)))
}

/// Keeps a standby's checkout current and its disk pruned.
async fn keep_ready_to_lead(state: &DaemonState) {
    let update_checkout = || async {
        fast_forward(&state.services()).await?;
        Ok(())
    };
    let task = Task::UpdateCheckout;
    tokio::join!(
        repeat(task.description(), task.interval(), update_checkout),
        prune_local_files(state)
    );
}

async fn publish_leadership() {
    loop {
        metrics::gauge!("skillkeeper_leading").set(1);
        sleep(GAUGE_REFRESH_INTERVAL).await;
    }
}

/// Raises the alarm if the store has failed, and otherwise notes that it works.
async fn report_store_health(state: &DaemonState, error: Option<&StoreError>) {
    let services = state.services();
    if let Some(error) = error {
        tracing::error!("{error}");
        services.store_alarm().raise(error).await;
    } else {
        state.note_store_answered();
        reset_store_alarm(&services.workspace().state).await;
    }
}

/// One term as leader.
struct Leader<'a> {
    state: &'a DaemonState,
    queue: Queue,
    since: Time,

    /// The claims whose jobs are known to be queued. A leader may die between a claim and its jobs.
    queued: HashSet<String>,

    round_started: Instant,
}

impl Leader<'_> {
    async fn run(&mut self) {
        loop {
            self.state.next_tick().await;

            let result = self.poll(&self.state.services()).await;
            report_store_health(self.state, result.as_ref().err()).await;
            sleep(result.unwrap_or_default()).await;
        }
    }

    /// Queues what is due and ends the claims that have expired. Returns how long to wait.
    async fn poll(&mut self, services: &Services) -> Result<Duration, StoreError> {
        let now = clock::now();
        let started = Instant::now();
        let mut work = Vec::new();
        for services in services.of_served_environments() {
            let open_claims = Claims::new(&services).remove_obsolete().await?;
            let due = services.scheduling().due_skills(now).await?;
            work.push((services, open_claims, due.ids));
        }
        let wait = cool_down(started, POLL_TIME_SHARE);

        self.end_round_if_complete(
            work.iter()
                .flat_map(|(_, open_claims, _)| open_claims.values()),
        );
        for (services, open_claims, due) in work {
            self.queue_checks(&services, &open_claims, due, now).await?;
            self.expire_claims(&services, &open_claims, now).await?;
        }

        metrics::gauge!("skillkeeper_open_claims").set(self.queued.len() as f64);
        Ok(wait)
    }

    /// Queues the open claims that are not known to be queued, and then the skills that are due.
    async fn queue_checks(
        &mut self,
        services: &Services,
        open_claims: &HashMap<String, Claim>,
        due: Vec<String>,
        now: Time,
    ) -> Result<(), StoreError> {
        let mut to_queue = Vec::new();
        for (id, claim) in open_claims {
            if !self.queued.contains(&claim.id) {
                to_queue.push((id.clone(), Some(claim.clone())));
            }
        }
        for id in due {
            if !open_claims.contains_key(&id) {
                to_queue.push((id, None));
            }
        }

        let queued: Vec<String> = stream::iter(to_queue)
            .map(|(id, claim)| self.queue_check(services, id, claim, now))
            .buffered(CLAIM_CONCURRENCY)
            .try_filter_map(async |claim_id| Ok(claim_id))
            .take(MAX_CLAIMS_PER_POLL)
            .try_collect()
            .await?;
        self.queued.extend(queued);
        Ok(())
    }

    /// Claims a skill unless it has a claim, and queues a job for each location.
    ///
    /// Returns the claim's id once it needs no more jobs.
    async fn queue_check(
        &self,
        services: &Services,
        id: String,
        mut claim: Option<Claim>,
        now: Time,
    ) -> Result<Option<String>, StoreError> {
        let claims = Claims::new(services);
        if claim.is_none() {
            claim = claims.create(&id, now).await?;
        }
        let Some(claim) = claim else {
            return Ok(None);
        };

        let bundle = match services.workspace().pack(&id) {
            Ok(bundle) => bundle,
            Err(reason) => {
                if let Some(run) = claims.refuse(&id, &claim.id, &reason).await? {
                    log_check(&run);
                }
                return Ok(Some(claim.id));
            }
        };

        for location in claim.awaited_locations() {
            let job = Job {
                skill: id.clone(),
                claim: claim.id.clone(),
                location: location.map(String::from),
                environment: services
                    .workspace()
                    .environment_in_store()
                    .map(String::from),
                bundle: bundle.clone(),
            };
            if let Err(error) = self.queue.add(job).await {
                tracing::warn!(skill = id, "not queued yet: {error}");
                return Ok(None);
            }
        }
        Ok(Some(claim.id))
    }

    async fn expire_claims(
        &self,
        services: &Services,
        open_claims: &HashMap<String, Claim>,
        now: Time,
    ) -> Result<(), StoreError> {
        let claims = Claims::new(services);
        let live_locations = services.records().presence().live_locations(now).await?;

        for (id, claim) in open_claims {
            let Some(run) = claims
                .expire(id, claim, &live_locations, self.since, now)
                .await?
            else {
                continue;
            };
            log_check(&run);

            for location in claim.awaited_locations() {
                // A job that stays in the queue does nothing when it is taken.
                let _ = self.queue.remove(id, &claim.id, location).await;
            }
        }
        Ok(())
    }

    /// Forgets the claims that have been recorded, and ends the round if they were the last.
    fn end_round_if_complete<'c>(&mut self, open_claims: impl Iterator<Item = &'c Claim>) {
        let open_ids: HashSet<&String> = open_claims.map(|claim| &claim.id).collect();
        let queued_before = self.queued.len();
        self.queued.retain(|id| open_ids.contains(id));

        let made_progress = self.queued.len() < queued_before;
        if made_progress
            && (open_ids.is_empty() || self.round_started.elapsed() > MAX_ROUND_DURATION)
        {
            self.round_started = Instant::now();
            self.state.round_ended.notify_one();
        }
    }
}
