//! Tests of which news shares a message, and when that leaves. Times here are in seconds.

use std::time::Duration;

use super::fixtures::{at, failure, pass};
use crate::clock::Time;
use crate::health::common_cause::{CauseDetail, CommonCause};
use crate::health::incident::Incident;
use crate::health::threads::{Member, Timing, due_messages};
use crate::outcome::{Cause, Run};

/// The places of a message's incidents, and of the one whose thread it continues.
type Message = (Vec<usize>, Option<usize>);

fn second(seconds: u64) -> Time {
    at(0) + Duration::from_secs(seconds)
}

fn incident(cause: Cause, host: &str, opened: u64) -> Incident {
    let run = Run {
        started_at: second(opened),
        ..failure(0, cause)
    };
    Incident {
        common_cause: Some(CommonCause {
            cause,
            host: host.to_owned(),
            detail: CauseDetail::None,
        }),
        ..Incident::after_run(None, &run, "page").unwrap()
    }
}

fn outage(host: &str) -> Incident {
    incident(Cause::SiteDown, host, 0)
}

fn reported(mut incident: Incident, thread: &str) -> Incident {
    incident.record_notification(thread, None, &[], second(30));
    incident
}

fn recovered(incident: Incident, seconds: u64) -> Incident {
    let run = Run {
        started_at: second(seconds),
        ..pass(0)
    };
    Incident::after_run(Some(incident), &run, "").unwrap()
}

fn messages(incidents: &[Incident], awaits_other_checks: bool, now: u64) -> Vec<Message> {
    let member = |incident| Member {
        incident,
        is_silenced: false,
        awaits_other_checks,
    };
    let members: Vec<Member> = incidents.iter().map(member).collect();
    let timing = Timing {
        now: second(now),
        remind_every: Duration::from_hours(24),
        group_wait: Some(Duration::from_secs(30)),
    };

    let mut messages = Vec::new();
    for message in due_messages(&members, timing) {
        messages.push((
            message.news.iter().map(|news| news.index).collect(),
            message.continues,
        ));
    }
    messages
}

#[test]
fn each_shared_cause_has_its_own_message_and_the_other_failures_share_one() {
    let incidents = ["shop", "bank", "shop", "mail", "wiki", "wiki"].map(outage);
    assert_eq!(
        messages(&incidents, false, 30),
        [(vec![0, 2], None), (vec![1, 3], None), (vec![4, 5], None)]
    );
}

#[test]
fn an_alert_waits_for_repairs_and_other_checks_but_never_for_two_minutes() {
    // The cause, whether other checks are due, and the first second at which the alert leaves.
    let table = [
        (Cause::SiteDown, false, 30),
        (Cause::SiteDown, true, 110),
        (Cause::Drift, false, 110),
    ];
    for (cause, awaits_other_checks, leaves) in table {
        let incidents = [incident(cause, "shop", 0), incident(cause, "shop", 25)];
        assert_eq!(messages(&incidents, awaits_other_checks, leaves - 1), []);
        assert_eq!(
            messages(&incidents, awaits_other_checks, leaves),
            [(vec![0, 1], None)]
        );
    }
}

#[test]
fn a_slow_repair_holds_back_no_unrelated_alert() {
    let incidents = [incident(Cause::Drift, "shop", 0), outage("bank")];
    assert_eq!(messages(&incidents, false, 30), [(vec![1], None)]);
}

#[test]
fn a_later_failure_joins_the_thread_of_its_cause_only_while_that_is_open() {
    let late = incident(Cause::SiteDown, "shop", 100);
    let incidents = [reported(outage("shop"), "first"), late.clone()];
    assert_eq!(messages(&incidents, false, 130), [(vec![1], Some(0))]);

    let incidents = [recovered(reported(outage("shop"), "first"), 60), late];
    assert_eq!(
        messages(&incidents, false, 130),
        [(vec![0], Some(0)), (vec![1], None)]
    );
}

#[test]
fn a_recovery_waits_for_the_other_checks_of_its_thread() {
    let incidents = [
        recovered(reported(outage("shop"), "first"), 60),
        reported(outage("shop"), "first"),
    ];
    assert_eq!(messages(&incidents, true, 600), []);
    assert_eq!(messages(&incidents, true, 960), [(vec![0], Some(0))]);
    assert_eq!(messages(&incidents, false, 90), [(vec![0], Some(0))]);
}
