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
use crate::workspace::Workspace;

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

/// A skill in one environment.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Check {
    environment: Option<String>,
    skill: String,
}

/// Polls for skills that are due, and runs as many at once as the settings allow.
pub struct Dispatcher<'a> {
    state: &'a DaemonState,

    /// The services at the last poll, whose workspace has every skill that is waiting.
    services: Services,

    limiter: ConcurrencyLimiter,

    /// The skills that were due at the last poll and have not started, by host.
    waiting: IndexMap<String, VecDeque<Check>>,

    checks: JoinSet<SlotOutcome>,

    /// The skill that each task in `checks` is checking.
    running: HashMap<Id, Check>,

    /// The skills that are left alone, each with the time until which.
    delayed: HashMap<Check, Instant>,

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

        self.earliest_due = None;
        for services in self.services.of_served_environments() {
            match services.scheduling().due_skills(clock::now()).await {
                Ok(due) => {
                    self.earliest_due = self.earliest_due.into_iter().chain(due.earliest).min();
                    self.add_checks(services.workspace(), due.ids);
                }
                Err(error) => {
                    tracing::error!("{error}");
                    self.services.store_alarm().raise(&error).await;
                    self.earliest_due = Some(Time::UNIX_EPOCH);
                    return;
                }
            }
        }
        self.state.note_store_answered();
    }

    fn add_checks(&mut self, workspace: &Workspace, ids: Vec<String>) {
        let running: HashSet<Check> = self.running.values().cloned().collect();
        for skill in ids {
            let check = Check {
                environment: workspace.environment().map(String::from),
                skill,
            };
            if running.contains(&check) || self.delayed.contains_key(&check) {
                continue;
            }

            if workspace.runs_in_batches(&check.skill) {
                self.start_check(check, None);
            } else {
                let host = workspace.host_of(&check.skill);
                self.waiting.entry(host).or_default().push_back(check);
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
                && let Some(check) = queue.pop_front()
            {
                permitted.push((check, permit));
            }
        }
        for (check, permit) in permitted {
            self.start_check(check, Some(permit));
        }
    }

    fn start_check(&mut self, check: Check, permit: Option<Permit>) {
        let Some(services) = self.services.in_environment(check.environment.as_deref()) else {
            return;
        };
        let skill = check.skill.clone();
        let task = self.checks.spawn(async move {
            let _permit = permit;
            slot_outcome(serve_slot(&services, &skill).await)
        });
        self.running.insert(task.id(), check);
    }

    fn finish_check(&mut self, ended: Result<(Id, SlotOutcome), JoinError>) {
        let (task, outcome) =
            ended.unwrap_or_else(|panic| (panic.id(), SlotOutcome::Error(panic.to_string())));
        let Some(check) = self.running.remove(&task) else {
            return;
        };

        if let SlotOutcome::Error(error) = &outcome {
            tracing::error!(skill = check.skill, "{error}");
        } else {
            self.end_round_if_complete();
        }

        // A skill with no recorded run is still due, and must not be started again at once.
        if outcome != SlotOutcome::Recorded {
            self.delayed.insert(check, Instant::now() + RETRY_DELAY);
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
