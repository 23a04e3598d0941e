//! Tests of when an incident is repaired, proposed and reported.

use std::time::Duration;

use super::fixtures::{at, failure, pass};
use crate::clock::Backoff;
use crate::health::hold::Hold;
use crate::health::incident::{Incident, IncidentAction, UpdateKind};
use crate::health::proposal_state::ProposalState;
use crate::health::threads::{Member, Timing, due_messages};
use crate::outcome::{
    Aim, Cause, FileChange, Proposal, ProposalKind, Repair, RepairOutcome, RepairReport,
};
use crate::secret::{Scrubbed, scrub};

const REMIND_EVERY: Duration = Duration::from_hours(24);

fn open(cause: Cause) -> Incident {
    Incident::after_run(None, &failure(0, cause), "page").unwrap()
}

fn fail_again(incident: &mut Incident, hour: u64, cause: Cause, signature: &str) {
    *incident =
        Incident::after_run(Some(incident.clone()), &failure(hour, cause), signature).unwrap();
}

fn recover(incident: &mut Incident, hour: u64) {
    *incident = Incident::after_run(Some(incident.clone()), &pass(hour), "").unwrap();
}

fn repaired(new_route: &str) -> RepairReport {
    let repair = Repair {
        aim: Aim::Repair,
        skill: "shop".into(),
        changes: vec![FileChange {
            path: "route.yaml".into(),
            before: Some("old\n".into()),
            after: new_route.into(),
        }],
        steps: Scrubbed::default(),
        proof: Scrubbed::default(),
        study: None,
    };
    RepairOutcome::Repaired(Box::new(repair)).into()
}

fn not_repaired(reason: &str) -> RepairReport {
    RepairOutcome::NotRepaired(scrub(reason)).into()
}

fn propose(incident: &mut Incident) {
    incident.proposal_state = Some(ProposalState::Open(Proposal {
        kind: ProposalKind::Patch,
        location: "a.patch".into(),
    }));
}

fn action(incident: &Incident, hour: u64) -> Option<IncidentAction> {
    incident.next_action(at(hour), Backoff::Respect)
}

/// Reports the pending update, if there is one, and returns its kind.
fn notify(incident: &mut Incident, hour: u64) -> Option<UpdateKind> {
    let member = Member {
        incident,
        is_silenced: false,
        awaits_other_checks: false,
    };
    let timing = Timing {
        now: at(hour),
        remind_every: REMIND_EVERY,
        group_wait: Some(Duration::ZERO),
    };
    let kind = due_messages(&[member], timing).pop()?.news[0].kind;
    incident.record_notification(&format!("id-{hour}"), None, &[], at(hour));
    Some(kind)
}

#[test]
fn a_drift_is_reported_repaired_proposed_and_cleared_once_each_in_one_thread() {
    let mut incident = open(Cause::Drift);
    assert_eq!(notify(&mut incident, 1), Some(UpdateKind::Failure));
    assert_eq!(action(&incident, 0), Some(IncidentAction::Repair));

    incident.record_repair("page", &repaired("new\n"), at(0));
    assert_eq!(notify(&mut incident, 0), None);
    assert_eq!(action(&incident, 0), Some(IncidentAction::Propose));

    propose(&mut incident);
    assert_eq!(notify(&mut incident, 1), Some(UpdateKind::Repair));

    fail_again(&mut incident, 2, Cause::Drift, "page");
    assert_eq!(notify(&mut incident, 2), None);
    assert_eq!(action(&incident, 2), None);

    recover(&mut incident, 3);
    assert_eq!(notify(&mut incident, 3), Some(UpdateKind::Recovery));
    assert_eq!(action(&incident, 3), Some(IncidentAction::Withdraw));
    assert_eq!(notify(&mut incident, 99), None);
    assert!(!incident.is_settled());

    incident.proposed_skill = None;
    assert!(incident.is_settled());
    assert_eq!(incident.notified.unwrap().thread, "id-1");
}

#[test]
fn a_further_change_is_repaired_again_and_only_another_diff_is_proposed_again() {
    let mut incident = open(Cause::Drift);
    incident.record_repair("page", &repaired("new\n"), at(0));
    propose(&mut incident);

    fail_again(&mut incident, 1, Cause::Drift, "another page");
    assert_eq!(action(&incident, 1), Some(IncidentAction::Repair));
    incident.record_repair("another page", &repaired("new\n"), at(1));
    assert_eq!(action(&incident, 1), None);

    fail_again(&mut incident, 25, Cause::Drift, "another page");
    assert_eq!(action(&incident, 25), Some(IncidentAction::Repair));
    incident.record_repair("another page", &repaired("newer\n"), at(25));
    assert_eq!(action(&incident, 25), Some(IncidentAction::Propose));
}

#[test]
fn outages_and_refusals_are_never_repaired() {
    for cause in [
        Cause::SiteDown,
        Cause::Blocked,
        Cause::Login,
        Cause::Browser,
    ] {
        assert_eq!(open(cause).next_action(at(0), Backoff::Skip), None);
    }
}

#[test]
fn a_failure_that_ends_before_it_is_reported_is_never_reported() {
    let mut incident = open(Cause::SiteDown);
    recover(&mut incident, 1);

    assert_eq!(notify(&mut incident, 1), None);
    assert!(incident.is_settled());
}

