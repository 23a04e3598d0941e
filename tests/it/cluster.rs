//! Several machines on one PostgreSQL and one S3 server. Each machine is a folder of its own.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use chrono::{TimeDelta, Utc};
use rustix::process::Signal;
use serde_json::Value;

use crate::support::bucket::Bucket;
use crate::support::database::{self, Database};
use crate::support::github::{self, GitHub};
use crate::support::mailbox::{Mailbox, SITE_DOWN};
use crate::support::pooler::Pooler;
use crate::support::{
    Page, Site, Workspace, assert_contains, assert_lacks, eventually, fetch, string,
};

const CONTRACT: &str = "expect: [{output: n}]\n";
const STEPS: &str = "- {request: /stock, read: {n: ''}}\n";

const SCHEDULE_FILE: &str = "schedules/all.yaml";
const RARELY: &str = "cron: 0 0 29 2 *\n";

const PNG_SIGNATURE: &[u8] = b"\x89PNG";

fn stock_site(status: u16) -> Site {
    Site::new([("/stock", Page::new(status, "4"))])
}

fn all_runs(workspace: &Workspace) -> Vec<Value> {
    workspace.run_json(&["history", "-n", "2000"]).json_lines()
}

/// Gives every skill one more slot, a second from now. `settings` are further keys of the schedule.
fn add_slot(workspaces: &[&Workspace], settings: &str) {
    let slot = Utc::now() + TimeDelta::seconds(1);
    let cron = slot.format("cron: '%-S %-M %-H * * *'\n");
    for workspace in workspaces {
        workspace.write(SCHEDULE_FILE, &format!("{cron}{settings}"));
    }
}

fn is_leader(port: u16) -> bool {
    fetch(port, "GET /metrics", "").is_some_and(|metrics| metrics.contains("skillkeeper_leading 1"))
}

fn page_with_button(name: &str) -> String {
    format!(
        "<h1>Shop</h1><button id=enter class=main onclick=\"this.after('Welcome')\">{name}</button>"
    )
}

#[test]
fn a_thousand_slots_have_one_run_each_and_a_drift_one_pull_request_whatever_is_killed() {
    const SKILLS: usize = 500;

    let database = Database::start();
    let bucket = Bucket::start();
    let mailbox = Mailbox::started();
    let site = Site::new([
        ("/stock", Page::ok("4").with_delay_ms(100)),
        ("/", Page::ok(&page_with_button("Sign in"))),
    ]);

    // One skill uses the browser, and will drift. The others each send one request.
    let mut first = Workspace::with_skill(
        &site,
        "expect: [{see: Welcome}]\nstep_timeout: 3s",
        "- open: /\n- click: button \"Sign in\"\n",
    );
    for number in 1..SKILLS {
        first.add_skill(&format!("stock/{number}"), CONTRACT, STEPS);
    }
    let github = GitHub::start(first.remote());
    bucket.give_credentials_to(&mut first);
    first.set_env("HUB_TOKEN", github::TOKEN);
    first.use_database(&database, &format!("{}concurrency: 4", bucket.settings()));
    first.write_policy(&github.policy());
    first.write_channels(&mailbox.channels());
    first.write(SCHEDULE_FILE, RARELY);
    first.push_to_new_remote();

    // Two machines have a checkout and can lead. Three more only run workers.
    let second = first.another_machine();
    fs::remove_file(second.root.join("skillkeeper.yaml")).unwrap();
    second.git(&["clone", first.remote().to_str().unwrap(), "."]);
    let checkouts = [&first, &second];
    let machines: [Workspace; 3] = std::array::from_fn(|_| first.another_machine());

    let mut daemons = checkouts.map(Workspace::start_daemon_without_worker);
    let mut workers = machines
        .each_ref()
        .map(|machine| machine.start(&["worker"]));
    eventually("a leader", || {
        daemons.iter().any(|(_, port)| is_leader(*port))
    });

    // Each run has two records under `history/`.
    let wait_for_runs = |count: usize| {
        eventually(&format!("run {count}"), || {
            database.count_records("history/") >= 2 * count
        });
    };

    // In the first slot, a worker and the leader are killed. Replacing a process kills the old one.
    wait_for_runs(100);
    workers[0] = machines[0].start(&["worker"]);
    wait_for_runs(200);
    let leader = daemons
        .iter()
        .position(|(_, port)| is_leader(*port))
        .unwrap();
    daemons[leader] = checkouts[leader].start_daemon_without_worker();
    wait_for_runs(SKILLS);

    // In the second slot, the site has drifted, the database crashes, and a worker dies for good.
    site.set_home(200, &page_with_button("Log in"));
    add_slot(&checkouts, "");
    wait_for_runs(SKILLS + 100);
    database.restart();
    wait_for_runs(SKILLS + 300);
    workers[1].signal(Signal::KILL);
    wait_for_runs(2 * SKILLS);

    eventually("the message about the repair", || {
        mailbox.has_mail_with("/pull/1")
    });
    eventually("an empty queue", || {
        database.count_queued_jobs() + database.count_records("claim/") == 0
    });

    let runs = all_runs(&second);
    let slots: HashSet<_> = runs
        .iter()
        .map(|run| (run["skill"].as_str(), string(&run["slot"])))
        .collect();
    assert_eq!(runs.len(), 2 * SKILLS);
    assert_eq!(slots.len(), 2 * SKILLS);

    let failures: Vec<&Value> = runs.iter().filter(|run| !run["cause"].is_null()).collect();
    assert_eq!(failures.len(), 1, "{failures:?}");
    assert_eq!(failures[0]["cause"], "drift", "{failures:?}");
    assert_eq!(github.state().pulls.len(), 1);

    let all_mail = mailbox.mail();
    let threads: HashSet<&String> = all_mail
        .iter()
        .map(|mail| mail.in_reply_to.as_ref().unwrap_or(&mail.id))
        .collect();
    assert_eq!(threads.len(), 1, "{:?}", mailbox.subjects());

    let alert = &all_mail[0];
    assert_eq!(alert.attachment_count, 1);
    assert_leads_to_screenshot(link_after(&alert.text, "expires: "));
    assert_leads_to_screenshot(link_after(&alert.html, "expire: <a href=\""));
}

