//! `serve`, with a real mail server.

use std::fs::{self, File};
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::Value;

use crate::support::mailbox::{Mailbox, SITE_DOWN, SITE_RECOVERED};
use crate::support::{
    ChildGuard, Page, REQUEST_STEPS, Site, Workspace, assert_contains, eventually, fetch, string,
    tool, words,
};

const SHOP: &str = "<p>Shop";
const SEES_SHOP: &str = "expect: [{see: Shop}]";
const NEEDS_JOB: &str = "needs: [job]\nexpect: [{see: Shop}]";

#[test]
fn a_failure_is_mailed_once_even_through_a_dead_server_and_its_recovery_follows_it() {
    let site = Site::with_home(200, SHOP);
    let mut mailbox = Mailbox::stopped();
    let workspace = Workspace::with_skill(&site, SEES_SHOP, "- open: /\n");
    workspace.add_skill("dependent", NEEDS_JOB, "- request: /\n");
    workspace.write_channels(&mailbox.channels());
    assert_eq!(workspace.serve_once(), 0);

    site.set_home(503, SHOP);
    assert_eq!(
        workspace.serve_once(),
        5,
        "undelivered mail must show in the exit code"
    );
    assert_contains(
        &workspace.run_text(&["status"]).stderr,
        "is waiting to be sent",
    );

    mailbox.start(&[]);
    assert_eq!(workspace.serve_once(), 0);
    assert_eq!(workspace.serve_once(), 0);
    site.set_home(200, SHOP);
    assert_eq!(workspace.serve_once(), 0);
    assert_eq!(workspace.serve_once(), 0);

    let [alert, recovery] = &mailbox.mail()[..] else {
        panic!("{:?}", mailbox.mail())
    };
    assert_eq!(alert.subject, SITE_DOWN);
    assert_eq!(alert.attachment_count, 1);
    assert_contains(&alert.text, "Down with it: dependent");
    assert_eq!(recovery.subject, SITE_RECOVERED);
    assert_eq!(recovery.in_reply_to.as_ref(), Some(&alert.id));
}

