//! Timelines, in hours.

use std::time::Duration;

use super::*;
use crate::clock::Time;

use crate::outcome::{
    Aim, Cause, Change, Proposal, ProposalKind, Repair, RepairOutcome, RepairReport, Run, Verdict,
};

use crate::secret::{Scrubbed, scrub};

mod standing;

const DAY: Duration = Duration::from_hours(24);

fn at(hour: u64) -> Time {
    Time::UNIX_EPOCH + Duration::from_hours(hour)
}

fn run(hour: u64, cause: Option<Cause>) -> Run {
    Run {
        verdict: cause.map_or(Verdict::Pass, Cause::verdict),
        cause,
        ..Run::blank("shop", at(hour))
    }
}

fn open(cause: Cause) -> Incident {
    Incident::after(None, &run(0, Some(cause)), "page").unwrap()
}

fn then(incident: Incident, hour: u64, cause: Option<Cause>, signature: &str) -> Incident {
    Incident::after(Some(incident), &run(hour, cause), signature).unwrap()
}

fn repaired(text: &str) -> RepairReport {
    let changes = vec![Change {
        path: "route.yaml".into(),
        before: Some("old\n".into()),
        after: text.into(),
    }];
    RepairOutcome::Repaired(Box::new(Repair {
        skill: "shop".into(),
        changes,
        steps: Scrubbed::default(),
        proof: Scrubbed::default(),
        aim: Aim::Repair,
        study: None,
    }))
    .into()
}

fn offer(incident: &mut Incident) {
    incident.offer = Some(ProposalState::Open(Proposal {
        kind: ProposalKind::Patch,
        location: "a.patch".into(),
    }));
}

/// Tells whatever is due, and says what that was.
fn tell(incident: &mut Incident, hour: u64) -> Option<News> {
    let (news, _) = incident.next_news(at(hour), DAY, WAIT_FOR_REPAIR)?;
    incident.record_told(&format!("id-{hour}"), None, &[], at(hour));
    Some(news)
}

#[test]
fn a_drift_is_told_repaired_proposed_and_cleared_once_each_in_one_thread() {
    let mut incident = open(Cause::Drift);
    assert_eq!(
        (tell(&mut incident, 1), incident.next_work(at(0), false)),
        (Some(News::Failure), Some(Work::Repair))
    );
    incident.record_repair("page", &repaired("new\n"), at(0));
    assert_eq!(
        (tell(&mut incident, 0), incident.next_work(at(0), false)),
        (None, Some(Work::Propose))
    );
    offer(&mut incident);
    assert_eq!(tell(&mut incident, 1), Some(News::Repair));

    let mut incident = then(incident, 2, Some(Cause::Drift), "page");
    assert_eq!(
        (tell(&mut incident, 2), incident.next_work(at(2), false)),
        (None, None)
    );

    let mut incident = then(incident, 3, None, "");
    assert_eq!(
        (tell(&mut incident, 3), incident.next_work(at(3), false)),
        (Some(News::Recovery), Some(Work::Withdraw))
    );
    assert_eq!((tell(&mut incident, 99), incident.is_over()), (None, false));
    incident.offered_for = None;
    assert!(incident.is_over() && incident.told.unwrap().thread == "id-1");
}

#[test]
fn a_further_change_is_repaired_again_and_only_another_diff_is_proposed_again() {
    let mut incident = open(Cause::Drift);
    incident.record_repair("page", &repaired("new\n"), at(0));
    offer(&mut incident);
    let mut incident = then(incident, 1, Some(Cause::Drift), "another page");
    assert_eq!(incident.next_work(at(1), false), Some(Work::Repair));
    incident.record_repair("another page", &repaired("new\n"), at(1));
    assert_eq!(incident.next_work(at(1), false), None);

    let mut incident = then(incident, 25, Some(Cause::Drift), "another page");
    assert_eq!(incident.next_work(at(25), false), Some(Work::Repair));
    incident.record_repair("another page", &repaired("newer\n"), at(25));
    assert_eq!(incident.next_work(at(25), false), Some(Work::Propose));
}

#[test]
fn outages_and_refusals_are_never_repaired() {
    for cause in [
        Cause::SiteDown,
        Cause::Blocked,
        Cause::Login,
        Cause::Browser,
    ] {
        assert_eq!(open(cause).next_work(at(0), true), None);
    }
}

#[test]
fn a_failure_that_ends_before_it_is_told_is_never_told() {
    let mut incident = then(open(Cause::SiteDown), 1, None, "");
    assert_eq!((tell(&mut incident, 1), incident.is_over()), (None, true));
}