/// Returns the link that follows `label` in the text or the HTML of a message.
fn link_after<'a>(body: &'a str, label: &str) -> &'a str {
    let (_, from_link) = body.split_once(label).unwrap();
    from_link.split(['"', '\r', '\n']).next().unwrap()
}

#[track_caller]
fn assert_leads_to_screenshot(link: &str) {
    let file = Bucket::download(link);
    assert!(
        file.is_some_and(|file| file.starts_with(PNG_SIGNATURE)),
        "{link}"
    );
}

#[test]
fn a_skill_is_down_only_when_enough_locations_fail() {
    let database = Database::start();
    let mailbox = Mailbox::started();
    let site_from_eu = stock_site(200);
    let site_from_us = stock_site(503);
    let site_from_leader = stock_site(200);

    let mut leader = Workspace::with_skill(&site_from_leader, CONTRACT, STEPS);
    leader.use_database(&database, "");
    leader.write_channels(&mailbox.channels());
    leader.write(SCHEDULE_FILE, &format!("{RARELY}locations: [eu, us]"));
    let _daemon = leader.start_daemon();

    let start_worker = |location: &str, site: &Site| {
        let mut machine = leader.another_machine();
        machine.set_env("SITE", &site.url);
        let worker = machine.start(&["worker", "--location", location]);
        (worker, machine)
    };
    let _eu_worker = start_worker("eu", &site_from_eu);
    let _us_worker = start_worker("us", &site_from_us);

    eventually("a run", || all_runs(&leader).len() == 1);
    let run = &all_runs(&leader)[0];
    assert_eq!(run["verdict"], "pass");
    assert_eq!(run["warnings"][0], "location");
    assert_eq!(run["message"], "at us, the site is down");
    let us_run_id = string(&run["locations"][1]["run"]);
    let us_run = leader.run_json(&["show", us_run_id]).json();
    assert_eq!(us_run["cause"], "site_down");

    site_from_eu.set_page("/stock", Page::new(503, "4"));
    add_slot(&[&leader], "locations: [eu, us]");
    eventually("the alert", || mailbox.has_mail());
    assert_eq!(mailbox.subjects(), [SITE_DOWN]);
    assert_contains(&mailbox.mail()[0].text, "By location: eu fail, us fail.");
    assert_eq!(all_runs(&leader).len(), 2);
    assert_eq!(site_from_leader.requests().len(), 0);
}