#[test]
fn with_no_settings_mail_is_a_file_and_a_repair_is_a_patch_that_git_takes() {
    let site = Site::with_home(200, r#"{"units": 3}"#);
    let steps = "- {request: /, read: {n: /units}}\r\n";
    let workspace = Workspace::with_skill(&site, "expect: [{output: n, min: 1}]", steps);
    workspace.serve_once();

    site.set_home(200, r#"{"stock": {"units": 3}}"#);
    workspace.serve_once();
    let status = workspace.status().json();
    assert_eq!(status["state"], "down");
    assert_eq!(status["proposal"]["kind"], "patch");

    // The skill is not due by its schedule, only because its files have changed.
    workspace.git(&["apply", string(&status["proposal"]["location"])]);
    let run = workspace.run_json(&["serve", "--once"]).json();
    assert_eq!(run["verdict"], "pass");
    assert_eq!(workspace.count_mail_files(), 2);
}

fn assert_promtool_accepts(workspace: &Workspace, metrics: &str) {
    workspace.write("metrics.txt", metrics);
    let output = tool("promtool")
        .args(["check", "metrics"])
        .stdin(File::open(workspace.root.join("metrics.txt")).unwrap())
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn slots_fire_and_are_counted_while_commands_share_the_store() {
    let site = Site::with_home(200, SHOP);
    let mailbox = Mailbox::started();
    let workspace = Workspace::with_request_skill(&site);
    workspace.write("schedules/often.yaml", "every: 1s");
    workspace.write_channels(&mailbox.channels());

    let (mut daemon, port) = workspace.start_daemon();
    let count_passes = || {
        let runs = workspace.run_json(&["history", "job"]).json_lines();
        runs.iter().filter(|run| run["verdict"] == "pass").count()
    };
    eventually("two runs", || count_passes() >= 2);

    let metrics = fetch(port, "GET /metrics", "").unwrap();
    assert_contains(
        &metrics,
        r#"skillkeeper_runs_total{skill="job",verdict="pass",cause=""}"#,
    );
    assert_promtool_accepts(&workspace, &metrics);
    assert_eq!(fetch(port, "GET /healthz", "").unwrap(), "ok\n");
    assert_eq!(workspace.run_json(&["serve", "--once"]).code, 6);

    // A broken file is reported once, however often the skill is edited after that.
    let edits = [
        ("skills/job/route.yaml", "steps: [{requets: /}]"),
        ("skills/job/notes.txt", "Another edit"),
    ];
    for (name, text) in edits {
        workspace.write(name, text);
        let passes_before = count_passes();
        eventually("more runs of the last good version", || {
            count_passes() >= passes_before + 3 && mailbox.has_mail()
        });
    }
    daemon.signal(Signal::TERM);
    assert!(daemon.wait().success());

    let mail = mailbox.only_mail();
    assert_eq!(mail.subject, "A file is broken");
    assert_contains(&mail.text, "skills/job/route.yaml:1");
}

#[test]
fn a_short_outage_alerts_nobody_and_a_long_one_is_cleared_before_the_next_slot() {
    let site = Site::with_home(503, SHOP);
    let mailbox = Mailbox::started();
    let workspace = Workspace::with_request_skill(&site);
    workspace.schedule_rarely();
    workspace.write("skillkeeper.yaml", "confirm_after: 3s\nrecheck_after: 1s");
    workspace.write_channels(&mailbox.channels());

    let _daemon = workspace.start_daemon();
    eventually("the first attempt", || site.count_requests("^GET") == 1);
    site.set_home(200, SHOP);
    eventually("the verdict", || {
        let runs = workspace.history().json_lines();
        runs.first().is_some_and(|run| run["verdict"] == "flaky")
    });

    site.set_home(503, SHOP);
    workspace.check();
    eventually("the alert", || mailbox.has_mail());
    site.set_home(200, SHOP);
    eventually("the recovery message", || {
        mailbox.subjects() == [SITE_DOWN, SITE_RECOVERED]
    });
}

#[test]
fn a_failure_from_before_the_start_is_checked_again_before_any_alert() {
    let (site, workspace) = Workspace::with_site_down();
    let mailbox = Mailbox::started();
    workspace.write_channels(&mailbox.channels());
    assert_eq!(workspace.check().json()["verdict"], "fail");

    site.set_page("/", Page::ok(SHOP).with_delay_ms(3000));
    let _daemon = workspace.start_daemon();
    eventually("the daemon's own check", || {
        workspace.history().json_lines().len() == 2
    });

    site.set_home(503, SHOP);
    workspace.check();
    eventually("the alert", || mailbox.has_mail());
    assert_eq!(mailbox.subjects(), [SITE_DOWN]);
}

#[test]
fn a_host_gets_no_more_runs_at_once_than_its_cap_and_keeps_no_other_waiting() {
    let site = Site::new([("/", Page::ok("Shop").hanging())]);
    let contract = "step_timeout: 100s\nexpect: [{output: n}]";
    let workspace = Workspace::with_skill(&site, contract, REQUEST_STEPS);
    for id in ["job-2", "job-3", "other"] {
        workspace.add_skill(id, contract, REQUEST_STEPS);
    }
    let other_host = site.url.replace("127.0.0.1", "localhost");
    workspace.write(
        "skills/other/check.yaml",
        &format!("site: {other_host}\n{contract}"),
    );
    workspace.configure("concurrency: 9\nper_host: 2");

    for (round, command) in [(1, "serve --once --all"), (2, "serve --listen 127.0.0.1:0")] {
        let _serve = workspace.start(&words(command));
        eventually("three runs", || {
            site.count_requests("host: localhost") == round
                && site.count_requests("host: 127") >= 2 * round
        });
        assert_eq!(site.count_requests("host: 127"), 2 * round);
    }
}

#[test]
fn a_pause_stops_runs_and_alerts_but_not_the_recovery_message() {
    let site = Site::with_home(503, SHOP);
    let mailbox = Mailbox::started();
    let workspace = Workspace::with_request_skill(&site);
    workspace.write_channels(&mailbox.channels());
    workspace.serve_once();

    let pause = workspace.run_json(&["pause", "--for", "2h"]).json();
    assert!(pause["until"].is_string());
    let requests_before = site.requests().len();
    assert_eq!(workspace.serve_once(), 0);
    assert_eq!(site.requests().len(), requests_before);
    assert_eq!(workspace.status().json()["state"], "paused");

    // Checks by hand find that the site has recovered, and then that it is down again.
    for status in [200, 503] {
        site.set_home(status, SHOP);
        workspace.check();
        workspace.serve_once();
    }
    assert_eq!(mailbox.subjects(), [SITE_DOWN, SITE_RECOVERED]);

    // A quiet period holds the second alert back too.
    workspace.run_json(&["resume"]);
    workspace.write(
        "schedules/quiet.yaml",
        "every: 1h\nquiet: [{cron: '@hourly', for: 2h}]",
    );
    assert_eq!(workspace.serve_once(), 0);
    assert_eq!(mailbox.mail().len(), 2);

    workspace.write("schedules/quiet.yaml", "every: 1h");
    assert_eq!(workspace.serve_once(), 0);
    assert_eq!(mailbox.mail().len(), 3);
}

#[test]
fn a_dirty_checkout_is_left_alone_and_a_slow_skill_noticed_and_neither_is_reported_twice() {
    let site = Site::new([("/", Page::ok("Shop").with_delay_ms(20))]);
    let mailbox = Mailbox::started();
    let workspace = Workspace::with_skill(
        &site,
        "slow_after: 1ms\nexpect: [{output: n}]",
        REQUEST_STEPS,
    );
    workspace.write_channels(&mailbox.channels());
    workspace.write("notes.txt", "Committed");
    workspace.push_to_new_remote();

    // The checkout is one commit behind, and has an edit that is not committed.
    workspace.git(&["commit", "--allow-empty", "-m", "Newer"]);
    workspace.git(&["push"]);
    workspace.git(&["reset", "--hard", "HEAD^"]);
    workspace.write("notes.txt", "Edited");

    for _ in 0..5 {
        assert_eq!(workspace.serve_once(), 0);
    }
    assert_eq!(
        mailbox.subjects(),
        ["The checkout is not being updated", "job is slow"]
    );
    assert_eq!(workspace.read("notes.txt"), "Edited");
}

#[test]
fn sigterm_lets_a_run_end_and_be_recorded() {
    let site = Site::new([("/", Page::ok("Shop").with_delay_ms(1500))]);
    let workspace = Workspace::with_request_skill(&site);
    let mut command = workspace.command(&["serve", "--json", "--listen", "127.0.0.1:0"]);
    let mut daemon = ChildGuard::spawn(command.stderr(Stdio::piped()));
    eventually("the run", || site.count_requests("^GET") == 1);

    daemon.signal(Signal::TERM);
    let log = std::io::read_to_string(daemon.child.stderr.take().unwrap()).unwrap();
    let events: Vec<Value> = log
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let pass_is_logged = events
        .iter()
        .any(|event| event["skill"] == "job" && event["verdict"] == "pass");

    assert!(pass_is_logged, "{log}");
    assert_eq!(daemon.wait().code(), Some(0));
    assert_eq!(workspace.history().json()["verdict"], "pass");
}

#[test]
fn a_callers_failure_has_the_daemon_check_the_skill() {
    let site = Site::with_home(200, SHOP);
    let workspace = Workspace::with_skill(&site, SEES_SHOP, "- request: /\n");
    workspace.schedule_rarely();
    let _daemon = workspace.start(&["serve", "--listen", "127.0.0.1:0"]);
    eventually("the first run", || {
        workspace.status().json()["state"] == "up"
    });

    site.set_home(500, SHOP);
    assert_eq!(workspace.run_json(&["run", "job"]).code, 1);
    eventually("the check", || workspace.status().json()["state"] == "down");
}

#[test]
fn a_crash_after_an_irreversible_step_does_not_repeat_it() {
    let site = Site::new([("/pay", Page::ok("").hanging())]);
    let workspace = Workspace::with_skill(
        &site,
        "irreversible: allow\nexpect: [{see: Paid}]",
        "- {request: /pay, method: POST, irreversible: true, timeout: 100s}\n",
    );
    workspace.schedule_rarely();

    let daemon = workspace.start(&["serve", "--listen", "127.0.0.1:0"]);
    eventually("the payment", || site.count_requests("^POST") == 1);
    drop(daemon);

    assert_eq!(workspace.run_json(&["serve", "--once"]).code, 0);
    assert_eq!(site.count_requests("^POST"), 1);
}

#[test]
fn refused_credentials_hold_every_skill_that_shares_them() {
    let site = Site::with_home(401, SHOP);
    let contract = "secrets: [KEY]\nexpect: [{see: Shop}]";
    let steps = "- {request: /, headers: {X-Key: '{{ secret.KEY }}'}}\n";
    let mut workspace = Workspace::with_skill(&site, contract, steps);
    workspace.add_skill("twin", contract, steps);
    workspace.add_skill(
        "triplet",
        &contract.replace("KEY", "SAME_KEY"),
        &steps.replace("KEY", "SAME_KEY"),
    );

    let mut total_requests_after = |key: &str, command: &str| {
        workspace.set_env("KEY", key);
        workspace.set_env("SAME_KEY", key);
        workspace.run_json(&[command]);
        workspace.serve_once();
        site.requests().len()
    };
    assert_eq!(total_requests_after("first-key", "status"), 1);
    assert_eq!(total_requests_after("first-key", "status"), 1);
    assert_eq!(total_requests_after("other-key", "status"), 2);
    assert_eq!(total_requests_after("other-key", "resume"), 3);

    let runs = workspace.check().json_lines();
    assert_eq!(runs.iter().filter(|run| run["cause"] == "login").count(), 3);
    assert_eq!(
        site.requests().len(),
        4,
        "`check` makes one attempt for all three"
    );
}

#[test]
fn a_skill_whose_model_has_no_key_is_not_due_again_at_once() {
    let workspace = Workspace::with_skill(&Site::empty(), SEES_SHOP, "");
    workspace.write_policy("model: {provider: openai, name: any, key: '{{ secret.UNSET_KEY }}'}");

    let run_due_skills = || workspace.run_json(&["serve", "--once"]).json_lines();
    assert_eq!(run_due_skills().len(), 1);
    assert_eq!(run_due_skills().len(), 0);
}

#[test]
fn a_paused_skill_explains_no_other() {
    let site = Site::with_home(503, SHOP);
    let mailbox = Mailbox::started();
    let workspace = Workspace::with_request_skill(&site);
    workspace.write_channels(&mailbox.channels());
    workspace.serve_once();

    workspace.run_json(&["pause", "job"]);
    workspace.add_skill("dependent", NEEDS_JOB, "- request: /\n");
    workspace.serve_once();
    assert_eq!(mailbox.mail().len(), 2);
    assert!(mailbox.has_mail_with("dependent is down: the site is down"));
}

#[test]
fn the_proofs_of_one_incident_take_an_irreversible_step_once() {
    let site = Site::new([
        ("/", Page::ok(r#"{"token": 3}"#)),
        ("/pay", Page::ok("Paid")),
    ]);
    let steps = "- {request: /, read: {n: /token}}\n\
        - {request: /pay, method: POST, irreversible: true}\n";
    let workspace =
        Workspace::with_skill(&site, "irreversible: allow\nexpect: [{output: n}]", steps);

    // The first check passes and pays. Then the field is renamed twice, and each name is repaired.
    let mut total_payments = Vec::new();
    for (number, field) in ["token", "ticket", "voucher"].into_iter().enumerate() {
        site.set_home(200, &format!(r#"{{"{field}": 3}}"#));
        workspace.write(
            "skills/job/route.yaml",
            &format!("steps:\n{steps}# Edit {number}\n"),
        );
        workspace.serve_once();
        total_payments.push(site.count_requests("^POST"));
    }
    assert_eq!(total_payments, [1, 2, 2]);

    let status = workspace.status().json();
    let patch = fs::read_to_string(string(&status["proposal"]["location"])).unwrap();
    assert_contains(&patch, "/voucher");
}

#[test]
fn a_daemon_whose_state_is_deleted_says_so_and_stops() {
    let site = Site::with_home(200, SHOP);
    let mailbox = Mailbox::started();
    let workspace = Workspace::with_skill(&site, SEES_SHOP, "- request: /\n");
    workspace.write_channels(&mailbox.channels());
    let (mut daemon, _) = workspace.start_daemon();
    eventually("a run", || workspace.history().json_lines().len() == 1);

    fs::rename(
        workspace.root.join(".skillkeeper"),
        workspace.scratch_path("bin"),
    )
    .unwrap();
    workspace.run_json(&["pause"]);
    eventually("the daemon's end", || {
        daemon.child.try_wait().unwrap().is_some()
    });

    assert_contains(&mailbox.only_mail().text, "was deleted");
    assert_eq!(daemon.wait().code(), Some(5));
}

#[test]
fn an_error_in_somebodys_shell_is_not_reported_and_a_cleanup_that_keeps_failing_is() {
    let site = Site::with_home(200, SHOP);
    let mailbox = Mailbox::started();
    let mut workspace = Workspace::with_skill(
        &site,
        SEES_SHOP,
        "- request: /\ncleanup:\n- request: /undo\n",
    );
    workspace.write_channels(&mailbox.channels());
    workspace.schedule_rarely();
    workspace.configure("recheck_after: 1h");
    workspace.serve_once();

    workspace.env.remove("SITE");
    assert_eq!(workspace.check().code, 2);
    workspace.set_env("SITE", &site.url);
    workspace.run_json(&["serve", "--once"]);

    for _ in 0..3 {
        assert_eq!(workspace.serve_once(), 0);
    }
    assert_eq!(mailbox.subjects(), ["job does not clean up"]);
}
