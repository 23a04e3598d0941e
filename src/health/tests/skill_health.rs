//! Tests of states, due times, uptime and notices, for a skill with a slot every ten hours.

use std::sync::LazyLock;
use std::time::Duration;

use super::fixtures::{at, failure, pass};
use crate::diagnostic::Source;
use crate::health::check_policy::CheckPolicy;
use crate::health::notice::Event;
use crate::health::skill_health::{Health, HealthState, Pause};
use crate::health::uptime::Uptime;
use crate::outcome::{Cause, Run, Verdict, Warning};
use crate::schedules::{Schedule, Timetable};

/// The schedule has a quiet window from hour 100 to hour 105.
static SCHEDULES: LazyLock<[Schedule; 1]> = LazyLock::new(|| {
    let text = "every: 10h\ntimezone: UTC\nquiet: [{cron: 0 4 5 1 *, for: 5h}]";
    [Schedule::parse(&Source::new("s.yaml", text)).unwrap()]
});

fn timetable() -> Timetable<'static> {
    Timetable::for_skill(&*SCHEDULES, "shop", &[])
}

fn policy() -> CheckPolicy<'static> {
    CheckPolicy {
        timetable: timetable(),
        hash: None,
        may_commit: false,
        calls_model: false,
        recheck_after: Duration::from_mins(1),
    }
}

fn health_after(runs: impl IntoIterator<Item = Run>) -> Health {
    let mut health = Health::default();
    for run in runs {
        health.record_run(&run, &timetable());
        health.slot_served_at = Some(run.started_at);
    }
    health
}

/// Returns the health of a skill that passed at hour 0, and was then paused.
fn paused_health(since: u64, until: Option<u64>) -> Health {
    let mut health = health_after([pass(0)]);
    health.pause = Some(Pause {
        since: at(since),
        until: until.map(at),
    });
    health
}

#[test]
fn errors_leave_a_skill_as_it_was_until_it_goes_stale() {
    let state = |health: &Health, hour| health.state(&timetable(), at(hour));
    assert_eq!(state(&health_after([]), 50), (HealthState::New, None));

    let health = health_after([pass(1), pass(2), failure(10, Cause::Offline)]);
    assert_eq!(state(&health, 19), (HealthState::Up, Some(at(1))));
    assert_eq!(state(&health, 21), (HealthState::Stale, Some(at(20))));
}

#[test]
fn nothing_is_checked_early_after_a_commit_a_block_or_a_refused_login() {
    for (cause, committed, next_hour) in [
        (Cause::Drift, false, 2),
        (Cause::Drift, true, 10),
        (Cause::Blocked, false, 10),
        (Cause::Login, false, 10),
    ] {
        let mut run = failure(0, cause);
        run.committed = committed;
        let mut health = health_after([run]);
        health.check_requested_at = Some(at(1));

        let next_run = health.next_run(&policy(), at(2));
        assert_eq!(next_run, Some(at(next_hour)), "{cause:?}");
    }
}

#[test]
fn a_skill_that_is_down_is_rechecked_with_backoff_unless_that_has_a_cost() {
    let minutes_to_wait = |failures: usize, policy: CheckPolicy| {
        let health = health_after(vec![failure(0, Cause::SiteDown); failures]);
        let next_run = health.next_run(&policy, at(0)).unwrap();
        (next_run - at(0)).num_minutes()
    };
    assert_eq!(
        [1, 2, 3, 7, 8, 90].map(|failures| minutes_to_wait(failures, policy())),
        [1, 2, 4, 64, 120, 120]
    );

    let irreversible = CheckPolicy {
        may_commit: true,
        ..policy()
    };
    assert_eq!(minutes_to_wait(1, irreversible), 600);

    let with_model = CheckPolicy {
        calls_model: true,
        ..policy()
    };
    assert_eq!(minutes_to_wait(1, with_model), 600);
}

#[test]
fn missed_slots_and_rechecks_wait_for_the_end_of_a_quiet_window() {
    for run in [pass(70), failure(70, Cause::SiteDown)] {
        let health = health_after([run]);
        assert_eq!(health.next_run(&policy(), at(101)), Some(at(105)));
    }
}

