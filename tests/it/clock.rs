//! Waits, a clock that is set back, and a process that stands still.

use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{Page, Running, Site, Workspace, eventually};

const CONTRACT: &str = "expect: [{output: n}]";
const STEPS: &str = "- {request: /, read: {n: ''}}\n";

/// Has the program's clock run ahead, until `LD_PRELOAD` is removed.
fn set_clock_ahead(workspace: &mut Workspace, offset: &str) {
    let output = Command::new("faketime")
        .args(["-m", "now", "printenv", "LD_PRELOAD"])
        .output();
    let library = String::from_utf8(output.expect("`make test` installs faketime").stdout).unwrap();
    workspace.env.extend([
        ("LD_PRELOAD".into(), library.trim().into()),
        ("FAKETIME".into(), offset.into()),
        ("FAKETIME_DONT_FAKE_MONOTONIC".into(), "1".into()),
    ]);
}

#[test]
fn a_skill_that_last_ran_in_the_future_is_still_checked() {
    let site = Site::new(Page::front(200, "Shop"));
    let mut workspace = Workspace::with_skill(&site, CONTRACT, STEPS);
    workspace.write("schedules/often.yaml", "every: 1s");
    set_clock_ahead(&mut workspace, "+400d");
    let ahead = workspace.run_json(&["serve", "--once"]).json();
    let started_at: chrono::DateTime<chrono::Utc> =
        ahead["started_at"].as_str().unwrap().parse().unwrap();
    assert!(started_at > chrono::Utc::now() + chrono::TimeDelta::days(399));

    workspace.env.remove("LD_PRELOAD");
    let _daemon = workspace.serve();
    eventually("further checks", || site.count("^GET") >= 3);
}

#[test]
fn a_process_that_was_frozen_does_not_blame_the_site() {
    let site = Site::new([("/".to_owned(), Page::answer(200, "Shop", 600_000))]);
    let workspace = Workspace::with_skill(
        &site,
        CONTRACT,
        "- {request: /, read: {n: ''}, timeout: 2s}\n",
    );
    let mut check = Running::start(
        workspace
            .command(&["check", "--json"])
            .stdout(Stdio::piped()),
    );
    for attempt in 1..=2 {
        eventually("an attempt", || site.count("^GET") == attempt);
        check.signal(Signal::STOP);
        std::thread::sleep(Duration::from_secs(3));
        check.signal(Signal::CONT);
    }
    let run: Value = serde_json::from_reader(check.0.stdout.take().unwrap()).unwrap();
    assert_eq!([&run["verdict"], &run["cause"]], ["error", "frozen"]);
}

#[test]
fn one_round_waits_before_it_confirms_a_failure() {
    let site = Site::new(Page::front(503, "Away"));
    let workspace = Workspace::with_skill(&site, CONTRACT, STEPS);
    workspace.write("skillkeeper.yaml", "confirm_after: 5s");
    let mut round = workspace.start(&["serve", "--once"]);
    eventually("the first attempt", || site.count("^GET") > 0);
    site.change(Page::front(200, "Shop"));
    assert!(round.0.wait().unwrap().success());
    assert_eq!(workspace.run_json(&["history"]).json()["verdict"], "flaky");
}

#[test]
fn an_all_clear_does_not_overtake_an_alert_from_the_future() {
    let (site, mut workspace) = Workspace::failing();
    let hook = Site::new(Page::front(503, ""));
    workspace.write(
        "alerts/channels.yaml",
        &format!("webhooks: [{{url: '{}'}}]", hook.url),
    );
    set_clock_ahead(&mut workspace, "+1h");
    workspace.round();

    workspace.env.remove("LD_PRELOAD");
    site.change(Page::front(200, "Shop"));
    hook.change(Page::front(200, ""));
    assert_eq!(workspace.round(), 0);
    assert!(
        hook.requests().last().unwrap().contains("All clear"),
        "{:?}",
        hook.requests()
    );
}
