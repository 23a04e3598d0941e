//! Several machines on one PostgreSQL and one S3 server. Each process has a folder of its own.

use std::collections::HashSet;
use std::os::unix::fs::PermissionsExt;

use chrono::{TimeDelta, Utc};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::bucket::Bucket;
use crate::support::database::{self, Database};
use crate::support::github::GitHub;
use crate::support::mailbox::Mailbox;
use crate::support::pooler::Pooler;
use crate::support::{Page, Site, Workspace, eventually, fetch};

const CONTRACT: &str = "expect: [{output: n}]\n";
const STEPS: &str = "- {request: /stock, read: {n: ''}}\n";
const RARELY: &str = "cron: 0 0 29 2 *\n";
const PNG: &[u8] = b"\x89PNG";

fn stock(status: u16, delay_ms: u64) -> [(String, Page); 1] {
    [("/stock".to_owned(), Page::answer(status, "4", delay_ms))]
}

fn history(workspace: &Workspace) -> Vec<Value> {
    workspace.run_json(&["history", "-n", "2000"]).lines()
}

/// Gives every skill one further slot.
fn add_slot(workspaces: &[&Workspace], keys: &str) {
    let cron = (Utc::now() + TimeDelta::seconds(1)).format("cron: '%-S %-M %-H * * *'\n");
    workspaces
        .iter()
        .for_each(|workspace| workspace.write("schedules/all.yaml", &format!("{cron}{keys}")));
}

fn leads(port: u16) -> bool {
    fetch(port, "GET /metrics", "").is_some_and(|metrics| metrics.contains("skillkeeper_leading 1"))
}

#[test]
fn a_thousand_slots_have_one_run_each_and_a_drift_one_pull_request_whatever_is_killed() {
    const SKILLS: usize = 500;
    let (database, bucket, mailbox) =
        (Database::start(), Bucket::start(), Mailbox::closed().open());
    let page = |name: &str| {
        Page::front(
            200,
            &format!(
                "<h1>Shop</h1><button id=enter class=main onclick=\"this.after('Welcome')\">{name}</button>"
            ),
        )
    };
    let site = Site::new(stock(200, 100).into_iter().chain(page("Sign in")));
    let mut first = Workspace::with_skill(
        &site,
        "expect: [{see: Welcome}]\nstep_timeout: 3s",
        "- open: /\n- click: button \"Sign in\"\n",
    );
    (1..SKILLS).for_each(|number| first.add_skill(&format!("stock/{number}"), CONTRACT, STEPS));
    let (remote, evidence) = (
        first.scratch.path().join("remote.git"),
        bucket.admit(&mut first),
    );
    let github = GitHub::over(remote.clone());
    first
        .env
        .insert("HUB_TOKEN".into(), "a-token-for-tests".into());
    first.share(&database, &format!("{evidence}concurrency: 4"));
    first.write("healing/policy.yaml", &github.policy());
    first.write("alerts/channels.yaml", &mailbox.channels());
    first.write("schedules/all.yaml", RARELY);
    first.publish();
    let (second, machines) = (first.twin(), [0; 3].map(|_| first.twin()));
    std::fs::remove_file(second.root.join("skillkeeper.yaml")).unwrap();
    second.git(&second.root, &["clone", remote.to_str().unwrap(), "."]);

    let homes = [&first, &second];
    let mut serves = homes.map(Workspace::lead);
    let mut workers = machines
        .each_ref()
        .map(|machine| machine.start(&["worker"]));
    eventually("a leader", || serves.iter().any(|(_, port)| leads(*port)));
    let reach = |runs: usize| {
        eventually(&format!("run {runs}"), || {
            database.records("history/") >= 2 * runs
        })
    };
    reach(100);
    workers[0] = machines[0].start(&["worker"]);
    reach(200);
    let leader = serves.iter().position(|(_, port)| leads(*port)).unwrap();
    serves[leader] = homes[leader].lead();
    reach(SKILLS);

    site.change(page("Log in"));
    add_slot(&homes, "");
    reach(SKILLS + 100);
    database.restart();
    reach(SKILLS + 300);
    workers[1].signal(Signal::KILL);
    reach(2 * SKILLS);
    eventually("the news of the repair", || {
        mailbox
            .mail()
            .iter()
            .any(|mail| mail.text.contains("/pull/1"))
    });
    eventually("an empty queue", || {
        database.count("skillkeeper_queue.jobs") + database.records("claim/") == 0
    });

    let runs = history(&second);
    let slots: HashSet<_> = runs
        .iter()
        .map(|run| (run["skill"].as_str(), run["slot"].as_str().unwrap()))
        .collect();
    assert_eq!((runs.len(), slots.len()), (2 * SKILLS, 2 * SKILLS));
    let troubles: Vec<_> = runs.iter().filter(|run| !run["cause"].is_null()).collect();
    assert!(
        troubles.len() == 1 && troubles[0]["cause"] == "drift",
        "{troubles:?}"
    );
    assert_eq!(github.hub().pulls.len(), 1);
    let mail = mailbox.mail();
    let threads: HashSet<&String> = mail
        .iter()
        .map(|mail| mail.replies_to.as_ref().unwrap_or(&mail.id))
        .collect();
    assert_eq!(
        (threads.len(), mail[0].pictures),
        (1, 1),
        "{:?}",
        mailbox.subjects()
    );
    for (text, before) in [
        (&mail[0].text, "expires: "),
        (&mail[0].html, "expire: <a href=\""),
    ] {
        let link = text
            .split_once(before)
            .unwrap()
            .1
            .split(['"', '\r', '\n'])
            .next()
            .unwrap();
        assert!(
            Bucket::follow(link).is_some_and(|picture| picture.starts_with(PNG)),
            "{link}"
        );
    }
}