#[test]
fn a_pause_delays_runs_and_leaves_nothing_stale() {
    assert_eq!(paused_health(1, None).next_run(&policy(), at(30)), None);

    let health = paused_health(1, Some(45));
    assert_eq!(health.next_run(&policy(), at(30)), Some(at(45)));
    assert_eq!(
        [44, 46, 61].map(|hour| health.state(&timetable(), at(hour)).0),
        [HealthState::Paused, HealthState::Up, HealthState::Stale]
    );
}

/// Returns the hours up, down and unknown, each rounded.
fn uptime_hours(health: &Health, hour: u64) -> [i64; 3] {
    let Uptime { up, down, unknown } = health.uptime(&timetable(), at(hour));
    [up, down, unknown].map(|seconds| (seconds + 1800) / 3600)
}

#[test]
fn unmonitored_time_is_not_up() {
    let outage = health_after([pass(0), failure(10, Cause::SiteDown), pass(12)]);
    assert_eq!(uptime_hours(&outage, 15), [13, 2, 0]);

    let daemon_was_off = health_after([pass(0), pass(60)]);
    assert_eq!(uptime_hours(&daemon_was_off, 90), [20, 0, 70]);

    let our_error = health_after([pass(0), failure(10, Cause::Browser), pass(20)]);
    assert_eq!(uptime_hours(&our_error, 25), [15, 0, 10]);

    let quiet_window = health_after([pass(90), pass(110)]);
    assert_eq!(uptime_hours(&quiet_window, 110), [15, 0, 5]);

    assert_eq!(uptime_hours(&paused_health(3, None), 9), [3, 0, 6]);

    let long_ago = health_after([pass(0)]);
    assert_eq!(uptime_hours(&long_ago, 24 * 99), [0, 0, 24 * 29]);
}

/// Returns a run that passed (`.`), was flaky (`f`), was interrupted (`i`), was slow (`s`), or saw
/// an expiring certificate (`c`).
fn run_for(letter: char) -> Run {
    let (verdict, warnings) = match letter {
        'f' => (Verdict::Flaky, vec![]),
        'i' => (Verdict::Flaky, vec![Warning::Interrupted]),
        's' => (Verdict::Pass, vec![Warning::Slow]),
        'c' => (Verdict::Pass, vec![Warning::Certificate]),
        _ => (Verdict::Pass, vec![]),
    };
    Run {
        verdict,
        warnings,
        ..pass(0)
    }
}

const RAISED: Option<bool> = Some(true);
const KEPT: Option<bool> = None;
const CLEARED: Option<bool> = Some(false);

/// Returns what happens to an event's notice after some runs, written oldest first.
fn condition(event: Event, runs: &str) -> Option<bool> {
    let health = health_after(runs.chars().map(run_for));
    let conditions = health.notice_conditions(&timetable(), at(0), at(0));

    let (_, holds) = conditions.into_iter().find(|(found, _)| *found == event)?;
    Some(holds)
}

#[test]
fn a_notice_is_cleared_at_a_lower_threshold_than_it_is_raised() {
    assert_eq!(condition(Event::Flaky, "f....f...f"), RAISED);
    assert_eq!(condition(Event::Flaky, "f....f....f"), KEPT);
    assert_eq!(condition(Event::Flaky, "fff.........."), CLEARED);
    assert_eq!(condition(Event::Flaky, "iii"), CLEARED);

    assert_eq!(condition(Event::Slow, ".sss"), RAISED);
    assert_eq!(condition(Event::Slow, "ss.s"), KEPT);
    assert_eq!(condition(Event::Slow, "sss..."), CLEARED);

    assert_eq!(condition(Event::Certificate, ".c"), RAISED);
    assert_eq!(condition(Event::Certificate, ""), KEPT);
    assert_eq!(condition(Event::Certificate, "c."), CLEARED);
}

#[test]
fn stale_is_reported_unless_the_daemon_has_just_started_or_an_incident_has_reported_it() {
    let is_reported = |health: &Health, daemon_start_hour| {
        health
            .notice_conditions(&timetable(), at(daemon_start_hour), at(30))
            .contains(&(Event::Stale, true))
    };

    let mut up = health_after([pass(0)]);
    assert!(is_reported(&up, 0));
    assert!(!is_reported(&up, 30));

    up.incident = Some("errors".into());
    assert!(!is_reported(&up, 0));

    let mut down = health_after([failure(0, Cause::Drift)]);
    down.incident = Some("down".into());
    assert!(is_reported(&down, 0));
}
