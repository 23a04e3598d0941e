//! On one machine: wakes with the clock, and starts what is due. It alone knows what is running.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use tokio::task::{Id, JoinError, JoinSet};
use tokio::time::Instant;

use super::chores::serve_slot;
use super::pace::{LONGEST_DOZE, rest_after};
use super::station::{DRAIN, DaemonState, LONGEST_ROUND};
use crate::clock::{self, Time};
use crate::pipeline::{ConcurrencyLimiter, Error, Pipeline};

/// How long a skill rests when it is on hold, or when its run could not be recorded.
const REST: Duration = Duration::from_secs(30);

/// Whether a run was recorded.
type Served = Result<bool, Error>;

pub struct Dispatcher<'a> {
    station: &'a DaemonState,
    /// As it was at the last look, so that it has every skill that is waiting.
    pipeline: Pipeline,
    turnstile: ConcurrencyLimiter,
    /// Due at the last look, and not yet started, by host.
    waiting: IndexMap<String, VecDeque<String>>,
    runs: JoinSet<Served>,
    running: HashMap<Id, String>,
    resting: HashMap<String, Instant>,
    last_look: Instant,
    next_look: Instant,
    /// At the last look.
    first_due: Option<Time>,
    round_began: Instant,
}

impl<'a> Dispatcher<'a> {
    pub fn new(station: &'a DaemonState) -> Self {
        let pipeline = station.current();
        Self {
            station,
            turnstile: ConcurrencyLimiter::new(&pipeline.workspace.settings),
            pipeline,
            waiting: IndexMap::new(),
            runs: JoinSet::new(),
            running: HashMap::new(),
            resting: HashMap::new(),
            last_look: Instant::now(),
            next_look: Instant::now(),
            first_due: Some(Time::UNIX_EPOCH),
            round_began: Instant::now(),
        }
    }

    pub async fn dispatch(&mut self) {
        loop {
            tokio::select! {
                () = self.station.next_tick() => if Instant::now() >= self.next_look && self.may_find_work() {
                    self.last_look = Instant::now();
                    self.look_ahead().await;
                    self.next_look = Instant::now() + rest_after(self.last_look, 10);
                },
                Some(ended) = self.runs.join_next_with_id() => self.take_in(ended),
            }
            self.start_waiting();
        }
    }

    pub async fn drain(&mut self) {
        let _ = tokio::time::timeout(DRAIN, async {
            while self.runs.join_next().await.is_some() {}
        })
        .await;
        self.runs.shutdown().await;
    }

    fn may_find_work(&self) -> bool {
        self.first_due.is_some_and(|at| at <= clock::now())
            || self.pipeline.store.last_change() >= self.last_look
            || !Arc::ptr_eq(
                &self.station.pipeline.borrow().workspace,
                &self.pipeline.workspace,
            )
            || self.last_look.elapsed() > LONGEST_DOZE
    }

    async fn look_ahead(&mut self) {
        self.waiting.clear();
        self.take_on(self.station.current());
        self.resting.retain(|_, until| *until > Instant::now());
        let agenda = match self.pipeline.agenda(clock::now()).await {
            Ok(agenda) => agenda,
            Err(error) => {
                tracing::error!("{error}");
                return self.pipeline.sound_alarm(&error).await;
            }
        };
        self.station.note_pulse();
        self.first_due = agenda.next;
        let taken: HashSet<&String> = self.running.values().chain(self.resting.keys()).collect();
        for id in agenda.due.into_iter().filter(|id| !taken.contains(id)) {
            self.waiting
                .entry(self.pipeline.host_of(&id))
                .or_default()
                .push_back(id);
        }
    }

    fn take_on(&mut self, newest: Pipeline) {
        if !Arc::ptr_eq(&newest.workspace, &self.pipeline.workspace) {
            self.resting.clear();
        }
        if !self.turnstile.fits(&newest.workspace.settings) {
            self.turnstile = ConcurrencyLimiter::new(&newest.workspace.settings);
        }
        self.pipeline = newest;
    }

    fn start_waiting(&mut self) {
        for (host, queue) in self
            .waiting
            .iter_mut()
            .take_while(|_| !self.turnstile.is_full())
        {
            while !queue.is_empty()
                && let Some((ticket, id)) = self
                    .turnstile
                    .try_enter(host)
                    .and_then(|it| Some((it, queue.pop_front()?)))
            {
                let (pipeline, skill) = (self.pipeline.clone(), id.clone());
                let task = self.runs.spawn(async move {
                    let _ticket = ticket;
                    Ok(serve_slot(&pipeline, &skill).await?.is_some())
                });
                self.running.insert(task.id(), id);
            }
        }
    }

    fn take_in(&mut self, ended: Result<(Id, Served), JoinError>) {
        let (task, served) = match ended {
            Ok((task, served)) => (task, served.map_err(|error| error.to_string())),
            Err(panic) => (panic.id(), Err(panic.to_string())),
        };
        if let Some(skill) = self.running.remove(&task).filter(|_| served != Ok(true)) {
            served
                .as_ref()
                .err()
                .into_iter()
                .for_each(|error| tracing::error!(skill, "{error}"));
            self.resting.insert(skill, Instant::now() + REST);
        }
        let is_idle = self.running.is_empty() && self.waiting.values().all(VecDeque::is_empty);
        if served.is_ok() && (is_idle || self.round_began.elapsed() > LONGEST_ROUND) {
            self.round_began = Instant::now();
            self.station.round_ended.notify_one();
        }
    }
}
