//! `serve`, with a real mail server.

use std::io::{Read, Write};
use std::net::TcpStream;

use rustix::process::Signal;

use crate::support::mailbox::Mailbox;
use crate::support::{Page, Site, Workspace, eventually, free_port};

fn answers(status: u16) -> [(String, Page); 1] {
    [(
        "/".to_owned(),
        Page::Full { body: "<p>Shop".into(), status: Some(status), headers: [].into(), delay_ms: 0 },
    )]
}

fn round(workspace: &Workspace) -> i32 {
    workspace.run(&["serve", "--once", "--all"]).code
}

fn get(port: u16, path: &str) -> String {
    let mut reply = String::new();
    if let Ok(mut stream) = TcpStream::connect(("127.0.0.1", port)) {
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n")
            .and_then(|()| stream.read_to_string(&mut reply))
            .unwrap();
    }
    reply
}

#[test]
fn a_failure_is_mailed_once_even_through_a_dead_server_and_its_all_clear_follows_it() {
    let (site, mailbox) = (Site::new(answers(200)), Mailbox::closed());
    let workspace = Workspace::on(&site, "expect: [{see: Shop}]", "- open: /\n");
    workspace.add_skill("dependent", "needs: [job]\nexpect: [{see: Shop}]", "- request: /\n");
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    assert_eq!(round(&workspace), 0);
    site.change(answers(503));
    assert_eq!(round(&workspace), 5, "undelivered mail must show in the exit code");
    assert!(workspace.type_in(&["status"]).stderr.contains("mail is waiting"));

    let mailbox = mailbox.open();
    assert_eq!([round(&workspace), round(&workspace)], [0, 0]);
    site.change(answers(200));
    assert_eq!([round(&workspace), round(&workspace)], [0, 0]);
    let [down, clear] = &mailbox.mail()[..] else { panic!("{:?}", mailbox.mail()) };
    assert_eq!(
        (down.subject.as_str(), down.pictures, down.text.contains("Down with it: dependent")),
        ("Down: job (the site is down)", 1, true)
    );
    assert_eq!((clear.subject.as_str(), clear.replies_to.as_ref()), ("All clear: job", Some(&down.id)));
}

#[test]
fn with_no_settings_mail_is_a_file_and_a_repair_is_a_patch_that_git_takes() {
    let site = Site::new([("/".to_owned(), Page::Html(r#"{"units": 3}"#.into()))]);
    let workspace =
        Workspace::on(&site, "expect: [{output: n, min: 1}]", "- {request: /, read: {n: /units}}\r\n");
    round(&workspace);
    site.change([("/".to_owned(), Page::Html(r#"{"stock": {"units": 3}}"#.into()))]);
    round(&workspace);
    let status = workspace.run(&["status"]).json();
    assert_eq!(
        (status["state"].as_str(), status["proposal"]["kind"].as_str()),
        (Some("down"), Some("patch"))
    );
    workspace.git(&workspace.root, &["apply", status["proposal"]["location"].as_str().unwrap()]);
    // It is not due by its schedule, only because its files have changed.
    assert_eq!(workspace.run(&["serve", "--once"]).json()["verdict"], "pass");
    assert_eq!(std::fs::read_dir(workspace.root.join(".skillkeeper/mail")).unwrap().count(), 2);
}

#[test]
fn slots_fire_and_are_counted_while_commands_share_the_store() {
    let (site, port) = (Site::new(answers(200)), free_port());
    let workspace = Workspace::on(&site, "expect: [{see: Shop}]", "- request: /\n");
    workspace.write("schedules/often.yaml", "every: 1s");
    let mut daemon = workspace.start(&["serve", "--listen", &format!("127.0.0.1:{port}")]);
    let passes =
        || workspace.run(&["history", "job"]).lines().iter().filter(|run| run["verdict"] == "pass").count();
    eventually("two runs", || passes() >= 2);
    assert!(get(port, "/metrics").contains(r#"skillkeeper_runs_total{skill="job",verdict="pass",cause=""}"#));
    assert!(get(port, "/healthz").ends_with("ok\n"));
    assert_eq!(workspace.run(&["serve", "--once"]).code, 6);

    workspace.write("skills/job/route.yaml", "steps: [{requets: /}]");
    let before = passes();
    eventually("more runs of the last good version", || passes() >= before + 3);
    daemon.signal(Signal::TERM);
    assert!(daemon.0.wait().unwrap().success());
}

#[test]
fn a_callers_failure_has_the_daemon_check_the_skill() {
    let site = Site::new(answers(200));
    let workspace = Workspace::on(&site, "expect: [{see: Shop}]", "- request: /\n");
    workspace.write("schedules/rare.yaml", "cron: 0 0 29 2 *");
    workspace.write("skillkeeper.yaml", "confirm_after: 0s");
    let _daemon = workspace.start(&["serve", "--listen", "127.0.0.1:0"]);
    let state = || workspace.run(&["status"]).json()["state"].clone();
    eventually("the first run", || state() == "up");
    site.change(answers(500));
    assert_eq!(workspace.run(&["run", "job"]).code, 1);
    eventually("the check", || state() == "down");
}

#[test]
fn a_crash_after_an_irreversible_step_does_not_repeat_it() {
    let slow = Page::Full { body: String::new(), status: None, headers: [].into(), delay_ms: 600_000 };
    let site = Site::new([("/pay".to_owned(), slow)]);
    let workspace = Workspace::on(
        &site,
        "irreversible: allow\nexpect: [{see: Paid}]",
        "- {request: /pay, method: POST, irreversible: true, timeout: 100s}\n",
    );
    workspace.write("schedules/rare.yaml", "cron: 0 0 29 2 *");
    let daemon = workspace.start(&["serve", "--listen", "127.0.0.1:0"]);
    eventually("the payment", || site.count("^POST") == 1);
    drop(daemon);
    assert_eq!((workspace.run(&["serve", "--once"]).code, site.count("^POST")), (0, 1));
}

#[test]
fn refused_credentials_hold_every_skill_that_shares_them() {
    let site = Site::new(answers(401));
    let (contract, steps) =
        ("secrets: [KEY]\nexpect: [{see: Shop}]", "- {request: /, headers: {X-Key: '{{ secret.KEY }}'}}\n");
    let mut workspace = Workspace::on(&site, contract, steps);
    workspace.add_skill("twin", contract, steps);
    workspace.write("skillkeeper.yaml", "concurrency: 1");
    let mut tries_with = |key: &str, words: &[&str]| {
        workspace.env.insert("KEY".into(), key.into());
        workspace.run(words);
        round(&workspace);
        site.requests().len()
    };
    let tries =
        [("first-key", "status"), ("first-key", "status"), ("other-key", "status"), ("other-key", "resume")]
            .map(|(key, command)| tries_with(key, &[command]));
    assert_eq!(tries, [1, 1, 2, 3]);
}
