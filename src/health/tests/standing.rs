//! States, due times, uptime and concerns, with a slot every ten hours.

use std::sync::LazyLock;

use super::*;
use crate::diagnostic::Source;
use crate::outcome::Warning;
use crate::schedules::{Schedule, Timetable};

/// It is quiet from hour 100 to hour 105.
static SCHEDULES: LazyLock<[Schedule; 1]> = LazyLock::new(|| {
    [Schedule::parse(&Source::new(
        "s.yaml",
        "every: 10h\ntimezone: UTC\nquiet: [{cron: 0 4 5 1 *, for: 5h}]",
    ))
    .unwrap()]
});

fn timetable() -> Timetable<'static> {
    Timetable::of(&*SCHEDULES, "shop", &[])
}

fn check_terms() -> CheckTerms<'static> {
    CheckTerms {
        timetable: timetable(),
        hash: None,
        commits: false,
        costs: false,
        recheck_after: Duration::from_mins(1),
    }
}

fn after(runs: impl IntoIterator<Item = Run>) -> Health {
    runs.into_iter().fold(Health::default(), |mut health, run| {
        health.observe(&run, &timetable());
        Health {
            served: Some(run.started_at),
            ..health
        }
    })
}

#[test]
fn errors_leave_a_skill_as_it_was_until_it_goes_stale() {
    assert_eq!(after([]).state(&timetable(), at(50)), (State::New, None));
    let health = after([run(1, None), run(2, None), run(10, Some(Cause::Offline))]);
    assert_eq!(
        [19, 21].map(|hour| health.state(&timetable(), at(hour))),
        [(State::Up, Some(at(1))), (State::Stale, Some(at(20)))]
    );
}

#[test]
fn nothing_is_tried_early_after_a_commit_a_block_or_a_refusal() {
    for (cause, committed, next) in [
        (Cause::Drift, false, 2),
        (Cause::Drift, true, 10),
        (Cause::Blocked, false, 10),
        (Cause::Login, false, 10),
    ] {
        let health = Health {
            requested: Some(at(1)),
            ..after([Run {
                committed,
                ..run(0, Some(cause))
            }])
        };
        assert_eq!(
            health.next_run(&check_terms(), at(2)),
            Some(at(next)),
            "{cause:?}"
        );
    }
}

#[test]
fn a_skill_that_is_down_is_checked_sooner_backing_off_unless_that_has_a_price() {
    let wait = |failures: usize, check_terms: CheckTerms| {
        (after(vec![run(0, Some(Cause::SiteDown)); failures])
            .next_run(&check_terms, at(0))
            .unwrap()
            - at(0))
        .num_minutes()
    };
    assert_eq!(
        [1, 2, 3, 7, 8, 90].map(|failures| wait(failures, check_terms())),
        [1, 2, 4, 64, 120, 120]
    );
    assert_eq!(
        [
            CheckTerms {
                commits: true,
                ..check_terms()
            },
            CheckTerms {
                costs: true,
                ..check_terms()
            }
        ]
        .map(|check_terms| wait(1, check_terms)),
        [600, 600]
    );
}

#[test]
fn missed_slots_and_rechecks_wait_for_the_end_of_a_quiet_window() {
    for cause in [None, Some(Cause::SiteDown)] {
        assert_eq!(
            after([run(70, cause)]).next_run(&check_terms(), at(101)),
            Some(at(105))
        );
    }
}

#[test]
fn a_pause_holds_runs_and_leaves_nothing_stale() {
    let paused = |until: Option<u64>| Health {
        pause: Some(Pause {
            since: at(1),
            until: until.map(at),
        }),
        ..after([run(0, None)])
    };
    assert_eq!(
        [None, Some(45)].map(|until| paused(until).next_run(&check_terms(), at(30))),
        [None, Some(at(45))]
    );
    assert_eq!(
        [44, 46, 61].map(|hour| paused(Some(45)).state(&timetable(), at(hour)).0),
        [State::Paused, State::Up, State::Stale]
    );
}

#[test]
fn time_that_nobody_watched_is_not_up() {
    let hours = |health: Health, now| {
        let Uptime { up, down, unknown } = health.uptime(&timetable(), at(now));
        [up, down, unknown].map(|seconds| (seconds + 1800) / 3600)
    };
    let (down, error) = (Some(Cause::SiteDown), Some(Cause::Browser));
    assert_eq!(
        hours(after([run(0, None), run(10, down), run(12, None)]), 15),
        [13, 2, 0]
    );
    assert_eq!(
        hours(after([run(0, None), run(60, None)]), 90),
        [20, 0, 70],
        "the daemon was away"
    );
    assert_eq!(
        hours(after([run(0, None), run(10, error), run(20, None)]), 25),
        [15, 0, 10]
    );
    assert_eq!(
        hours(after([run(90, None), run(110, None)]), 110),
        [15, 0, 5],
        "a quiet window"
    );
    assert_eq!(
        hours(
            Health {
                pause: Some(Pause {
                    since: at(3),
                    until: None
                }),
                ..after([run(0, None)])
            },
            9
        ),
        [3, 0, 6]
    );
    assert_eq!(hours(after([run(0, None)]), 24 * 99), [0, 0, 24 * 29]);
}

/// Runs from the oldest: `.` passes, `f` is flaky, `i` was interrupted, `s` is slow, and `c` has an ending certificate.
fn concern(event: Event, runs: &str) -> Option<bool> {
    let health = after(runs.chars().map(|mark| match mark {
        'f' => Run {
            verdict: Verdict::Flaky,
            ..run(0, None)
        },
        'i' => Run {
            verdict: Verdict::Flaky,
            warnings: vec![Warning::Interrupted],
            ..run(0, None)
        },
        's' => Run {
            warnings: vec![Warning::Slow],
            ..run(0, None)
        },
        'c' => Run {
            warnings: vec![Warning::Certificate],
            ..run(0, None)
        },
        _ => run(0, None),
    }));
    health
        .concerns(&timetable(), at(0), at(0))
        .into_iter()
        .find_map(|(own, holds)| (own == event).then_some(holds))
}

#[test]
fn a_concern_ends_at_a_lower_mark_than_it_begins() {
    let (raised, kept, over) = (Some(true), None, Some(false));
    assert_eq!(
        ["f....f...f", "f....f....f", "fff.........."].map(|runs| concern(Event::Flaky, runs)),
        [raised, kept, over]
    );
    assert_eq!(concern(Event::Flaky, "iii"), over);
    assert_eq!(
        [".sss", "ss.s", "sss..."].map(|runs| concern(Event::Slow, runs)),
        [raised, kept, over]
    );
    assert_eq!(
        [".c", "", "c."].map(|runs| concern(Event::Certificate, runs)),
        [raised, kept, over]
    );
}

#[test]
fn stale_is_news_unless_the_daemon_has_just_started_or_an_incident_has_said_it() {
    let is_news = |health: &Health, started| {
        health
            .concerns(&timetable(), at(started), at(30))
            .contains(&(Event::Stale, true))
    };
    let health = after([run(0, None)]);
    assert_eq!(
        [0, 30].map(|started| is_news(&health, started)),
        [true, false]
    );
    assert!(!is_news(
        &Health {
            incident: Some("errors".into()),
            ..health
        },
        0
    ));
    assert!(is_news(
        &Health {
            incident: Some("down".into()),
            ..after([run(0, Some(Cause::Drift))])
        },
        0
    ));
}
