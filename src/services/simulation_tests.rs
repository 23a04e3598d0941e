//! A seeded year of slots, outages, restarts and delivery faults, through the real services.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use chrono::TimeDelta;
use parking_lot::Mutex;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::container::Services;
use super::notifications::Grouping;
use crate::alerts::{DeliveryError, Message, Notifier, deliver_queue};
use crate::clock::{Backoff, Time};
use crate::health::Event;
use crate::outcome::{Cause, Run, Verdict};
use crate::runner::FinishedRun;
use crate::secret::Scrubbed;
use crate::store::memory::MemoryBackend;
use crate::workspace::Workspace;

const SKILLS: [&str; 2] = ["north", "south"];
const CONTRACT: &str = "site: http://shop.test\ncommand: [x]\nexpect: [{see: x}]";
const SCHEDULE: &str =
    "cron: 30 2,14 * * *\ntimezone: Europe/Berlin\nquiet: [{cron: 0 14 * * sun, for: 3h}]";

/// Messages are written this long after each tick, which is just past the default `group_wait`.
const WRITE_DELAY: Duration = Duration::from_secs(31);

fn start() -> Time {
    "2031-01-01T00:00:00Z".parse().unwrap()
}

/// A mail server that is down at times, on a machine that may crash just after a send.
struct FlakyMailServer {
    memory: Arc<MemoryBackend>,
    random: Mutex<StdRng>,
    is_down: bool,

    /// Each message that it accepted, and whether a crash followed.
    accepted: Mutex<Vec<(Message, bool)>>,
}

#[async_trait::async_trait]
impl Notifier for FlakyMailServer {
    async fn send(&self, message: &Message) -> Result<(), DeliveryError> {
        let mut random = self.random.lock();
        if self.is_down || random.random_bool(0.2) {
            return Err(DeliveryError::temporary("451"));
        }

        let crashes = random.random_bool(0.1);
        self.memory
            .loses_next_commit
            .store(crashes, Ordering::Relaxed);
        self.accepted.lock().push((message.clone(), crashes));
        Ok(())
    }

    async fn examine(&self) -> Result<String, DeliveryError> {
        Ok(String::new())
    }
}

/// What really happened to one skill.
#[derive(Default)]
struct SkillHistory {
    down_until: Option<Time>,

    /// The time of each recorded run, and whether it passed.
    runs: Vec<(Time, bool)>,
}

struct Simulation {
    seed: u64,
    services: Services,
    server: FlakyMailServer,
    random: StdRng,
    histories: BTreeMap<String, SkillHistory>,

    /// The ticks that no crash cut short.
    complete_ticks: BTreeSet<Time>,
}