/// Adds a skill that passes only if its worker has its program and its contract, but not `.env`.
fn add_skill_that_lists_its_files(workspace: &Workspace) {
    let contract = "command: [./list]\nexpect: [{output: files, equals: check.yaml list}]";
    workspace.add_skill("script", contract, "");
    workspace.write("skills/script/.env", "WORD=another");

    let script = "#!/bin/sh\necho \"{\\\"files\\\": \\\"$(ls -A | xargs)\\\"}\"\n";
    workspace.write("skills/script/list", script);
    let program = workspace.root.join("skills/script/list");
    fs::set_permissions(program, PermissionsExt::from_mode(0o755)).unwrap();
}

#[test]
fn a_job_brings_its_files_and_finds_its_session_and_the_database_sees_no_secret() {
    const SECRET: &str = "a-pass-phrase";
    const COOKIE: &str = "a-cookie-from-the-site";

    let database = Database::start();
    let page = Page::ok("4").with_header("set-cookie", &format!("visit={COOKIE}"));
    let site = Site::new([("/", page)]);
    let mut leader = Workspace::with_skill(
        &site,
        &format!("{CONTRACT}session: shop\nsecrets: [WORD]"),
        "- {request: '/?word={{ secret.WORD }}', read: {n: ''}}\n",
    );
    add_skill_that_lists_its_files(&leader);
    leader.write(SCHEDULE_FILE, RARELY);
    leader.set_env("WORD", SECRET);
    leader.set_env("KEY", &"0123456789".repeat(4));

    leader.use_database(&database, "");
    assert_contains(&leader.run_text(&["validate"]).stderr, "session_key");
    leader.use_database(&database, "session_key: '{{ secret.KEY }}'");

    // Each slot gets a new machine, so the cookie can reach the second only through the database.
    let _daemon = leader.start_daemon_without_worker();
    let mut dumps = String::new();
    for slot in 1..=2 {
        eventually("the claims", || {
            leader.run_json(&["doctor"]).stdout.contains("a daemon is")
                && database.count_records("claim/") == 2
        });
        eventually("the jobs", || database.count_queued_jobs() == 2);
        dumps += &database.dump();

        let machine = leader.another_machine();
        let mut worker = machine.start(&["worker"]);
        eventually("the runs", || all_runs(&leader).len() == 2 * slot);
        worker.signal(Signal::TERM);
        assert!(worker.wait().success());
        add_slot(&[&leader], "");
    }

    for run in all_runs(&leader) {
        assert_eq!(run["verdict"], "pass", "{run}");
    }
    assert_eq!(site.count_requests(SECRET), 2);
    assert_eq!(site.count_requests(COOKIE), 1);
    for secret in [SECRET, COOKIE, database::PASSWORD] {
        assert_lacks(&dumps, secret);
    }

    leader.set_env("KEY", &"9876543210".repeat(4));
    let export = leader.run_text(&["sessions", "export", "shop"]);
    assert_contains(&export.stderr, "another `session_key`");
}

#[test]
fn an_irreversible_step_is_not_taken_again_when_its_worker_dies() {
    let database = Database::start();
    let site = Site::new([("/stock", Page::ok("4").with_delay_ms(60_000))]);
    let mut leader = Workspace::with_skill(
        &site,
        &format!("{CONTRACT}irreversible: allow\ntimeout: 5s"),
        "- {request: /stock, method: POST, irreversible: true, read: {n: ''}}\n",
    );
    leader.use_database(&database, "");
    leader.write(SCHEDULE_FILE, RARELY);
    let _daemon = leader.start_daemon_without_worker();

    let machine = leader.another_machine();
    let first_worker = machine.start(&["worker"]);
    eventually("the order", || site.requests().len() == 1);
    drop(first_worker);

    let _second_worker = machine.start(&["worker"]);
    eventually("a run", || all_runs(&leader).len() == 1);
    let run = &all_runs(&leader)[0];
    assert_eq!(run["verdict"], "error");
    assert_eq!(run["committed"], true);
    assert_eq!(site.requests().len(), 1);
}

