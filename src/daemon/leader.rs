//! On several machines: the one `serve` that holds the lock claims what is due, queues it, and runs the reconciler.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use tokio::time::{Instant, sleep};

use super::chores::{fast_forward, log};
use super::pace::rest_after;
use super::queue::{Job, Queue};
use super::reconciler::{FETCH, lane, reconcile};
use super::station::{DaemonState, LONGEST_ROUND};
use super::upkeep;
use crate::clock::{self, Time};
use crate::pipeline::{Claim, Pipeline, end_alarm};
use crate::store::{DAEMON, Lock, StoreError};

const AT_ONCE: usize = 4;
/// The rest are claimed at the next look, so that no look takes long.
const MOST_CLAIMS: usize = 2000;

struct Leader<'a> {
    station: &'a DaemonState,
    queue: Queue,
    since: Time,
    /// Claims whose jobs are known to be queued. A leader may die between a claim and its jobs.
    queued: HashSet<String>,
    round_began: Instant,
}

pub async fn take_turns(station: &DaemonState) {
    loop {
        let follow = lane("update the checkout", FETCH, || async {
            fast_forward(&station.current()).await.map(drop)
        });
        let (mut lock, queue) = tokio::select! {
            won = stand_by(station) => won,
            _ = async { tokio::join!(follow, upkeep::sweep(station)) } => return,
        };
        tracing::info!("leading");
        let mut leader = Leader {
            station,
            queue,
            since: clock::now(),
            queued: HashSet::new(),
            round_began: Instant::now(),
        };
        let gauge = async {
            loop {
                metrics::gauge!("skillkeeper_leading").set(1);
                sleep(Duration::from_secs(5)).await;
            }
        };
        tokio::select! {
            () = lock.lost() => tracing::warn!("no longer leading, as PostgreSQL went away"),
            _ = async { tokio::join!(leader.lead(), Box::pin(reconcile(station)), gauge) } => {}
        }
    }
}

async fn stand_by(station: &DaemonState) -> (Lock, Queue) {
    loop {
        metrics::gauge!("skillkeeper_leading").set(0);
        let pipeline = station.current();
        let attempt = async {
            let Some(lock) = pipeline.store.lock(DAEMON, Duration::ZERO).await? else {
                return Ok(None);
            };
            Ok(Some((lock, Queue::open(&pipeline.store).await?)))
        };
        if let Some(Some(won)) = heed(station, attempt.await).await {
            return won;
        }
        station.next_tick().await;
    }
}

/// Tells of a store that cannot be used, and notes one that can.
async fn heed<T>(station: &DaemonState, result: Result<T, StoreError>) -> Option<T> {
    match &result {
        Ok(_) => {
            station.note_pulse();
            end_alarm(&station.current().workspace.state).await;
        }
        Err(error) => {
            tracing::error!("{error}");
            station.current().sound_alarm(error).await;
        }
    }
    result.ok()
}

impl Leader<'_> {
    async fn lead(&mut self) {
        loop {
            self.station.next_tick().await;
            let looked = self.look_ahead(&self.station.current()).await;
            sleep(heed(self.station, looked).await.unwrap_or_default()).await;
        }
    }

    /// It gives how long to rest.
    async fn look_ahead(&mut self, pipeline: &Pipeline) -> Result<Duration, StoreError> {
        let (now, started) = (clock::now(), Instant::now());
        let (claims, due) = (
            pipeline.weed_claims(false).await?,
            pipeline.agenda(now).await?.due,
        );
        let rest = rest_after(started, 5);
        self.note_progress(&claims);

        let unclaimed = due
            .into_iter()
            .filter(|id| !claims.contains_key(id))
            .map(|id| (id, None));
        let unqueued = claims
            .iter()
            .filter(|(_, claim)| !self.queued.contains(&claim.id));
        let owed: Vec<_> = unqueued
            .map(|(id, claim)| (id.clone(), Some(claim.clone())))
            .chain(unclaimed)
            .collect();
        let handed = stream::iter(owed)
            .map(|(id, claim)| self.hand_out(pipeline, id, claim, now))
            .buffered(AT_ONCE);
        let handed: Vec<String> = handed
            .try_filter_map(async |id| Ok(id))
            .take(MOST_CLAIMS)
            .try_collect()
            .await?;
        self.queued.extend(handed);

        let manned = pipeline.manned_locations(now).await?;
        for (id, claim) in &claims {
            if let Some(run) = pipeline
                .give_up_on(id, claim, &manned, [self.since, now])
                .await?
            {
                log(&run);
                for location in claim.awaited() {
                    // One that stays does nothing when it is taken.
                    let _ = self.queue.remove(id, &claim.id, location).await;
                }
            }
        }
        metrics::gauge!("skillkeeper_open_claims").set(self.queued.len() as f64);
        Ok(rest)
    }

    /// Claims the skill unless it has a claim, and queues its jobs. It gives the claim's id once they are all there.
    async fn hand_out(
        &self,
        pipeline: &Pipeline,
        id: String,
        claim: Option<Claim>,
        now: Time,
    ) -> Result<Option<String>, StoreError> {
        let claim = if claim.is_some() {
            claim
        } else {
            pipeline.claim(&id, now).await?
        };
        let Some(claim) = claim else { return Ok(None) };
        let skill = pipeline.workspace.skills[&id]
            .as_ref()
            .map_err(Clone::clone);
        let parcel = match skill.and_then(|skill| pipeline.workspace.pack(skill)) {
            Ok(parcel) => parcel,
            Err(why) => {
                pipeline
                    .refuse_claim(&id, &claim.id, &why)
                    .await?
                    .iter()
                    .for_each(log);
                return Ok(Some(claim.id));
            }
        };
        for location in claim.awaited() {
            let (location, parcel) = (location.map(String::from), parcel.clone());
            if let Err(error) = self
                .queue
                .add(Job {
                    skill: id.clone(),
                    claim: claim.id.clone(),
                    location,
                    parcel,
                })
                .await
            {
                tracing::warn!(skill = id, "not queued yet: {error}");
                return Ok(None);
            }
        }
        Ok(Some(claim.id))
    }

    fn note_progress(&mut self, claims: &HashMap<String, Claim>) {
        let (open, before): (HashSet<&String>, _) = (
            claims.values().map(|claim| &claim.id).collect(),
            self.queued.len(),
        );
        self.queued.retain(|id| open.contains(id));
        if self.queued.len() < before
            && (open.is_empty() || self.round_began.elapsed() > LONGEST_ROUND)
        {
            self.round_began = Instant::now();
            self.station.round_ended.notify_one();
        }
    }
}
