//! Tests under `serve`: mail, pull requests, the dashboard and workers.

use std::fs;
use std::os::unix::fs::symlink;

use super::fixture::{Fixture, Version};
use crate::support::database::Database;
use crate::support::github::{self, GitHub};
use crate::support::mailbox::Mailbox;
use crate::support::{assert_contains, assert_lacks, eventually, fetch_with_token, string};

#[test]
fn two_tests_with_one_broken_line_share_a_pull_request() {
    let mut fixture = Fixture::pytest();
    let mailbox = Mailbox::started();
    let github = GitHub::start(fixture.workspace.remote());
    fixture.workspace.set_env("HUB_TOKEN", github::TOKEN);

    let workspace = &fixture.workspace;
    workspace.write_policy(&github.policy());
    workspace.write_channels(&mailbox.channels());
    workspace.push_to_new_remote();
    workspace.serve_once();
    assert!(!mailbox.has_mail());

    fixture.change_shop("<button>Search", "<button>Find");
    workspace.serve_once();

    let pulls = github.state().pulls.clone();
    let [pull] = pulls.as_slice() else {
        panic!("not one pull request: {pulls:?}");
    };
    let body = string(&pull["body"]);
    assert_contains(body, "also runs a changed line");
    assert_lacks(body, "route");

    let branch = string(&pull["head"]["ref"]);
    let changed = workspace.git_in(
        &workspace.remote(),
        &["diff", "--name-only", "main", branch],
    );
    assert_eq!(changed, "e2e/conftest.py");
    assert_eq!(workspace.git(&["status", "--porcelain"]), "");
    assert!(mailbox.has_mail_with(string(&pull["html_url"])));
}

#[test]
fn an_alert_has_the_line_the_picture_and_the_trace() {
    let fixture = Fixture::typescript(Version::Newest);
    let mailbox = Mailbox::started();
    fixture.workspace.write_channels(&mailbox.channels());
    fixture.change_shop("$24", "$0");
    fixture.workspace.serve_once();

    let mail = mailbox.only_mail();
    assert_contains(&mail.subject, "shop/finds-a-price");
    assert_contains(&mail.text, "e2e/shop.spec.ts:6");
    assert_contains(&mail.text, "npx playwright show-trace");
    assert_eq!(mail.attachment_count, 2);
}

#[test]
fn each_test_is_in_junit_metrics_and_the_dashboard() {
    let fixture = Fixture::pytest();
    let workspace = &fixture.workspace;
    let report = workspace.scratch_path("junit.xml");
    workspace.run_text(&["check", "--junit", report.to_str().unwrap()]);
    assert_contains(&fs::read_to_string(report).unwrap(), "shop/fills-the-cart");

    workspace.schedule_rarely();
    let (_daemon, port) = workspace.start_daemon();
    let token = workspace.api_token();
    let page =
        |path: &str| fetch_with_token(port, &token, &format!("GET {path}"), "").unwrap_or_default();
    eventually("the metrics", || {
        page("/metrics").contains(r#"skill="shop/finds-a-price""#)
    });
    assert_contains(&page("/skills/shop/finds-a-price"), "test_shop.py:4");

    fixture.edit("e2e/test_shop.py", "test_fills_the_cart", "test_buys");
    eventually("the renamed test", || {
        page("/api/v1/skills").contains("shop/buys")
    });
}

#[test]
fn a_worker_checks_with_its_own_packages() {
    let mut fixture = Fixture::pytest();
    let database = Database::start();
    fixture.workspace.use_database(&database, "");

    let machine = fixture.workspace.another_machine();
    symlink(
        fs::read_link(fixture.workspace.root.join(".venv")).unwrap(),
        machine.root.join(".venv"),
    )
    .unwrap();
    let verdicts = || {
        let runs = fixture.workspace.run_json(&["history"]).json_lines();
        let verdicts = runs.iter().map(|run| string(&run["verdict"]).to_owned());
        verdicts.collect::<Vec<_>>()
    };

    // Skills that have never run are due at once, and only the worker can run them.
    let _daemon = fixture.workspace.start_daemon_without_worker();
    let _worker = machine.start(&["worker"]);
    eventually("both runs", || verdicts().len() == 2);
    assert_eq!(verdicts(), ["pass", "pass"]);
}