fn history_and_session(workspace: &Workspace) -> [String; 2] {
    let history = workspace.history().stdout;
    let session = workspace.run_json(&["sessions", "export", "shop"]).stdout;
    [history, session]
}

#[test]
fn a_workspace_moves_whole_to_postgres_and_its_evidence_to_a_bucket() {
    let database = Database::start();
    let bucket = Bucket::start();
    let site = Site::with_home(200, "<p>Shop");

    // The local store gets a pass, a failure and a session.
    let mut workspace =
        Workspace::with_skill(&site, "expect: [{see: Shop}]\nsession: shop", "- open: /\n");
    workspace.write(SCHEDULE_FILE, RARELY);
    workspace.serve_once();
    site.set_home(503, "<p>Away");
    let failure = workspace.check().json();
    let original = history_and_session(&workspace);
    let backup = workspace.run_text(&["backup"]).stdout;

    workspace.set_env("KEY", &"0123456789".repeat(4));
    bucket.give_credentials_to(&mut workspace);
    let settings = bucket.settings() + "session_key: '{{ secret.KEY }}'\n";
    workspace.use_database(&database, &settings);

    // A backup that was cut short restores nothing.
    let (without_last_line, _) = backup.trim_end().rsplit_once('\n').unwrap();
    assert_eq!(workspace.restore(without_last_line).code, 2);
    assert_eq!(all_runs(&workspace).len(), 0);

    // The whole one shows on another machine, and can be backed up and restored from there.
    assert_eq!(workspace.restore(&backup).json()["replaced"], Value::Null);
    let elsewhere = workspace.another_machine();
    assert_eq!(history_and_session(&elsewhere), original);
    let second_backup = elsewhere.run_text(&["backup"]).stdout;
    for record in backup.lines().filter(|line| line.contains("\"key\"")) {
        assert_contains(&second_backup, record);
    }
    assert!(workspace.restore(&second_backup).json()["replaced"].is_string());
    assert_eq!(history_and_session(&elsewhere), original);

    let failure_id = string(&failure["run"]);
    assert_contains(
        &bucket.listing(),
        &format!("kept/{failure_id}/again-failure.png"),
    );

    // New evidence needs a signed link, which is never stored.
    let run = workspace.run_json(&["run", "job"]).json();
    let link = string(&run["evidence"]["url"]);
    assert_contains(link, "Expires=3600");
    assert_leads_to_screenshot(link);
    let unsigned_link = link.split('?').next().unwrap();
    assert_eq!(Bucket::download(unsigned_link), None);
    assert_lacks(&database.dump(), "Signature");
    assert_eq!(workspace.run_json(&["doctor"]).code, 0);

    workspace.use_database(&database, &format!("{settings}retention: {{age: 1ms}}"));
    assert_eq!(workspace.run_json(&["serve", "--once"]).code, 0);
    assert_eq!(Bucket::download(link), None);

    workspace.set_env("DATABASE_PASSWORD", "a-wrong-password");
    let refusal = workspace.run_text(&["worker"]);
    refusal.assert_fails_with(5, "password authentication failed");
}

#[test]
fn the_store_works_through_pgbouncer_in_session_mode() {
    let database = Database::start();
    let site = stock_site(200);
    let pooler = Pooler::start_in_front_of(&database);
    let mut workspace = Workspace::with_skill(&site, CONTRACT, STEPS);
    workspace.use_database(&database, "");

    let direct_port = format!(":{}/", database.port);
    let pooled_port = format!(":{}/", pooler.port);
    let settings = workspace.read("skillkeeper.yaml");
    workspace.write(
        "skillkeeper.yaml",
        &settings.replace(&direct_port, &pooled_port),
    );

    let _daemon = workspace.start_daemon();
    eventually("a run", || all_runs(&workspace).len() == 1);
    assert_eq!(workspace.check().json()["verdict"], "pass");
}
