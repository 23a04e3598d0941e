//! No alert is lost on its way, and none counts as sent if it reached nobody.

use axum::Router;
use axum::body::Body;
use axum::http::StatusCode;
use serde_json::Value;

use crate::support::mailbox::{Mailbox, SITE_DOWN};
use crate::support::{
    Page, REQUEST_CONTRACT, REQUEST_STEPS, Site, Workspace, assert_contains, assert_lacks,
    eventually, serve, string,
};

/// Configures two webhooks, at these paths of `hooks`.
fn write_webhooks(workspace: &Workspace, hooks: &Site, [first, second]: [&str; 2]) {
    let url = &hooks.url;
    workspace.write_channels(&format!(
        "webhooks: [{{url: '{url}{first}'}}, {{url: '{url}{second}'}}]"
    ));
}

#[test]
fn an_alert_follows_a_webhook_whose_url_was_corrected() {
    let (_site, workspace) = Workspace::with_site_down();
    let hooks = Site::new([("/team", Page::ok("")), ("/right", Page::ok(""))]);

    for (path, exit_code) in [("/rihgt", 5), ("/right", 0), ("/right", 0)] {
        write_webhooks(&workspace, &hooks, ["/team", path]);
        assert_eq!(workspace.serve_once(), exit_code);
    }
    assert_eq!(hooks.count_requests("^POST /right.*Down: job"), 1);
    assert_eq!(hooks.count_requests("^POST /team"), 1);
}

#[test]
fn a_refused_alert_is_still_sent_after_one_about_another_skill_got_through() {
    let (_site, workspace) = Workspace::with_site_down();

    // The webhook refuses messages about `job` until this file exists.
    let accepts_everything = workspace.root.join("accept");
    let (sender, accepted_subjects) = std::sync::mpsc::channel();
    let webhook = async move |body: String| {
        let message: Value = serde_json::from_str(&body).unwrap();
        let subject = string(&message["subject"]).to_owned();
        if subject.contains("job") && !accepts_everything.exists() {
            return StatusCode::BAD_REQUEST;
        }
        sender.send(subject).unwrap();
        StatusCode::OK
    };
    let (url, _server) = serve(Router::new().fallback(webhook));
    workspace.write_channels(&format!("webhooks: [{{url: '{url}'}}]"));

    workspace.serve_once();
    workspace.add_skill("other", REQUEST_CONTRACT, REQUEST_STEPS);
    workspace.serve_once();
    workspace.write("accept", "");
    workspace.serve_once();

    let subjects: Vec<String> = accepted_subjects.try_iter().collect();
    assert_eq!(subjects, ["Down: other (the site is down)", SITE_DOWN]);
}

#[test]
fn a_workspace_that_can_notify_nobody_says_so_and_still_writes_its_mail() {
    let (_site, workspace) = Workspace::with_site_down();

    let log = workspace.run_text(&["serve", "--once"]).stderr;
    assert_contains(&log, "nobody was told of \"Down: job");
    assert_lacks(&log, "sent");
    assert_eq!(workspace.count_mail_files(), 1);
}

#[test]
fn a_refusal_that_never_ends_is_read_up_to_a_limit() {
    let (_site, workspace) = Workspace::with_site_down();
    let webhook = async || {
        let endless = futures::stream::repeat_with(|| Ok::<_, std::io::Error>("no ".repeat(1000)));
        (StatusCode::FORBIDDEN, Body::from_stream(endless))
    };
    let (url, _server) = serve(Router::new().fallback(webhook));
    workspace.write_channels(&format!("webhooks: [{{url: '{url}'}}]"));

    let log = workspace.run_text(&["serve", "--once"]).stderr;
    assert_contains(&log, "403");
    assert_contains(&log, "no no no");
}