#[test]
fn a_reminder_needs_both_its_time_and_a_newer_failure() {
    let mut incident = open(Cause::SiteDown);
    notify(&mut incident, 0);
    assert_eq!(notify(&mut incident, 30), None);

    fail_again(&mut incident, 12, Cause::SiteDown, "page");
    assert_eq!(notify(&mut incident, 23), None);
    assert_eq!(notify(&mut incident, 24), Some(UpdateKind::Reminder));
    assert_eq!(notify(&mut incident, 25), None);
}

#[test]
fn a_failure_after_our_own_error_is_reported_and_the_reverse_is_not() {
    let mut incident = open(Cause::Browser);
    notify(&mut incident, 0);

    fail_again(&mut incident, 1, Cause::Drift, "page");
    assert_eq!(notify(&mut incident, 2), Some(UpdateKind::Failure));

    fail_again(&mut incident, 3, Cause::Browser, "");
    assert_eq!(notify(&mut incident, 3), None);
}

#[test]
fn our_backoff_can_be_skipped_and_the_servers_cannot() {
    let mut incident = open(Cause::Drift);
    incident.record_repair("page", &repaired("new\n"), at(0));

    incident.proposal_state = Some(ProposalState::failed(None, scrub("502"), None, at(0)));
    assert_eq!(incident.next_action(at(0), Backoff::Respect), None);
    assert_eq!(
        incident.next_action(at(0), Backoff::Skip),
        Some(IncidentAction::Propose)
    );

    let not_before = Some(at(2));
    incident.proposal_state = Some(ProposalState::failed(None, scrub("429"), not_before, at(0)));
    assert_eq!(incident.next_action(at(1), Backoff::Skip), None);
    assert_eq!(
        incident.next_action(at(2), Backoff::Skip),
        Some(IncidentAction::Propose)
    );
}

#[test]
fn the_first_message_waits_a_little_for_the_repair() {
    let mut incident = open(Cause::Drift);
    assert_eq!(notify(&mut incident, 0), None);

    incident.record_repair("page", &repaired("new\n"), at(0));
    assert_eq!(notify(&mut incident, 0), None);

    propose(&mut incident);
    assert_eq!(notify(&mut incident, 0), Some(UpdateKind::Failure));
    assert_eq!(notify(&mut incident, 1), None);
}

#[test]
fn a_repair_that_fails_is_reported_once_however_often_it_fails() {
    let mut incident = open(Cause::Drift);
    notify(&mut incident, 1);

    incident.record_repair("page", &not_repaired("after 2 tries"), at(2));
    assert_eq!(notify(&mut incident, 2), Some(UpdateKind::Repair));

    incident.record_repair("page", &not_repaired("after 3 tries"), at(3));
    assert_eq!(notify(&mut incident, 3), None);
}

#[test]
fn a_proposal_that_failed_is_reported_and_one_that_a_person_closed_is_not() {
    let mut incident = open(Cause::Drift);
    notify(&mut incident, 1);
    incident.record_repair("page", &repaired("new\n"), at(1));

    incident.proposal_state = Some(ProposalState::failed(None, scrub("401"), None, at(1)));
    assert_eq!(notify(&mut incident, 1), Some(UpdateKind::Repair));
    assert_eq!(notify(&mut incident, 2), None);

    propose(&mut incident);
    assert_eq!(notify(&mut incident, 3), Some(UpdateKind::Repair));

    incident.proposal_state = Some(ProposalState::Declined(scrub("closed")));
    assert_eq!(notify(&mut incident, 4), None);
}

#[test]
fn a_hold_ends_with_a_new_secret_or_after_a_day() {
    let hold = Hold {
        fingerprint: "a".into(),
        since: at(0),
    };

    assert!(hold.applies("a", at(23)));
    assert!(!hold.applies("b", at(1)));
    assert!(!hold.applies("a", at(24)));
}

#[test]
fn a_block_or_a_refused_login_during_an_outage_is_reported_once() {
    let mut incident = open(Cause::SiteDown);
    notify(&mut incident, 0);

    for (cause, expected) in [
        (Cause::Blocked, Some(UpdateKind::Failure)),
        (Cause::SiteDown, None),
        (Cause::Blocked, None),
        (Cause::Login, Some(UpdateKind::Failure)),
    ] {
        fail_again(&mut incident, 1, cause, "");
        assert_eq!(notify(&mut incident, 1), expected, "{cause:?}");
    }
}

#[test]
fn an_interrupted_repair_is_retried_soon_and_then_less_often() {
    let mut incident = open(Cause::Drift);
    let crashed = RepairReport {
        cause: Some(Cause::Browser),
        ..not_repaired("the browser crashed")
    };

    let mut attempt_hours = Vec::new();
    for hour in 0..12 {
        fail_again(&mut incident, hour, Cause::Drift, "page");
        if action(&incident, hour) == Some(IncidentAction::Repair) {
            incident.record_repair("page", &crashed, at(hour));
            attempt_hours.push(hour);
        }
    }
    assert_eq!(attempt_hours, [0, 1, 2, 3, 5, 8]);
}
