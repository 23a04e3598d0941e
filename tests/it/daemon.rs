//! `serve`, with a real mail server.

use std::fs::File;
use std::process::Stdio;

use rustix::process::Signal;

use crate::support::mailbox::Mailbox;
use crate::support::{Page, Running, Site, Workspace, eventually, fetch, tool};

fn answers(status: u16) -> [(String, Page); 1] {
    Page::front(status, "<p>Shop")
}

#[test]
fn a_failure_is_mailed_once_even_through_a_dead_server_and_its_all_clear_follows_it() {
    let (site, mailbox) = (Site::new(answers(200)), Mailbox::closed());
    let workspace = Workspace::with_skill(&site, "expect: [{see: Shop}]", "- open: /\n");
    workspace.add_skill(
        "dependent",
        "needs: [job]\nexpect: [{see: Shop}]",
        "- request: /\n",
    );
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    assert_eq!(workspace.round(), 0);
    site.change(answers(503));
    assert_eq!(
        workspace.round(),
        5,
        "undelivered mail must show in the exit code"
    );
    assert!(
        workspace
            .run_text(&["status"])
            .stderr
            .contains("is waiting to be sent")
    );

    let mailbox = mailbox.open();
    assert_eq!([workspace.round(), workspace.round()], [0, 0]);
    site.change(answers(200));
    assert_eq!([workspace.round(), workspace.round()], [0, 0]);
    let [down, clear] = &mailbox.mail()[..] else {
        panic!("{:?}", mailbox.mail())
    };
    assert_eq!(
        (
            down.subject.as_str(),
            down.pictures,
            down.text.contains("Down with it: dependent")
        ),
        ("Down: job (the site is down)", 1, true)
    );
    assert_eq!(
        (clear.subject.as_str(), clear.replies_to.as_ref()),
        ("Re: Down: job (the site is down)", Some(&down.id))
    );
}