#[test]
fn a_password_goes_unencrypted_only_if_the_url_says_so() {
    let (_site, mut workspace) = Workspace::with_site_down();
    let mut mailbox = Mailbox::stopped();
    mailbox.start(&["--smtp-auth-accept-any", "--smtp-auth-allow-insecure"]);
    workspace.set_env("PASSWORD", "right-password");

    let doctor_report = |query: &str| {
        let url = format!("smtp://127.0.0.1:{}{query}", mailbox.smtp_port);
        let account =
            "user: keeper, password: '{{ secret.PASSWORD }}', from: a@shop.test, to: [b@shop.test]";
        workspace.write_channels(&format!("email: {{smtp: '{url}', {account}}}"));
        workspace.run_text(&["doctor", "--send"]).stdout
    };
    assert_contains(&doctor_report(""), "?tls=none");
    assert_contains(&doctor_report("?tsl=required"), "`tsl`");
    assert_eq!(mailbox.mail().len(), 0);
    assert_contains(&doctor_report("?tls=none"), "took a test message");
}

#[test]
fn a_skill_that_does_not_load_at_the_start_is_reported_and_is_not_up() {
    let site = Site::with_home(200, "Shop");
    let mailbox = Mailbox::started();
    let workspace = Workspace::with_request_skill(&site);
    workspace.schedule_rarely();
    workspace.write_channels(&mailbox.channels());
    workspace.serve_once();

    workspace.write("skills/job/route.yaml", "steps: [{requets: /}]");
    assert_eq!(workspace.status().json()["state"], "stale");

    let _daemon = workspace.start_daemon();
    eventually("the message", || mailbox.has_mail_with("route.yaml:1"));
    assert_ne!(workspace.status().json()["state"], "up");
}

#[test]
fn each_of_several_corrected_webhooks_gets_its_own_alert() {
    let both_at_once = vec![["/old-ops", "/old-dev"], ["/ops", "/dev"]];
    let one_by_one = vec![
        ["/old-ops", "/old-dev"],
        ["/ops", "/old-dev"],
        ["/ops", "/dev"],
    ];

    for versions in [both_at_once, one_by_one] {
        let (_site, workspace) = Workspace::with_site_down();
        let hooks = Site::new([("/ops", Page::ok("")), ("/dev", Page::ok(""))]);
        for &paths in &versions {
            write_webhooks(&workspace, &hooks, paths);
            workspace.serve_once();
        }

        assert_eq!(hooks.count_requests("^POST /ops"), 1, "{versions:?}");
        assert_eq!(hooks.count_requests("^POST /dev"), 1, "{versions:?}");
    }
}

#[test]
fn a_failure_that_matches_no_webhook_is_not_passed_over_in_silence() {
    let (site, workspace) = Workspace::with_site_down();
    workspace.write_channels(&format!(
        "webhooks: [{{url: '{}', tags: [other]}}]",
        site.url
    ));

    let log = workspace.run_text(&["serve", "--once"]).stderr;
    assert_contains(&log, "nobody was told");
}

#[test]
fn a_skill_whose_contract_was_emptied_is_reported_once() {
    let site = Site::with_home(200, "Shop");
    let mailbox = Mailbox::started();
    let workspace = Workspace::with_request_skill(&site);
    workspace.write_channels(&mailbox.channels());
    workspace.serve_once();

    workspace.write("skills/job/check.yaml", "");
    workspace.serve_once();
    workspace.serve_once();
    assert_eq!(mailbox.subjects(), ["job is not being checked"]);
}

#[test]
fn an_alert_about_several_skills_starts_with_their_count_and_their_common_cause() {
    let site = Site::with_home(503, "Back soon");
    site.set_page("/health", Page::ok("Fine"));
    let contract = "expect: [{see: Fine}]";
    let workspace = Workspace::with_skill(&site, contract, "- open: /\n");
    workspace.add_skill("other", contract, "- open: /\n");
    workspace.add_skill("healthy", contract, "- open: /health\n");
    let mailbox = Mailbox::started();
    workspace.write_channels(&mailbox.channels());

    workspace.serve_once();

    let message = workspace.status().json_lines()[1]["message"].clone();
    let summary = format!("2 of 3 skills are down: {}", message.as_str().unwrap());
    assert!(summary.contains("503"), "{summary}");
    assert!(mailbox.has_mail_with(&summary), "{summary}");
    assert!(workspace.run_text(&["status"]).stderr.contains(&summary));
}