#[test]
fn a_reminder_needs_both_its_time_and_a_newer_failure() {
    let mut incident = open(Cause::SiteDown);
    tell(&mut incident, 0);
    assert_eq!(tell(&mut incident, 30), None);
    let mut incident = then(incident, 12, Some(Cause::SiteDown), "page");
    assert_eq!(
        [23, 24, 25].map(|hour| tell(&mut incident, hour)),
        [None, Some(News::Reminder), None]
    );
}

#[test]
fn a_failure_after_our_own_error_is_news_and_the_reverse_is_not() {
    let mut incident = open(Cause::Browser);
    tell(&mut incident, 0);
    let mut incident = then(incident, 1, Some(Cause::Drift), "page");
    assert_eq!(tell(&mut incident, 2), Some(News::Failure));
    assert_eq!(
        tell(&mut then(incident, 3, Some(Cause::Browser), ""), 3),
        None
    );
}

#[test]
fn eagerness_skips_our_back_off_and_never_the_servers() {
    let mut incident = open(Cause::Drift);
    incident.record_repair("page", &repaired("new\n"), at(0));
    incident.offer = Some(ProposalState::failed(None, scrub("502"), None, at(0)));
    assert_eq!(
        [false, true].map(|eager| incident.next_work(at(0), eager)),
        [None, Some(Work::Propose)]
    );
    incident.offer = Some(ProposalState::failed(
        None,
        scrub("429"),
        Some(at(2)),
        at(0),
    ));
    assert_eq!(
        [1, 2].map(|hour| incident.next_work(at(hour), true)),
        [None, Some(Work::Propose)]
    );
}

#[test]
fn the_first_message_waits_a_little_for_the_repair() {
    let mut incident = open(Cause::Drift);
    assert_eq!(tell(&mut incident, 0), None);
    incident.record_repair("page", &repaired("new\n"), at(0));
    assert_eq!(tell(&mut incident, 0), None);
    offer(&mut incident);
    assert_eq!(
        [0, 1].map(|hour| tell(&mut incident, hour)),
        [Some(News::Failure), None]
    );
}

#[test]
fn a_repair_that_fails_is_told_once_however_often_it_fails() {
    let mut incident = open(Cause::Drift);
    tell(&mut incident, 1);
    let news = [2, 3].map(|hour| {
        incident.record_repair(
            "page",
            &RepairOutcome::NotRepaired(scrub(format!("after {hour} tries"))).into(),
            at(hour),
        );
        tell(&mut incident, hour)
    });
    assert_eq!(news, [Some(News::Repair), None]);
}

#[test]
fn a_proposal_that_failed_is_told_and_one_that_a_person_closed_is_not() {
    let mut incident = open(Cause::Drift);
    tell(&mut incident, 1);
    incident.record_repair("page", &repaired("new\n"), at(1));
    incident.offer = Some(ProposalState::failed(None, scrub("401"), None, at(1)));
    assert_eq!(
        [1, 2].map(|hour| tell(&mut incident, hour)),
        [Some(News::Repair), None]
    );
    offer(&mut incident);
    assert_eq!(tell(&mut incident, 3), Some(News::Repair));
    incident.offer = Some(ProposalState::Declined(scrub("closed")));
    assert_eq!(tell(&mut incident, 4), None);
}

#[test]
fn a_hold_ends_with_a_new_secret_or_after_a_day() {
    let hold = Hold {
        stamp: "a".into(),
        since: at(0),
    };
    assert_eq!(
        [("a", 23), ("b", 1), ("a", 24)].map(|(stamp, hour)| hold.applies(stamp, at(hour))),
        [true, false, false]
    );
}

#[test]
fn being_turned_away_during_an_outage_is_news_once() {
    let mut incident = open(Cause::SiteDown);
    tell(&mut incident, 0);
    let news = [
        Cause::Blocked,
        Cause::SiteDown,
        Cause::Blocked,
        Cause::Login,
    ]
    .map(|cause| {
        incident = then(incident.clone(), 1, Some(cause), "");
        tell(&mut incident, 1)
    });
    assert_eq!(news, [Some(News::Failure), None, None, Some(News::Failure)]);
}

#[test]
fn a_repair_that_was_cut_short_is_tried_again_soon_and_then_less_often() {
    let (mut incident, crash) = (
        open(Cause::Drift),
        RepairOutcome::NotRepaired(scrub("the browser crashed")),
    );
    let crashed = RepairReport {
        cause: Some(Cause::Browser),
        ..crash.into()
    };
    let tries = (0..12).filter(|&hour| {
        incident = then(incident.clone(), hour, Some(Cause::Drift), "page");
        let is_owed = incident.next_work(at(hour), false) == Some(Work::Repair);
        if is_owed {
            incident.record_repair("page", &crashed, at(hour));
        }
        is_owed
    });
    assert_eq!(tries.collect::<Vec<_>>(), [0, 1, 2, 3, 5, 8]);
}
