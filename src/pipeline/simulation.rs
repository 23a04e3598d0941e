//! A seeded year of slots, outages, restarts and delivery faults, through the real record, incidents and outbox.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chrono::TimeDelta;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::Pipeline;
use crate::alerts::{Message, Notifier, Refusal, deliver};
use crate::clock::Time;
use crate::outcome::{Cause, Run, Verdict};
use crate::runner::Finished;
use crate::secret::Scrubbed;
use crate::store::memory::Memory;
use crate::workspace::Workspace;

const SKILLS: [&str; 2] = ["north", "south"];
const SCHEDULE: &str =
    "cron: 30 2,14 * * *\ntimezone: Europe/Berlin\nquiet: [{cron: 0 14 * * sun, for: 3h}]";

/// A mail server that is down at times, on a machine that may crash just after a send.
struct Post {
    memory: Arc<Memory>,
    dice: Mutex<StdRng>,
    is_down: bool,
    /// Each letter, and whether a crash followed.
    taken: Mutex<Vec<(Message, bool)>>,
}

#[async_trait::async_trait]
impl Notifier for Post {
    async fn send(&self, letter: &Message) -> Result<(), Refusal> {
        let mut dice = self.dice.lock().unwrap();
        if self.is_down || dice.random_bool(0.2) {
            return Err(Refusal::for_now("451"));
        }
        let crashes = dice.random_bool(0.1);
        self.memory
            .loses_next_commit
            .store(crashes, Ordering::Relaxed);
        self.taken.lock().unwrap().push((letter.clone(), crashes));
        Ok(())
    }

    async fn examine(&self) -> Result<String, Refusal> {
        Ok(String::new())
    }
}

/// What was true of one skill.
#[derive(Default)]
struct Truth {
    down_until: Option<Time>,
    /// Each recorded run, and whether it passed.
    runs: Vec<(Time, bool)>,
}

struct World {
    pipeline: Pipeline,
    post: Post,
    dice: StdRng,
    truths: BTreeMap<String, Truth>,
}

impl World {
    fn new(root: &std::path::Path, seed: u64) -> Self {
        let contracts = SKILLS.map(|id| {
            (
                format!("skills/{id}/check.yaml"),
                "site: http://shop.test\ncommand: [x]\nexpect: [{see: x}]",
            )
        });
        let settings = [
            ("schedules/twice.yaml".into(), SCHEDULE),
            ("alerts/channels.yaml".into(), "remind_every: 300d"),
        ];
        for (path, text) in contracts
            .into_iter()
            .chain(settings)
            .map(|(name, text)| (root.join(name), text))
        {
            std::fs::create_dir_all(path.parent().unwrap())
                .and_then(|()| std::fs::write(path, text))
                .unwrap();
        }
        let (workspace, memory) = (Workspace::load(root).unwrap(), Arc::<Memory>::default());
        let store = memory.store(&workspace.state);
        let run_context = workspace.run_context(Arc::default(), store).unwrap();
        Self {
            pipeline: Pipeline::new(workspace, run_context),
            post: Post {
                memory,
                dice: StdRng::seed_from_u64(!seed).into(),
                is_down: false,
                taken: Mutex::default(),
            },
            dice: StdRng::seed_from_u64(seed),
            truths: SKILLS.map(|id| (id.to_owned(), Truth::default())).into(),
        }
    }

    /// All that a daemon does at one moment. A crash loses a commit, and whatever would have come after it.
    async fn tick(&mut self, now: Time, is_calm: bool) -> Option<()> {
        let mut happens = |chance: f64| !is_calm && self.dice.random_bool(chance);
        self.post.is_down = happens(if self.post.is_down { 0.9 } else { 0.01 });
        self.post
            .memory
            .loses_next_commit
            .store(happens(0.03), Ordering::Relaxed);
        for id in self.pipeline.agenda(now).await.unwrap().due {
            let truth = self.truths.get_mut(&id).unwrap();
            if !is_calm && self.dice.random_bool(0.04) {
                truth.down_until = Some(now + Duration::from_mins(self.dice.random_range(1..2000)));
            }
            let cause = truth
                .down_until
                .filter(|until| now < *until)
                .map(|_| Cause::SiteDown);
            let hash = self
                .pipeline
                .workspace
                .skill(&id)
                .map(|skill| skill.hash.clone());
            let run = Run {
                verdict: cause.map_or(Verdict::Pass, Cause::verdict),
                cause,
                hash,
                ..Run::blank(&id, now)
            };
            self.pipeline
                .record(&Finished::unattempted(run, Scrubbed::default()), Some(now))
                .await
                .ok()?;
            truth.runs.push((now, cause.is_none()));
        }
        let later = now + Duration::from_secs(31);
        self.pipeline.write_letters(later, false).await.ok()?;
        deliver(&self.pipeline.store, "email", &self.post, later, false)
            .await
            .ok()
            .map(drop)
    }

