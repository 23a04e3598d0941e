//! Waits, a clock that is set back, and a process that is frozen.

use std::process::{Command, Stdio};
use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use rustix::process::Signal;
use serde_json::Value;

use crate::support::{
    ChildGuard, Page, REQUEST_CONTRACT, Site, Workspace, assert_contains, eventually, string,
};

/// Makes the program's clock run ahead by an offset such as `+1h`.
fn set_clock_ahead(workspace: &mut Workspace, offset: &str) {
    let output = Command::new("faketime")
        .args(["-m", "now", "printenv", "LD_PRELOAD"])
        .output()
        .expect("`make test` installs faketime");
    let library = String::from_utf8(output.stdout).unwrap();

    workspace.set_env("LD_PRELOAD", library.trim());
    workspace.set_env("FAKETIME", offset);
    workspace.set_env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
}

fn reset_clock(workspace: &mut Workspace) {
    workspace.env.remove("LD_PRELOAD");
}

#[test]
fn a_skill_that_last_ran_in_the_future_is_still_checked() {
    let site = Site::with_home(200, "Shop");
    let mut workspace = Workspace::with_request_skill(&site);
    workspace.write("schedules/often.yaml", "every: 1s");

    set_clock_ahead(&mut workspace, "+400d");
    let run = workspace.run_json(&["serve", "--once"]).json();
    let started_at: DateTime<Utc> = string(&run["started_at"]).parse().unwrap();
    assert!(started_at > Utc::now() + TimeDelta::days(399));

    reset_clock(&mut workspace);
    let _daemon = workspace.start_daemon();
    eventually("further checks", || site.count_requests("^GET") >= 3);
}

#[test]
fn history_keeps_its_order_after_the_clock_is_set_back() {
    let site = Site::with_home(200, "Shop");
    let mut workspace = Workspace::with_request_skill(&site);
    set_clock_ahead(&mut workspace, "+1d");
    workspace.check();

    reset_clock(&mut workspace);
    site.set_home(503, "Away");
    workspace.check();
    workspace.write("skills/job/route.yaml", "steps: [");
    workspace.check();

    let runs = workspace.history().json_lines();
    let verdicts: Vec<&Value> = runs.iter().map(|run| &run["verdict"]).collect();
    assert_eq!(verdicts, ["error", "fail", "pass"]);
}

#[test]
fn a_process_that_was_frozen_does_not_blame_the_site() {
    let site = Site::new([("/", Page::ok("Shop").hanging())]);
    let steps = "- {request: /, read: {n: ''}, timeout: 2s}\n";
    let workspace = Workspace::with_skill(&site, REQUEST_CONTRACT, steps);
    let mut command = workspace.command(&["check", "--json"]);
    let mut check = ChildGuard::spawn(command.stdout(Stdio::piped()));

    for attempt in 1..=2 {
        eventually("an attempt", || site.count_requests("^GET") == attempt);
        check.signal(Signal::STOP);
        std::thread::sleep(Duration::from_secs(3));
        check.signal(Signal::CONT);
    }

    let run: Value = serde_json::from_reader(check.child.stdout.take().unwrap()).unwrap();
    assert_eq!(run["verdict"], "error");
    assert_eq!(run["cause"], "frozen");
}

#[test]
fn serve_once_waits_before_it_confirms_a_failure() {
    let (site, workspace) = Workspace::with_site_down();
    workspace.write("skillkeeper.yaml", "confirm_after: 5s");

    let mut serve = workspace.start(&["serve", "--once"]);
    eventually("the first attempt", || site.count_requests("^GET") > 0);
    site.set_home(200, "Shop");

    assert!(serve.wait().success());
    assert_eq!(workspace.history().json()["verdict"], "flaky");
}

#[test]
fn a_recovery_message_does_not_overtake_an_alert_from_the_future() {
    let (site, mut workspace) = Workspace::with_site_down();
    let hook = Site::with_home(503, "");
    workspace.write_channels(&format!("webhooks: [{{url: '{}'}}]", hook.url));
    set_clock_ahead(&mut workspace, "+1h");
    workspace.serve_once();

    reset_clock(&mut workspace);
    site.set_home(200, "Shop");
    hook.set_home(200, "");
    assert_eq!(workspace.serve_once(), 0);
    assert_contains(hook.requests().last().unwrap(), "All clear");
}
