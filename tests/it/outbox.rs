//! No alert is lost on its way, and none is called sent that reached nobody.

use axum::Router;
use axum::body::Body;
use axum::http::StatusCode;

use crate::support::mailbox::Mailbox;
use crate::support::{Page, Site, Workspace, eventually, serve};

const CONTRACT: &str = "expect: [{output: n}]";
const STEPS: &str = "- {request: /, read: {n: ''}}\n";

#[test]
fn an_alert_follows_a_webhook_whose_address_was_corrected() {
    let (_site, workspace) = Workspace::failing();
    let hooks =
        Site::new(["/team", "/right"].map(|path| (path.to_owned(), Page::answer(200, "", 0))));
    let round_with = |path: &str| {
        let channels = format!(
            "webhooks: [{{url: '{0}/team'}}, {{url: '{0}{path}'}}]",
            hooks.url
        );
        workspace.write("alerts/channels.yaml", &channels);
        workspace.round()
    };
    assert_eq!(["/rihgt", "/right", "/right"].map(round_with), [5, 0, 0]);
    assert_eq!(
        ["^POST /right.*Down: job", "^POST /team"].map(|pattern| hooks.count(pattern)),
        [1, 1]
    );
}

#[test]
fn a_refused_alert_is_still_sent_after_news_of_another_skill_got_through() {
    let (_site, workspace) = Workspace::failing();
    let (sender, taken) = std::sync::mpsc::channel();
    let is_mended = workspace.root.join("mended");
    let (url, _server) = serve(Router::new().fallback(async move |body: String| {
        let message: serde_json::Value = serde_json::from_str(&body).unwrap();
        let subject = message["subject"].as_str().unwrap().to_owned();
        if subject.contains("job") && !is_mended.exists() {
            return StatusCode::BAD_REQUEST;
        }
        sender.send(subject).unwrap();
        StatusCode::OK
    }));
    workspace.write(
        "alerts/channels.yaml",
        &format!("webhooks: [{{url: '{url}'}}]"),
    );
    workspace.round();
    workspace.add_skill("other", CONTRACT, STEPS);
    workspace.round();
    workspace.write("mended", "");
    workspace.round();
    assert_eq!(
        taken.try_iter().collect::<Vec<_>>(),
        [
            "Down: other (the site is down)",
            "Down: job (the site is down)"
        ]
    );
}

#[test]
fn a_workspace_that_can_tell_nobody_says_so_and_still_writes_its_mail() {
    let (_site, workspace) = Workspace::failing();
    let log = workspace.run_text(&["serve", "--once"]).stderr;
    assert!(
        log.contains("nobody was told of \"Down: job") && !log.contains("sent"),
        "{log}"
    );
    assert_eq!(
        std::fs::read_dir(workspace.root.join(".skillkeeper/mail"))
            .unwrap()
            .count(),
        1
    );
}

#[test]
fn a_refusal_that_never_ends_is_read_up_to_a_limit() {
    let (_site, workspace) = Workspace::failing();
    let (url, _server) = serve(Router::new().fallback(async || {
        let endless = futures::stream::repeat_with(|| Ok::<_, std::io::Error>("no ".repeat(1000)));
        (StatusCode::FORBIDDEN, Body::from_stream(endless))
    }));
    workspace.write(
        "alerts/channels.yaml",
        &format!("webhooks: [{{url: '{url}'}}]"),
    );
    let log = workspace.run_text(&["serve", "--once"]).stderr;
    assert!(log.contains("403") && log.contains("no no no"), "{log}");
}

#[test]
fn a_password_goes_unencrypted_only_if_the_address_says_so() {
    let (_site, mut workspace) = Workspace::failing();
    let mut mailbox = Mailbox::closed();
    mailbox.start(&["--smtp-auth-accept-any", "--smtp-auth-allow-insecure"]);
    workspace
        .env
        .insert("PASSWORD".into(), "right-password".into());
    let finding_with = |parameters: &str| {
        let server = format!("smtp: 'smtp://127.0.0.1:{}{parameters}'", mailbox.port);
        let account =
            "user: keeper, password: '{{ secret.PASSWORD }}', from: a@shop.test, to: [b@shop.test]";
        workspace.write(
            "alerts/channels.yaml",
            &format!("email: {{{server}, {account}}}"),
        );
        workspace.run_text(&["doctor", "--send"]).stdout
    };
    assert!(finding_with("").contains("?tls=none"));
    assert!(finding_with("?tsl=required").contains("`tsl`"));
    assert_eq!(mailbox.mail().len(), 0);
    assert!(finding_with("?tls=none").contains("took a test message"));
}

#[test]
fn a_skill_that_does_not_load_at_the_start_is_told_of_and_is_not_up() {
    let site = Site::new(Page::front(200, "Shop"));
    let mailbox = Mailbox::closed().open();
    let workspace = Workspace::with_skill(&site, CONTRACT, STEPS);
    workspace.write("schedules/rare.yaml", "cron: 0 0 29 2 *");
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    workspace.round();

    workspace.write("skills/job/route.yaml", "steps: [{requets: /}]");
    assert_eq!(workspace.run_json(&["status"]).json()["state"], "stale");
    let _daemon = workspace.serve();
    eventually("the message", || {
        mailbox
            .mail()
            .iter()
            .any(|mail| mail.text.contains("route.yaml:1"))
    });
    assert_ne!(workspace.run_json(&["status"]).json()["state"], "up");
}

#[test]
fn each_of_several_corrected_webhooks_gets_its_own_alert() {
    for edits in [
        &[["/ops", "/dev"]][..],
        &[["/ops", "/old-dev"], ["/ops", "/dev"]],
    ] {
        let (_site, workspace) = Workspace::failing();
        let hooks =
            Site::new(["/ops", "/dev"].map(|path| (path.to_owned(), Page::answer(200, "", 0))));
        for [ops, dev] in [["/old-ops", "/old-dev"]].iter().chain(edits) {
            let channels = format!(
                "webhooks: [{{url: '{0}{ops}'}}, {{url: '{0}{dev}'}}]",
                hooks.url
            );
            workspace.write("alerts/channels.yaml", &channels);
            workspace.round();
        }
        assert_eq!(
            ["^POST /ops", "^POST /dev"].map(|pattern| hooks.count(pattern)),
            [1, 1],
            "{edits:?}"
        );
    }
}

#[test]
fn a_failure_that_no_webhook_hears_is_not_passed_over_in_silence() {
    let (site, workspace) = Workspace::failing();
    workspace.write(
        "alerts/channels.yaml",
        &format!("webhooks: [{{url: '{}', tags: [other]}}]", site.url),
    );
    assert!(
        workspace
            .run_text(&["serve", "--once"])
            .stderr
            .contains("nobody was told")
    );
}

#[test]
fn a_skill_whose_contract_was_emptied_is_told_of_once() {
    let (site, workspace) = Workspace::failing();
    let mailbox = Mailbox::closed().open();
    site.change(Page::front(200, "Shop"));
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    workspace.round();
    workspace.write("skills/job/check.yaml", "");
    workspace.round();
    workspace.round();
    assert_eq!(mailbox.subjects(), ["job is not being checked"]);
}