    /// For each message about a skill that was taken for the first time, its date and whether it was an all-clear.
    fn told(&self, id: &str) -> Vec<(Time, bool)> {
        let (mut first_times, mut may_repeat, mut seen) = (Vec::new(), None, BTreeSet::new());
        for (letter, crashed) in self.post.taken.lock().unwrap().iter() {
            if !seen.insert(letter.id.clone()) {
                assert_eq!(
                    may_repeat,
                    Some(letter.id.clone()),
                    "a message went twice with no crash between"
                );
            } else if letter.subject.contains(id) {
                first_times.push((letter.date, letter.text.contains("passes again")));
            }
            may_repeat = crashed.then(|| letter.id.clone());
        }
        first_times
    }
}

#[tokio::test]
async fn in_a_year_every_incident_is_told_once_and_no_slot_runs_twice() {
    for seed in [1, 2] {
        let (root, start) = (
            tempfile::tempdir().unwrap(),
            "2031-01-01T00:00:00Z".parse::<Time>().unwrap(),
        );
        let (mut world, mut now, mut whole_ticks) =
            (World::new(root.path(), seed), start, BTreeSet::new());
        while now - start < TimeDelta::days(370) {
            let is_calm = now - start > TimeDelta::days(365);
            whole_ticks.extend(world.tick(now, is_calm).await.map(|()| now));
            let is_stopped = !is_calm && world.dice.random_bool(0.004);
            now += Duration::from_mins(world.dice.random_range(if is_stopped {
                600..6000
            } else {
                1..240
            }));
        }
        assert!(world.pipeline.unsent().await.unwrap().is_empty());
        for (id, Truth { runs, .. }) in &world.truths {
            let timetable = world.pipeline.workspace.timetable(id);
            for [(before, passed), (at, _)] in runs.array_windows() {
                let slot = timetable.slots_after(*before).next().unwrap();
                assert!(
                    !timetable.is_quiet(*at) && (slot <= *at || !passed),
                    "seed {seed}: {id} ran again at {at}"
                );
                assert!(
                    !whole_ticks
                        .range(slot.min(*at)..*at)
                        .any(|tick| !timetable.is_quiet(*tick)),
                    "seed {seed}: {id} missed {slot}"
                );
            }

            let changes: Vec<Time> = [(start, true)]
                .iter()
                .chain(runs)
                .zip(runs)
                .filter(|(a, b)| a.1 != b.1)
                .map(|(_, run)| run.0)
                .collect();
            let told = world.told(id);
            assert!(
                told.len() > 30
                    && told
                        .chunks(2)
                        .all(|pair| matches!(pair, [(_, false), (_, true)])),
                "seed {seed}: {told:?}"
            );
            for &[opened, closed] in changes.as_chunks().0 {
                let alerts = told
                    .iter()
                    .filter(|(date, is_clear)| !is_clear && (opened..closed).contains(date))
                    .count();
                // Only one that ended before the daemon had a whole moment to write about it may go untold.
                let could_be_told = whole_ticks
                    .range(opened..closed)
                    .any(|tick| !timetable.is_quiet(*tick + Duration::from_secs(31)));
                assert!(
                    alerts == 1 || (alerts == 0 && !could_be_told),
                    "seed {seed}: {alerts} alerts for {id} from {opened}"
                );
            }
            assert!(told.len() <= changes.len());
        }
    }
}

#[tokio::test]
async fn an_incident_ends_when_its_skill_has_been_missing_for_a_week_on_end() {
    let (root, start) = (
        tempfile::tempdir().unwrap(),
        "2031-01-01T00:00:00Z".parse::<Time>().unwrap(),
    );
    let present = World::new(root.path(), 0).pipeline;
    let run = Run {
        verdict: Verdict::Fail,
        cause: Some(Cause::Drift),
        ..Run::blank("north", start)
    };
    present
        .record(
            &Finished::unattempted(run, Scrubbed::default()),
            Some(start),
        )
        .await
        .unwrap();
    std::fs::remove_dir_all(root.path().join("skills/north")).unwrap();
    let missing = Pipeline {
        workspace: Arc::new(Workspace::load(root.path()).unwrap()),
        ..present.clone()
    };

    for (day, pipeline, is_open) in [
        (30, &missing, true),
        (36, &present, true),
        (38, &missing, true),
        (44, &missing, true),
        (46, &missing, false),
    ] {
        pipeline
            .abandon_incidents(start + TimeDelta::days(day))
            .await
            .unwrap();
        assert_eq!(
            pipeline.incident_of("north").await.unwrap().is_some(),
            is_open,
            "day {day}"
        );
    }
}