#[test]
fn with_no_settings_mail_is_a_file_and_a_repair_is_a_patch_that_git_takes() {
    let site = Site::new([("/".to_owned(), Page::Html(r#"{"units": 3}"#.into()))]);
    let workspace = Workspace::with_skill(
        &site,
        "expect: [{output: n, min: 1}]",
        "- {request: /, read: {n: /units}}\r\n",
    );
    workspace.round();
    site.change([(
        "/".to_owned(),
        Page::Html(r#"{"stock": {"units": 3}}"#.into()),
    )]);
    workspace.round();
    let status = workspace.run_json(&["status"]).json();
    assert_eq!(
        (
            status["state"].as_str(),
            status["proposal"]["kind"].as_str()
        ),
        (Some("down"), Some("patch"))
    );
    workspace.git(
        &workspace.root,
        &["apply", status["proposal"]["location"].as_str().unwrap()],
    );
    // It is not due by its schedule, only because its files have changed.
    assert_eq!(
        workspace.run_json(&["serve", "--once"]).json()["verdict"],
        "pass"
    );
    assert_eq!(
        std::fs::read_dir(workspace.root.join(".skillkeeper/mail"))
            .unwrap()
            .count(),
        2
    );
}

#[test]
fn slots_fire_and_are_counted_while_commands_share_the_store() {
    let (site, mailbox) = (Site::new(answers(200)), Mailbox::closed().open());
    let workspace = Workspace::with_skill(
        &site,
        "expect: [{output: n}]",
        "- {request: /, read: {n: ''}}\n",
    );
    workspace.write("schedules/often.yaml", "every: 1s");
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    let (mut daemon, port) = workspace.serve();
    let passes = || {
        workspace
            .run_json(&["history", "job"])
            .lines()
            .iter()
            .filter(|run| run["verdict"] == "pass")
            .count()
    };
    eventually("two runs", || passes() >= 2);
    let metrics = fetch(port, "GET /metrics", "").unwrap();
    assert!(metrics.contains(r#"skillkeeper_runs_total{skill="job",verdict="pass",cause=""}"#));
    workspace.write("metrics.txt", &metrics);
    let linted = tool("promtool")
        .args(["check", "metrics"])
        .stdin(File::open(workspace.root.join("metrics.txt")).unwrap())
        .output()
        .unwrap();
    assert!(linted.status.success(), "{linted:?}");
    assert_eq!(fetch(port, "GET /healthz", "").unwrap(), "ok\n");
    assert_eq!(workspace.run_json(&["serve", "--once"]).code, 6);

    for (name, text) in [
        ("skills/job/route.yaml", "steps: [{requets: /}]"),
        ("skills/job/notes.txt", "Another edit"),
    ] {
        workspace.write(name, text);
        let before = passes();
        eventually("more runs of the last good version", || {
            passes() >= before + 3 && !mailbox.mail().is_empty()
        });
    }
    daemon.signal(Signal::TERM);
    assert!(daemon.0.wait().unwrap().success());
    let [told] = &mailbox.mail()[..] else {
        panic!("{:?}", mailbox.mail())
    };
    assert!(
        told.subject == "A file is broken" && told.text.contains("skills/job/route.yaml:1"),
        "{told:?}"
    );
}

#[test]
fn a_short_outage_alerts_nobody_and_a_long_one_is_cleared_before_the_next_slot() {
    let (site, mailbox) = (Site::new(answers(503)), Mailbox::closed().open());
    let workspace = Workspace::with_skill(
        &site,
        "expect: [{output: n}]",
        "- {request: /, read: {n: ''}}\n",
    );
    workspace.write("schedules/rare.yaml", "cron: 0 0 29 2 *");
    workspace.write("skillkeeper.yaml", "confirm_after: 3s\nrecheck_after: 1s");
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    let _daemon = workspace.serve();
    eventually("the first attempt", || site.count("^GET") == 1);
    site.change(answers(200));
    eventually("the verdict", || {
        workspace
            .run_json(&["history"])
            .lines()
            .first()
            .is_some_and(|run| run["verdict"] == "flaky")
    });

    site.change(answers(503));
    workspace.run_json(&["check"]);
    eventually("the alert", || !mailbox.mail().is_empty());
    site.change(answers(200));
    eventually("the all-clear", || {
        mailbox.subjects()
            == [
                "Down: job (the site is down)",
                "Re: Down: job (the site is down)",
            ]
    });
}

#[test]
fn a_host_gets_no_more_runs_at_once_than_its_cap_and_keeps_no_other_waiting() {
    let site = Site::new([("/".to_owned(), Page::answer(200, "Shop", 600_000))]);
    let (contract, steps) = (
        "step_timeout: 100s\nexpect: [{output: n}]",
        "- {request: /, read: {n: ''}}\n",
    );
    let workspace = Workspace::with_skill(&site, contract, steps);
    ["job-2", "job-3", "other"]
        .iter()
        .for_each(|id| workspace.add_skill(id, contract, steps));
    workspace.write(
        "skills/other/check.yaml",
        &format!(
            "site: {}\n{contract}",
            site.url.replace("127.0.0.1", "localhost")
        ),
    );
    workspace.configure("concurrency: 9\nper_host: 2");
    for (round, words) in [(1, "serve --once --all"), (2, "serve --listen 127.0.0.1:0")] {
        let _running = workspace.start(&words.split(' ').collect::<Vec<_>>());
        eventually("three runs", || {
            site.count("host: localhost") == round && site.count("host: 127") >= 2 * round
        });
        assert_eq!(site.count("host: 127"), 2 * round);
    }
}

#[test]
fn a_pause_stops_runs_and_alerts_but_not_the_all_clear() {
    let (site, mailbox) = (Site::new(answers(503)), Mailbox::closed().open());
    let workspace = Workspace::with_skill(
        &site,
        "expect: [{output: n}]",
        "- {request: /, read: {n: ''}}\n",
    );
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    workspace.round();
    assert!(workspace.run_json(&["pause", "--for", "2h"]).json()["until"].is_string());
    let requests = site.requests().len();
    assert_eq!((workspace.round(), site.requests().len()), (0, requests));
    assert_eq!(workspace.run_json(&["status"]).json()["state"], "paused");
    for status in [200, 503] {
        site.change(answers(status));
        workspace.run_json(&["check"]);
        workspace.round();
    }
    assert_eq!(
        mailbox.subjects(),
        [
            "Down: job (the site is down)",
            "Re: Down: job (the site is down)"
        ]
    );

    workspace.run_json(&["resume"]);
    workspace.write(
        "schedules/quiet.yaml",
        "every: 1h\nquiet: [{cron: '@hourly', for: 2h}]",
    );
    assert_eq!((workspace.round(), mailbox.mail().len()), (0, 2));
    workspace.write("schedules/quiet.yaml", "every: 1h");
    assert_eq!((workspace.round(), mailbox.mail().len()), (0, 3));
}

#[test]
fn a_dirty_checkout_is_left_alone_and_a_slow_skill_noticed_and_neither_is_told_twice() {
    let (site, mailbox) = (
        Site::new([("/".to_owned(), Page::answer(200, "Shop", 20))]),
        Mailbox::closed().open(),
    );
    let workspace = Workspace::with_skill(
        &site,
        "slow_after: 1ms\nexpect: [{output: n}]",
        "- {request: /, read: {n: ''}}\n",
    );
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    workspace.write("notes.txt", "Committed");
    workspace.publish();
    for words in [
        "commit --allow-empty -m Newer",
        "push",
        "reset --hard HEAD^",
    ] {
        workspace.git(&workspace.root, &words.split(' ').collect::<Vec<_>>());
    }
    workspace.write("notes.txt", "Edited");
    assert_eq!([0; 5].map(|_| workspace.round()), [0; 5]);
    assert_eq!(
        mailbox.subjects(),
        ["The checkout is not being updated", "job is slow"]
    );
    assert_eq!(workspace.read("notes.txt"), "Edited");
}

#[test]
fn sigterm_lets_a_run_end_and_be_recorded() {
    let site = Site::new([("/".to_owned(), Page::answer(200, "Shop", 1500))]);
    let workspace = Workspace::with_skill(
        &site,
        "expect: [{output: n}]",
        "- {request: /, read: {n: ''}}\n",
    );
    let mut daemon = Running::start(
        workspace
            .command(&["serve", "--json", "--listen", "127.0.0.1:0"])
            .stderr(Stdio::piped()),
    );
    eventually("the run", || site.count("^GET") == 1);
    daemon.signal(Signal::TERM);
    let logs = std::io::read_to_string(daemon.0.stderr.take().unwrap()).unwrap();
    let events: Vec<serde_json::Value> = logs
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(
        events
            .iter()
            .any(|event| event["skill"] == "job" && event["verdict"] == "pass"),
        "{logs}"
    );
    assert_eq!(
        (
            daemon.0.wait().unwrap().code(),
            &workspace.run_json(&["history"]).json()["verdict"]
        ),
        (Some(0), &"pass".into())
    );
}

#[test]
fn a_callers_failure_has_the_daemon_check_the_skill() {
    let site = Site::new(answers(200));
    let workspace = Workspace::with_skill(&site, "expect: [{see: Shop}]", "- request: /\n");
    workspace.write("schedules/rare.yaml", "cron: 0 0 29 2 *");
    let _daemon = workspace.start(&["serve", "--listen", "127.0.0.1:0"]);
    let state = || workspace.run_json(&["status"]).json()["state"].clone();
    eventually("the first run", || state() == "up");
    site.change(answers(500));
    assert_eq!(workspace.run_json(&["run", "job"]).code, 1);
    eventually("the check", || state() == "down");
}

#[test]
fn a_crash_after_an_irreversible_step_does_not_repeat_it() {
    let slow = Page::Full {
        body: String::new(),
        status: None,
        headers: [].into(),
        delay_ms: 600_000,
    };
    let site = Site::new([("/pay".to_owned(), slow)]);
    let workspace = Workspace::with_skill(
        &site,
        "irreversible: allow\nexpect: [{see: Paid}]",
        "- {request: /pay, method: POST, irreversible: true, timeout: 100s}\n",
    );
    workspace.write("schedules/rare.yaml", "cron: 0 0 29 2 *");
    let daemon = workspace.start(&["serve", "--listen", "127.0.0.1:0"]);
    eventually("the payment", || site.count("^POST") == 1);
    drop(daemon);
    assert_eq!(
        (
            workspace.run_json(&["serve", "--once"]).code,
            site.count("^POST")
        ),
        (0, 1)
    );
}

#[test]
fn refused_credentials_hold_every_skill_that_shares_them() {
    let site = Site::new(answers(401));
    let (contract, steps) = (
        "secrets: [KEY]\nexpect: [{see: Shop}]",
        "- {request: /, headers: {X-Key: '{{ secret.KEY }}'}}\n",
    );
    let mut workspace = Workspace::with_skill(&site, contract, steps);
    workspace.add_skill("twin", contract, steps);
    workspace.add_skill(
        "triplet",
        &contract.replace("KEY", "SAME_KEY"),
        &steps.replace("KEY", "SAME_KEY"),
    );
    let mut tries_with = |key: &str, words: &[&str]| {
        workspace
            .env
            .extend(["KEY", "SAME_KEY"].map(|name| (name.into(), key.into())));
        workspace.run_json(words);
        workspace.round();
        site.requests().len()
    };
    let tries = [
        ("first-key", "status"),
        ("first-key", "status"),
        ("other-key", "status"),
        ("other-key", "resume"),
    ]
    .map(|(key, command)| tries_with(key, &[command]));
    assert_eq!(tries, [1, 1, 2, 3]);

    let checks = workspace.run_json(&["check"]).lines();
    assert_eq!(
        checks.iter().filter(|run| run["cause"] == "login").count(),
        3
    );
    assert_eq!(
        site.requests().len(),
        4,
        "`check` makes one attempt for all three"
    );
}

#[test]
fn a_skill_whose_model_has_no_key_is_not_due_again_at_once() {
    let workspace = Workspace::with_skill(&Site::new([]), "expect: [{see: Shop}]", "");
    workspace.write(
        "healing/policy.yaml",
        "model: {provider: openai, name: any, key: '{{ secret.UNSET_KEY }}'}",
    );
    assert_eq!(
        [0; 2].map(|_| workspace.run_json(&["serve", "--once"]).lines().len()),
        [1, 0]
    );
}

#[test]
fn a_paused_skill_explains_no_other() {
    let (site, mailbox) = (Site::new(answers(503)), Mailbox::closed().open());
    let workspace = Workspace::with_skill(
        &site,
        "expect: [{output: n}]",
        "- {request: /, read: {n: ''}}\n",
    );
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    workspace.round();
    workspace.run_json(&["pause", "job"]);
    workspace.add_skill(
        "dependent",
        "needs: [job]\nexpect: [{see: Shop}]",
        "- request: /\n",
    );
    workspace.round();
    assert_eq!(
        mailbox.subjects()[1..],
        ["Down: dependent (the site is down)"]
    );
}

#[test]
fn the_proofs_of_one_incident_take_an_irreversible_step_once() {
    let site = Site::new(Page::front(200, r#"{"token": 3}"#));
    site.change([("/pay".to_owned(), Page::answer(200, "Paid", 0))]);
    let steps =
        "- {request: /, read: {n: /token}}\n- {request: /pay, method: POST, irreversible: true}\n";
    let workspace =
        Workspace::with_skill(&site, "irreversible: allow\nexpect: [{output: n}]", steps);
    let payments = ["token", "ticket", "voucher"]
        .iter()
        .enumerate()
        .map(|(number, field)| {
            site.change(Page::front(200, &format!(r#"{{"{field}": 3}}"#)));
            workspace.write(
                "skills/job/route.yaml",
                &format!("steps:\n{steps}# Edit {number}\n"),
            );
            workspace.round();
            site.count("^POST")
        });
    assert_eq!(payments.collect::<Vec<_>>(), [1, 2, 2]);
    let patch = workspace.run_json(&["status"]).json()["proposal"]["location"]
        .as_str()
        .map(std::fs::read_to_string);
    assert!(patch.unwrap().unwrap().contains("/voucher"));
}

#[test]
fn a_daemon_whose_state_is_deleted_says_so_and_stops() {
    let (site, mailbox) = (Site::new(answers(200)), Mailbox::closed().open());
    let workspace = Workspace::with_skill(&site, "expect: [{see: Shop}]", "- request: /\n");
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    let (mut daemon, _) = workspace.serve();
    eventually("a run", || {
        workspace.run_json(&["history"]).lines().len() == 1
    });
    std::fs::rename(
        workspace.root.join(".skillkeeper"),
        workspace.scratch.path().join("bin"),
    )
    .unwrap();
    workspace.run_json(&["pause"]);
    eventually("its end", || daemon.0.try_wait().unwrap().is_some());
    let [told] = &mailbox.mail()[..] else {
        panic!("{:?}", mailbox.mail())
    };
    assert_eq!(
        (
            daemon.0.wait().unwrap().code(),
            told.text.contains("was deleted")
        ),
        (Some(5), true)
    );
}

#[test]
fn trouble_in_somebodys_shell_is_no_news_and_a_cleanup_that_keeps_failing_is() {
    let (site, mailbox) = (Site::new(answers(200)), Mailbox::closed().open());
    let mut workspace = Workspace::with_skill(
        &site,
        "expect: [{see: Shop}]",
        "- request: /\ncleanup:\n- request: /undo\n",
    );
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    workspace.write("schedules/rare.yaml", "cron: 0 0 29 2 *");
    workspace.configure("recheck_after: 1h");
    workspace.round();
    let address = workspace.env.remove("SITE").unwrap();
    assert_eq!(workspace.run_json(&["check"]).code, 2);
    workspace.env.insert("SITE".into(), address);
    workspace.run_json(&["serve", "--once"]);
    assert_eq!([0; 3].map(|_| workspace.round()), [0; 3]);
    assert_eq!(mailbox.subjects(), ["job does not clean up"]);
}