#[test]
fn a_skill_is_down_only_when_enough_locations_fail() {
    let (database, mailbox) = (Database::start(), Mailbox::closed().open());
    let sites = [200, 503, 200].map(|status| Site::new(stock(status, 0)));
    let mut home = Workspace::with_skill(&sites[2], CONTRACT, STEPS);
    home.share(&database, "");
    home.write("alerts/channels.yaml", &mailbox.channels());
    home.write(
        "schedules/all.yaml",
        &format!("{RARELY}locations: [eu, us]"),
    );
    let _serve = home.serve();
    let _workers = [("eu", &sites[0]), ("us", &sites[1])].map(|(location, site)| {
        let mut machine = home.twin();
        machine.env.insert("SITE".into(), site.url.clone());
        (machine.start(&["worker", "--location", location]), machine)
    });
    eventually("a run", || history(&home).len() == 1);
    let run = &history(&home)[0];
    assert_eq!(
        [&run["verdict"], &run["warnings"][0], &run["message"]],
        ["pass", "location", "at us, the site is down"]
    );
    assert_eq!(
        home.run_json(&["show", run["locations"][1]["run"].as_str().unwrap()])
            .json()["cause"],
        "site_down"
    );

    sites[0].change(stock(503, 0));
    add_slot(&[&home], "locations: [eu, us]");
    eventually("the alert", || !mailbox.mail().is_empty());
    assert_eq!(mailbox.subjects(), ["Down: job (the site is down)"]);
    assert!(
        mailbox.mail()[0]
            .text
            .contains("By location: eu fail, us fail.")
    );
    assert_eq!((history(&home).len(), sites[2].requests().len()), (2, 0));
}