impl Simulation {
    fn new(root: &Path, seed: u64) -> Self {
        let write = |name: &str, text: &str| {
            let path = root.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        for id in SKILLS {
            write(&format!("skills/{id}/check.yaml"), CONTRACT);
        }
        write("schedules/twice.yaml", SCHEDULE);
        write("alerts/channels.yaml", "remind_every: 300d");

        let workspace = Workspace::load(root).unwrap();
        let memory = Arc::<MemoryBackend>::default();
        let store = memory.store(&workspace.state);
        let run_context = workspace.run_context(Arc::default(), store).unwrap();

        Self {
            seed,
            services: Services::new(workspace, run_context).unwrap(),
            server: FlakyMailServer {
                memory,
                random: StdRng::seed_from_u64(!seed).into(),
                is_down: false,
                accepted: Mutex::default(),
            },
            random: StdRng::seed_from_u64(seed),
            histories: SKILLS
                .map(|id| (id.to_owned(), SkillHistory::default()))
                .into(),
            complete_ticks: BTreeSet::new(),
        }
    }

    /// Runs a year with faults, and then five calm days in which everything is delivered.
    async fn run_year(&mut self) {
        let mut now = start();
        while now - start() < TimeDelta::days(370) {
            let is_calm = now - start() > TimeDelta::days(365);
            if self.tick(now, is_calm).await.is_some() {
                self.complete_ticks.insert(now);
            }

            let daemon_stops = !is_calm && self.random.random_bool(0.004);
            let minutes = if daemon_stops { 600..6000 } else { 1..240 };
            now += Duration::from_mins(self.random.random_range(minutes));
        }
    }

    /// Does all that a daemon does at one moment. Returns `None` if a crash lost a commit.
    async fn tick(&mut self, now: Time, is_calm: bool) -> Option<()> {
        let mut happens = |chance: f64| !is_calm && self.random.random_bool(chance);
        self.server.is_down = happens(if self.server.is_down { 0.9 } else { 0.01 });
        self.server
            .memory
            .loses_next_commit
            .store(happens(0.03), Ordering::Relaxed);

        for id in self
            .services
            .scheduling()
            .due_skills(now)
            .await
            .unwrap()
            .ids
        {
            let history = self.histories.get_mut(&id).unwrap();
            if !is_calm && self.random.random_bool(0.04) {
                history.down_until =
                    Some(now + Duration::from_mins(self.random.random_range(1..2000)));
            }
            let is_down = history.down_until.is_some_and(|until| now < until);
            let cause = is_down.then_some(Cause::SiteDown);

            let run = Run {
                verdict: cause.map_or(Verdict::Pass, Cause::verdict),
                cause,
                hash: self
                    .services
                    .workspace()
                    .skill(&id)
                    .map(|skill| skill.hash.clone()),
                ..Run::blank(&id, now)
            };
            let finished = FinishedRun::unattempted(run, Scrubbed::default());
            self.services
                .check_results()
                .record(&finished, Some(now))
                .await
                .ok()?;
            history.runs.push((now, !is_down));
        }

        let later = now + WRITE_DELAY;
        self.services
            .outbox_writer()
            .write_messages(later, Grouping::Wait)
            .await
            .ok()?;
        deliver_queue(
            self.services.store(),
            "email",
            &self.server,
            later,
            Backoff::Respect,
        )
        .await
        .ok()?;
        Some(())
    }

    /// Returns the date of each distinct message about a skill, and whether it was a recovery.
    fn messages_about(&self, id: &str) -> Vec<(Time, bool)> {
        let mut messages = Vec::new();
        let mut seen = BTreeSet::new();
        let mut may_repeat = None;

        for (message, crashed) in self.server.accepted.lock().iter() {
            if !seen.insert(message.id.clone()) {
                assert_eq!(
                    may_repeat,
                    Some(message.id.clone()),
                    "a message went twice with no crash between"
                );
            } else if message
                .topics
                .iter()
                .any(|topic| topic.skill.as_deref() == Some(id))
            {
                messages.push((message.date, message.topics[0].event == Event::Recovery));
            }
            may_repeat = crashed.then(|| message.id.clone());
        }
        messages
    }

    fn assert_each_slot_ran_once(&self, id: &str) {
        let seed = self.seed;
        let timetable = self.services.workspace().timetable(id);

        for [(previous, passed), (at, _)] in self.histories[id].runs.array_windows() {
            let slot = timetable.slots_after(*previous).next().unwrap();
            assert!(
                !timetable.is_quiet(*at) && (slot <= *at || !passed),
                "seed {seed}: {id} ran again at {at}"
            );

            let mut ticks_since_slot = self.complete_ticks.range(slot.min(*at)..*at);
            assert!(
                ticks_since_slot.all(|tick| timetable.is_quiet(*tick)),
                "seed {seed}: {id} missed {slot}"
            );
        }
    }

    fn assert_each_incident_had_one_alert(&self, id: &str) {
        let seed = self.seed;
        let timetable = self.services.workspace().timetable(id);

        let mut state_changes = Vec::new();
        let mut was_passing = true;
        for &(at, passed) in &self.histories[id].runs {
            if passed != was_passing {
                state_changes.push(at);
            }
            was_passing = passed;
        }

        let messages = self.messages_about(id);
        let alternate = messages
            .chunks(2)
            .all(|pair| matches!(pair, [(_, false), (_, true)]));
        assert!(
            messages.len() > 30 && alternate,
            "seed {seed}: {messages:?}"
        );
        assert!(messages.len() <= state_changes.len());

        for &[opened, closed] in state_changes.as_chunks().0 {
            let alerts = messages
                .iter()
                .filter(|(date, is_recovery)| !is_recovery && (opened..closed).contains(date))
                .count();

            // An incident may get no alert only if it ended before any complete tick.
            let could_alert = self
                .complete_ticks
                .range(opened..closed)
                .any(|tick| !timetable.is_quiet(*tick + WRITE_DELAY));
            assert!(
                alerts == 1 || (alerts == 0 && !could_alert),
                "seed {seed}: {alerts} alerts for {id} from {opened}"
            );
        }
    }
}

#[tokio::test]
async fn in_a_year_every_incident_has_one_alert_and_no_slot_runs_twice() {
    for seed in [1, 2] {
        let root = tempfile::tempdir().unwrap();
        let mut simulation = Simulation::new(root.path(), seed);

        simulation.run_year().await;

        assert!(
            simulation
                .services
                .delivery()
                .unsent()
                .await
                .unwrap()
                .is_empty()
        );
        for id in SKILLS {
            simulation.assert_each_slot_ran_once(id);
            simulation.assert_each_incident_had_one_alert(id);
        }
    }
}

#[tokio::test]
async fn an_incident_ends_when_its_skill_has_been_missing_for_a_week_on_end() {
    let root = tempfile::tempdir().unwrap();
    let present = Simulation::new(root.path(), 0).services;
    let run = Run {
        verdict: Verdict::Fail,
        cause: Some(Cause::Drift),
        ..Run::blank("north", start())
    };
    let finished = FinishedRun::unattempted(run, Scrubbed::default());
    present
        .check_results()
        .record(&finished, Some(start()))
        .await
        .unwrap();

    fs::remove_dir_all(root.path().join("skills/north")).unwrap();
    let (missing, _) = present.reloaded();

    for (day, services, is_open) in [
        (30, &missing, true),
        (36, &present, true),
        (38, &missing, true),
        (44, &missing, true),
        (46, &missing, false),
    ] {
        let now = start() + TimeDelta::days(day);
        services
            .incidents()
            .abandon_for_missing_skills(now)
            .await
            .unwrap();

        let incident = services
            .records()
            .incidents()
            .open_for("north")
            .await
            .unwrap();
        assert_eq!(incident.is_some(), is_open, "day {day}");
    }
}
