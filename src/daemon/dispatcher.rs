//! Starts the checks that are due, on a single machine. It alone knows which are running.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Duration;

use indexmap::IndexMap;
use tokio::task::{Id, JoinError, JoinSet};
use tokio::time::{Instant, timeout};

use super::pacing::{MAX_IDLE_INTERVAL, cool_down};
use super::slot::serve_slot;
use super::state::{DaemonState, MAX_ROUND_DURATION, SHUTDOWN_TIMEOUT};
use crate::clock::{self, Time};
use crate::services::{ConcurrencyLimiter, Permit, ServiceError, Services};

/// How long a skill is left alone after it was on hold, or its run could not be recorded.
const RETRY_DELAY: Duration = Duration::from_secs(30);

/// Looking for due skills gets one part in this many of the time.
const POLL_TIME_SHARE: u32 = 10;

/// What became of a skill's slot.
#[derive(PartialEq, Eq)]
enum SlotOutcome {
    Recorded,

    /// The skill was suspended or on hold.
    Skipped,

    /// The store or the settings failed, or the check panicked.
    Error(String),
}

/// Polls for skills that are due, and runs as many at once as the settings allow.
pub struct Dispatcher<'a> {
    state: &'a DaemonState,

    /// The services at the last poll, whose workspace has every skill that is waiting.
    services: Services,

    limiter: ConcurrencyLimiter,

    /// The skills that were due at the last poll and have not started, by host.
    waiting: IndexMap<String, VecDeque<String>>,

    checks: JoinSet<SlotOutcome>,

    /// The skill that each task in `checks` is checking.
    running: HashMap<Id, String>,

    /// The skills that are left alone, each with the time until which.
    delayed: HashMap<String, Instant>,

    last_poll: Instant,
    next_poll: Instant,

    /// When the first skill was due, as of the last poll.
    earliest_due: Option<Time>,

    round_started: Instant,
}

impl<'a> Dispatcher<'a> {
    pub fn new(state: &'a DaemonState) -> Self {
        let services = state.services();
        Self {
            state,
            limiter: ConcurrencyLimiter::new(services.workspace().settings.concurrency_limits()),
            services,
            waiting: IndexMap::new(),
            checks: JoinSet::new(),
            running: HashMap::new(),
            delayed: HashMap::new(),
            last_poll: Instant::now(),
            next_poll: Instant::now(),
            earliest_due: Some(Time::UNIX_EPOCH),
            round_started: Instant::now(),
        }
    }

    /// Dispatches checks for ever.
    pub async fn run(&mut self) {
        loop {
            tokio::select! {
                () = self.state.next_tick() => self.poll_if_needed().await,
                Some(ended) = self.checks.join_next_with_id() => self.finish_check(ended),
            }
            self.start_waiting_checks();
        }
    }

    /// Gives the running checks time to end, and then cancels them.
    pub async fn drain(&mut self) {
        let all_ended = async { while self.checks.join_next().await.is_some() {} };
        let _ = timeout(SHUTDOWN_TIMEOUT, all_ended).await;
        self.checks.shutdown().await;
    }

    async fn poll_if_needed(&mut self) {
        if Instant::now() < self.next_poll || !self.may_find_work() {
            return;
        }

        self.last_poll = Instant::now();
        self.poll().await;
        self.next_poll = Instant::now() + cool_down(self.last_poll, POLL_TIME_SHARE);
    }

    fn may_find_work(&self) -> bool {
        let is_due = self.earliest_due.is_some_and(|due| due <= clock::now());
        let store_changed = self.services.store().last_change() >= self.last_poll;
        let files_changed = !self
            .state
            .services
            .borrow()
            .has_same_workspace(&self.services);
        is_due || store_changed || files_changed || self.last_poll.elapsed() > MAX_IDLE_INTERVAL
    }

    /// Fills `waiting` with the skills that are due now.
    async fn poll(&mut self) {
        self.waiting.clear();
        self.use_latest_files();
        self.delayed.retain(|_, until| *until > Instant::now());

        let due = match self.services.scheduling().due_skills(clock::now()).await {
            Ok(due) => due,
            Err(error) => {
                tracing::error!("{error}");
                self.services.store_alarm().raise(&error).await;
                return;
            }
        };
        self.state.note_store_answered();
        self.earliest_due = due.earliest;

        let unavailable: HashSet<&String> =
            self.running.values().chain(self.delayed.keys()).collect();
        let mut ids = due.ids;
        ids.retain(|id| !unavailable.contains(id));

        for id in ids {
            if self.services.workspace().runs_in_batches(&id) {
                self.start_check(id, None);
            } else {
                let host = self.services.workspace().host_of(&id);
                self.waiting.entry(host).or_default().push_back(id);
            }
        }
    }

    fn use_latest_files(&mut self) {
        let latest = self.state.services();

        // An edit may have corrected whatever held a skill back.
        if !latest.has_same_workspace(&self.services) {
            self.delayed.clear();
        }

        let limits = latest.workspace().settings.concurrency_limits();
        if limits != self.limiter.limits() {
            self.limiter = ConcurrencyLimiter::new(limits);
        }
        self.services = latest;
    }

    fn start_waiting_checks(&mut self) {
        let mut permitted = Vec::new();
        for (host, queue) in &mut self.waiting {
            if self.limiter.is_full() {
                break;
            }

            while let Some(permit) = self.limiter.try_acquire(host)
                && let Some(id) = queue.pop_front()
            {
                permitted.push((id, permit));
            }
        }
        for (id, permit) in permitted {
            self.start_check(id, Some(permit));
        }
    }

    fn start_check(&mut self, id: String, permit: Option<Permit>) {
        let services = self.services.clone();
        let skill = id.clone();
        let task = self.checks.spawn(async move {
            let _permit = permit;
            slot_outcome(serve_slot(&services, &skill).await)
        });
        self.running.insert(task.id(), id);
    }

    fn finish_check(&mut self, ended: Result<(Id, SlotOutcome), JoinError>) {
        let (task, outcome) =
            ended.unwrap_or_else(|panic| (panic.id(), SlotOutcome::Error(panic.to_string())));
        let Some(skill) = self.running.remove(&task) else {
            return;
        };

        if let SlotOutcome::Error(error) = &outcome {
            tracing::error!(skill, "{error}");
        } else {
            self.end_round_if_complete();
        }

        // A skill with no recorded run is still due, and must not be started again at once.
        if outcome != SlotOutcome::Recorded {
            self.delayed.insert(skill, Instant::now() + RETRY_DELAY);
        }
    }

    fn end_round_if_complete(&mut self) {
        let is_idle = self.running.is_empty() && self.waiting.values().all(VecDeque::is_empty);
        if is_idle || self.round_started.elapsed() > MAX_ROUND_DURATION {
            self.round_started = Instant::now();
            self.state.round_ended.notify_one();
        }
    }
}

fn slot_outcome<T>(result: Result<Option<T>, ServiceError>) -> SlotOutcome {
    match result {
        Ok(Some(_)) => SlotOutcome::Recorded,
        Ok(None) => SlotOutcome::Skipped,
        Err(error) => SlotOutcome::Error(error.to_string()),
    }
}
