//! Tests of what the built-in templates say.

use std::fs;
use std::time::Duration;

use super::*;
use crate::alerts::channels::Channels;
use crate::alerts::notification::IncidentUpdate;
use crate::health::{CauseDetail, CommonCause, Event, Notice};
use crate::outcome::{
    Aim, Cause, FileChange, Proof, Proposal, ProposalKind, Repair, Run, StepChange,
};

const START: Time = Time::UNIX_EPOCH;

fn update(kind: UpdateKind, skill: &str, cause: Cause) -> IncidentUpdate {
    let run = Run {
        run: "r1".into(),
        verdict: cause.verdict(),
        cause: Some(cause),
        message: Some(scrub("<b>gone</b>")),
        ..Run::blank(skill, START)
    };

    IncidentUpdate {
        goal: "Find a price".into(),
        since: "Thu 1 Jan, 09:00 UTC".into(),
        ..IncidentUpdate::new(kind, run, START, START + Duration::from_mins(90))
    }
}

fn failure_with_repair() -> IncidentUpdate {
    let change = FileChange {
        path: "route.yaml".into(),
        before: Some("- click: link \"Go\"\n".into()),
        after: "- click: link \"<i>\"\n".into(),
    };
    let step = StepChange {
        before: None,
        after: None,
        why: "It is now link \"<i>\".".into(),
        witness: Some("It leads to the same address.".into()),
        ..StepChange::default()
    };
    let proof = Proof {
        passed: 3,
        cases: 1,
        old_failures: 3,
        ..Proof::default()
    };
    let repair = Repair {
        aim: Aim::Repair,
        skill: "shop/price".into(),
        changes: vec![change],
        steps: Scrubbed::new(&vec![step]),
        proof: Scrubbed::new(&proof),
        study: None,
    };

    IncidentUpdate {
        diff: Some(repair.diff()),
        repair: Some(repair),
        proposal: Some(Proposal {
            kind: ProposalKind::PullRequest,
            location: "https://github.test/pull/7".into(),
        }),
        ..update(UpdateKind::Failure, "shop/price", Cause::Drift)
    }
}

fn notification_of(incident_updates: impl Into<Vec<IncidentUpdate>>) -> Notification {
    Notification {
        updates: incident_updates.into(),
        ..Notification::default()
    }
}

fn email(notification: &Notification) -> Message {
    MessageComposer::built_in().compose(notification, Destination::Files, "id", START)
}

fn email_text(notification: &Notification) -> String {
    let message = email(notification);
    format!("Subject: {}\n\n{}", message.subject, message.text)
}

fn webhook_payload(notification: &Notification, format: &str) -> Payload {
    let settings = format!("webhooks: [{{url: x, format: {format}}}]");
    let channels: Channels = serde_saphyr::from_str(&settings).unwrap();
    let destination = Destination::Webhook(&channels.webhooks[0]);

    let message = MessageComposer::built_in().compose(notification, destination, "id", START);
    message.payload.unwrap()
}

#[test]
fn a_failure_with_its_repair() {
    let notification = notification_of([failure_with_repair()]);
    insta::assert_snapshot!(email_text(&notification));

    let html = email(&notification).mail.unwrap().html;
    assert!(html.contains("&lt;i&gt;"), "{html}");
    assert!(!html.contains("<i>"), "{html}");
    assert!(!html.contains("<b>gone"), "{html}");
}

#[test]
fn several_failures_together() {
    let notification = notification_of([
        IncidentUpdate {
            dependents: vec!["c".into()],
            ..update(UpdateKind::Failure, "a", Cause::SiteDown)
        },
        IncidentUpdate {
            obstacle: Some(scrub("the price is gone")),
            ..update(UpdateKind::Reminder, "b", Cause::WrongResult)
        },
        update(UpdateKind::Failure, "d", Cause::Login),
        IncidentUpdate {
            is_repairing: true,
            ..update(UpdateKind::Failure, "e", Cause::Drift)
        },
    ]);
    insta::assert_snapshot!(email_text(&notification));
}

#[test]
fn skills_that_fail_for_one_cause_are_told_once() {
    let common_cause = CommonCause {
        cause: Cause::Drift,
        host: "shop.test".into(),
        detail: CauseDetail::Element(scrub("link \"Go\"")),
    };
    let updates = ["shop/price", "shop/stock", "shop/cart"].map(|skill| {
        let mut update = failure_with_repair();
        update.run.skill = skill.into();
        update.common_cause = Some(common_cause.clone());
        update
    });
    insta::assert_snapshot!(email_text(&notification_of(updates)));
}

#[test]
fn an_all_clear() {
    let notification = notification_of([update(UpdateKind::Recovery, "shop/price", Cause::Drift)]);
    insta::assert_snapshot!(email_text(&notification));
}

#[test]
fn each_kind_of_notice() {
    let skill = Some("shop/price");

    let mut texts = Vec::new();
    for (event, skill) in [
        (Event::Stale, skill),
        (Event::Flaky, skill),
        (Event::Slow, skill),
        (Event::Location, skill),
        (Event::Cleanup, skill),
        (Event::Certificate, skill),
        (Event::Improvement, skill),
        (Event::Files, None),
        (Event::Checkout, None),
        (Event::Disk, None),
        (Event::Storage, None),
    ] {
        let notification = Notification {
            notices: vec![Notice::new(event, skill, "The detail.", START)],
            ..Notification::default()
        };
        texts.push(email_text(&notification));
    }
    insta::assert_snapshot!(texts.join("\n"));
}

#[test]
fn each_webhook_format() {
    let notification = notification_of([failure_with_repair()]);
    let payloads = ["json", "slack", "discord", "ntfy", "teams"]
        .map(|format| webhook_payload(&notification, format));
    insta::assert_snapshot!(format!("{:#}", json!(payloads)));
}

#[test]
fn a_long_and_hostile_page_stays_text_within_each_services_limits() {
    let hostile = IncidentUpdate {
        report: Some("``` @everyone <!channel> \"😀\" ".repeat(400)),
        ..failure_with_repair()
    };
    let notification = notification_of(vec![hostile; 60]);
    let body = |format| webhook_payload(&notification, format).body.into_inner();
    let length = |value: &Value| value.as_str().unwrap().len();

    let slack = body("slack");
    let blocks = slack["blocks"].as_array().unwrap();
    assert!(blocks.len() <= 50);
    assert!(length(&blocks[0]["text"]["text"]) <= 150);
    assert!(length(&blocks[1]["text"]["text"]) <= 3000);
    assert_eq!(blocks[1]["text"]["type"], "plain_text");

    let discord = body("discord");
    let embed = &discord["embeds"][0];
    let description = embed["description"].as_str().unwrap();
    assert!(length(&embed["title"]) <= 256);
    assert!(description.len() <= 4096);
    assert_eq!(description.matches("```").count(), 2);
    assert_eq!(discord["allowed_mentions"]["parse"], json!([]));

    assert!(length(&body("ntfy")) < 4096);

    // A text block would be read as Markdown.
    let teams = body("teams").to_string();
    assert!(teams.len() < 28_000);
    assert!(!teams.contains(r#""TextBlock""#));
}

#[test]
fn a_template_that_fails_loses_no_alert() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join(FOLDER);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("subject.txt"), "{{ no.such.thing }}").unwrap();

    let composer = MessageComposer::load(root.path()).unwrap();
    let notification = notification_of([update(UpdateKind::Failure, "a", Cause::Drift)]);
    let message = composer.compose(&notification, Destination::Files, "id", START);

    assert_eq!(*message.subject, "Down: a (the site changed)");
}
