use std::time::Duration;

use super::*;
use crate::alerts::{Channels, IncidentUpdate};
use crate::health::{Event, Notice};
use crate::outcome::{Aim, Cause, Change, Proof, Proposal, Repair, Run, StepChange};

fn story(news: News, skill: &str, cause: Cause) -> IncidentUpdate {
    let run = Run {
        run: "r1".into(),
        verdict: cause.verdict(),
        cause: Some(cause),
        message: Some(scrub("<b>gone</b>")),
        ..Run::blank(skill, Time::UNIX_EPOCH)
    };
    let story = IncidentUpdate::new(
        news,
        run,
        Time::UNIX_EPOCH,
        Time::UNIX_EPOCH + Duration::from_mins(90),
    );
    IncidentUpdate {
        goal: "Find a price".into(),
        since: "Thu 1 Jan, 09:00 UTC".into(),
        ..story
    }
}

fn repaired() -> IncidentUpdate {
    let (before, after) = (
        Some("- click: link \"Go\"\n".into()),
        "- click: link \"<i>\"\n".into(),
    );
    let steps = Scrubbed::new(&vec![StepChange {
        before: None,
        after: None,
        why: "It is now link \"<i>\".".into(),
    }]);
    let proof = Scrubbed::new(&Proof {
        passed: 3,
        cases: 1,
        old_failures: 3,
        ..Proof::default()
    });
    let changes = vec![Change {
        path: "route.yaml".into(),
        before,
        after,
    }];
    let repair = Repair {
        aim: Aim::Repair,
        skill: "shop/price".into(),
        changes,
        steps,
        proof,
        study: None,
    };
    let proposal = Some(Proposal {
        kind: ProposalKind::PullRequest,
        location: "https://github.test/pull/7".into(),
    });
    IncidentUpdate {
        diff: Some(repair.diff()),
        repair: Some(repair),
        proposal,
        ..story(News::Failure, "shop/price", Cause::Drift)
    }
}

fn of(stories: impl Into<Vec<IncidentUpdate>>) -> Notification {
    Notification {
        stories: stories.into(),
        ..Notification::default()
    }
}

fn shown(bulletin: &Notification) -> String {
    let letter = Writer::built_in().write(bulletin, Way::Files, "id", Time::UNIX_EPOCH);
    format!("Subject: {}\n\n{}", letter.subject, letter.text)
}

fn posted(bulletin: &Notification, format: &str) -> Payload {
    let channels: Channels =
        serde_saphyr::from_str(&format!("webhooks: [{{url: x, format: {format}}}]")).unwrap();
    Writer::built_in()
        .write(bulletin, channels.list()[1].way, "id", Time::UNIX_EPOCH)
        .payload
        .unwrap()
}

#[test]
fn a_failure_with_its_repair() {
    insta::assert_snapshot!(shown(&of([repaired()])));
    let html = Writer::built_in()
        .write(&of([repaired()]), Way::Files, "id", Time::UNIX_EPOCH)
        .mail
        .unwrap()
        .html;
    assert!(
        html.contains("&lt;i&gt;") && !html.contains("<i>") && !html.contains("<b>gone"),
        "{html}"
    );
}

#[test]
fn several_failures_together() {
    insta::assert_snapshot!(shown(&of([
        IncidentUpdate {
            dependents: vec!["c".into()],
            ..story(News::Failure, "a", Cause::SiteDown)
        },
        IncidentUpdate {
            obstacle: Some(scrub("the price is gone")),
            ..story(News::Reminder, "b", Cause::WrongResult)
        },
        story(News::Failure, "d", Cause::Login),
        IncidentUpdate {
            is_repairing: true,
            ..story(News::Failure, "e", Cause::Drift)
        },
    ])));
}

#[test]
fn an_all_clear() {
    insta::assert_snapshot!(shown(&of([story(
        News::Recovery,
        "shop/price",
        Cause::Drift
    )])));
}

#[test]
fn each_kind_of_notice() {
    use Event::*;
    let of_skills = [
        Stale,
        Flaky,
        Slow,
        Location,
        Cleanup,
        Certificate,
        Improvement,
    ]
    .map(|event| (event, Some("shop/price")));
    let events = of_skills
        .into_iter()
        .chain([Files, Checkout, Disk, Storage].map(|event| (event, None)));
    let notices = events
        .map(|(event, skill)| vec![Notice::new(event, skill, "The detail.", Time::UNIX_EPOCH)]);
    let texts: Vec<String> = notices
        .map(|notices| {
            shown(&Notification {
                notices,
                ..Notification::default()
            })
        })
        .collect();
    insta::assert_snapshot!(texts.join("\n"));
}

#[test]
fn each_webhook_format() {
    let payloads =
        ["json", "slack", "discord", "ntfy"].map(|format| posted(&of([repaired()]), format));
    insta::assert_snapshot!(format!("{:#}", json!(payloads)));
}

#[test]
fn a_long_and_hostile_page_stays_text_within_each_services_limits() {
    let hostile = "``` @everyone <!channel> \"😀\" ".repeat(400);
    let stories = vec![
        IncidentUpdate {
            report: Some(hostile),
            ..repaired()
        };
        60
    ];
    let [slack, discord, ntfy] = ["slack", "discord", "ntfy"]
        .map(|format| posted(&of(stories.clone()), format).body.into_inner());
    let length = |value: &Value| value.as_str().unwrap().len();
    let blocks = slack["blocks"].as_array().unwrap();
    assert!(
        blocks.len() <= 50
            && length(&blocks[0]["text"]["text"]) <= 150
            && length(&blocks[1]["text"]["text"]) <= 3000
    );
    assert_eq!(blocks[1]["text"]["type"], "plain_text");
    let (embed, mentions) = (&discord["embeds"][0], &discord["allowed_mentions"]["parse"]);
    assert!(
        length(&embed["title"]) <= 256
            && length(&embed["description"]) <= 4096
            && *mentions == json!([])
    );
    assert_eq!(
        embed["description"]
            .as_str()
            .unwrap()
            .matches("```")
            .count(),
        2
    );
    assert!(length(&ntfy) < 4096);
}

#[test]
fn a_template_that_fails_costs_no_alert() {
    let root = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(root.path().join(FOLDER)).unwrap();
    std::fs::write(
        root.path().join("alerts/templates/subject.txt"),
        "{{ no.such.thing }}",
    )
    .unwrap();
    let bulletin = of([story(News::Failure, "a", Cause::Drift)]);
    let letter =
        Writer::load(root.path())
            .unwrap()
            .write(&bulletin, Way::Files, "id", Time::UNIX_EPOCH);
    assert_eq!(*letter.subject, "Down: a (the site changed)");
}