#[test]
fn a_job_brings_its_files_and_finds_its_session_and_the_database_sees_no_secret() {
    let (database, secrets) = (
        Database::start(),
        ["a-pass-phrase", "a-cookie-from-the-site"],
    );
    let headers = [("set-cookie".to_owned(), format!("visit={}", secrets[1]))].into();
    let site = Site::new([(
        "/".to_owned(),
        Page::Full {
            body: "4".into(),
            status: None,
            headers,
            delay_ms: 0,
        },
    )]);
    let steps = "- {request: '/?word={{ secret.WORD }}', read: {n: ''}}\n";
    let mut home = Workspace::with_skill(
        &site,
        &format!("{CONTRACT}session: shop\nsecrets: [WORD]"),
        steps,
    );
    home.add_skill(
        "script",
        "command: [./list]\nexpect: [{output: files, equals: check.yaml list}]",
        "",
    );
    home.write(
        "skills/script/list",
        "#!/bin/sh\necho \"{\\\"files\\\": \\\"$(ls -A | xargs)\\\"}\"\n",
    );
    std::fs::set_permissions(
        home.root.join("skills/script/list"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    home.write("skills/script/.env", "WORD=another");
    home.write("schedules/all.yaml", RARELY);
    home.env.extend([
        ("WORD".into(), secrets[0].into()),
        ("KEY".into(), "0123456789".repeat(4)),
    ]);
    home.share(&database, "");
    assert!(home.run_text(&["validate"]).stderr.contains("session_key"));
    home.share(&database, "session_key: '{{ secret.KEY }}'");

    let (_serve, mut seen) = (home.lead(), String::new());
    for round in 1..=2 {
        eventually("the claims", || {
            home.run_json(&["doctor"]).stdout.contains("a daemon is")
                && database.records("claim/") == 2
        });
        eventually("the jobs", || database.count("skillkeeper_queue.jobs") == 2);
        seen += &database.dump();
        let machine = home.twin();
        let mut worker = machine.start(&["worker"]);
        eventually("the runs", || history(&home).len() == 2 * round);
        worker.signal(Signal::TERM);
        assert!(worker.0.wait().unwrap().success());
        add_slot(&[&home], "");
    }
    assert!(
        history(&home).iter().all(|run| run["verdict"] == "pass"),
        "{:?}",
        history(&home)
    );
    assert_eq!((site.count(secrets[0]), site.count(secrets[1])), (2, 1));
    assert!(
        !secrets
            .iter()
            .chain([&database::PASSWORD])
            .any(|secret| seen.contains(secret))
    );

    home.env.insert("KEY".into(), "9876543210".repeat(4));
    assert!(
        home.run_text(&["sessions", "export", "shop"])
            .stderr
            .contains("another `session_key`")
    );
}

#[test]
fn an_irreversible_step_is_not_taken_again_when_its_worker_dies() {
    let (database, site) = (Database::start(), Site::new(stock(200, 60_000)));
    let steps = "- {request: /stock, method: POST, irreversible: true, read: {n: ''}}\n";
    let mut home = Workspace::with_skill(
        &site,
        &format!("{CONTRACT}irreversible: allow\ntimeout: 5s"),
        steps,
    );
    home.share(&database, "");
    home.write("schedules/all.yaml", RARELY);
    let (_serve, machine) = (home.lead(), home.twin());
    let worker = machine.start(&["worker"]);
    eventually("the order", || site.requests().len() == 1);
    drop(worker);
    let _worker = machine.start(&["worker"]);
    eventually("a run", || history(&home).len() == 1);
    let run = &history(&home)[0];
    assert_eq!(
        (&run["verdict"], &run["committed"], site.requests().len()),
        (&json!("error"), &json!(true), 1)
    );
}

#[test]
fn a_workspace_moves_whole_to_postgres_and_its_evidence_to_a_bucket() {
    let (database, bucket, site) = (
        Database::start(),
        Bucket::start(),
        Site::new(Page::front(200, "<p>Shop")),
    );
    let mut home =
        Workspace::with_skill(&site, "expect: [{see: Shop}]\nsession: shop", "- open: /\n");
    home.write("schedules/all.yaml", RARELY);
    home.round();
    site.change(Page::front(503, "<p>Away"));
    let failure = home.run_json(&["check"]).json()["run"]
        .as_str()
        .unwrap()
        .to_owned();
    let state = |workspace: &Workspace| {
        [&["history"][..], &["sessions", "export", "shop"]]
            .map(|words| workspace.run_json(words).stdout)
    };
    let (before, backup) = (state(&home), home.run_text(&["backup"]).stdout);

    home.env.insert("KEY".into(), "0123456789".repeat(4));
    let settings = format!(
        "{}session_key: '{{{{ secret.KEY }}}}'\n",
        bucket.admit(&mut home)
    );
    home.share(&database, &settings);
    let restore = |text: &str| {
        home.set_stdin(text);
        home.run_json(&["restore", "-"])
    };
    assert_eq!(
        (
            restore(backup.trim_end().rsplit_once('\n').unwrap().0).code,
            history(&home).len()
        ),
        (2, 0)
    );
    assert_eq!(restore(&backup).json()["replaced"], Value::Null);
    let elsewhere = home.twin();
    assert_eq!(state(&elsewhere), before);
    let moved = elsewhere.run_text(&["backup"]).stdout;
    assert!(
        backup
            .lines()
            .filter(|line| line.contains("\"key\""))
            .all(|line| moved.contains(line))
    );
    assert!(restore(&moved).json()["replaced"].is_string() && state(&elsewhere) == before);
    assert!(
        bucket
            .listing()
            .contains(&format!("kept/{failure}/again-failure.png"))
    );

    let job = home.run_json(&["run", "job"]).json();
    let link = job["evidence"]["url"].as_str().unwrap();
    assert!(link.contains("Expires=3600") && Bucket::follow(link).unwrap().starts_with(PNG));
    assert_eq!(Bucket::follow(link.split('?').next().unwrap()), None);
    assert!(!database.dump().contains("Signature"));
    assert_eq!(home.run_json(&["doctor"]).code, 0);
    home.share(&database, &format!("{settings}retention: {{age: 1ms}}"));
    assert_eq!(home.run_json(&["serve", "--once"]).code, 0);
    assert_eq!(Bucket::follow(link), None);

    home.env
        .insert("DATABASE_PASSWORD".into(), "a-wrong-password".into());
    let refused = home.run_text(&["worker"]);
    assert!(
        refused.code == 5 && refused.stderr.contains("password authentication failed"),
        "{refused:?}"
    );
}

#[test]
fn the_store_works_through_pgbouncer_in_session_mode() {
    let (database, site) = (Database::start(), Site::new(stock(200, 0)));
    let pooler = Pooler::before(&database);
    let mut workspace = Workspace::with_skill(&site, CONTRACT, STEPS);
    workspace.share(&database, "");
    let [direct, pooled] = [database.port, pooler.port].map(|port| format!(":{port}/"));
    workspace.write(
        "skillkeeper.yaml",
        &workspace.read("skillkeeper.yaml").replace(&direct, &pooled),
    );

    let _daemon = workspace.serve();
    eventually("a run", || history(&workspace).len() == 1);
    assert_eq!(workspace.run_json(&["check"]).json()["verdict"], "pass");
}
