//! What each release left on a user's disk must still open.
//!
//! `tests/released/VERSION/` has a workspace with its store, and a backup.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::database::Database;
use crate::support::github::{self, GitHub};
use crate::support::mailbox::Mailbox;
use crate::support::model::Model;
use crate::support::{
    Page, Site, Workspace, assert_contains, eventually, fetch, fetch_with_token, string,
};

const RELEASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released");
const SETTINGS: &str = "session_key: '{{ secret.SESSION_KEY }}'\n";

const ARCHIVED_PATHS: [&str; 6] = [
    "skillkeeper.yaml",
    "skills",
    "schedules",
    "healing",
    "alerts",
    ".skillkeeper/store",
];

fn workspace_with_secrets() -> Workspace {
    let mut workspace = Workspace::new();
    workspace.set_env("SESSION_KEY", "a-key-that-seals-the-sessions-of-tests");
    workspace.set_env("CODES", "JBSWY3DPEHPK3PXP");
    workspace.set_env("KEY", "a-refused-key");
    workspace.set_env("ROUTING_KEY", "0123456789abcdef0123456789abcdef");
    workspace.set_env("HUB_TOKEN", github::TOKEN);
    workspace
}

fn tar(workspace: &Workspace, mode: &str, archive: &Path, paths: &[&str]) {
    let status = Command::new("tar")
        .args(["--owner=0", "--group=0", "--no-same-owner", mode])
        .arg(archive)
        .args(paths)
        .current_dir(&workspace.root)
        .status()
        .unwrap();
    assert!(status.success());
}

#[test]
fn the_store_and_the_backup_of_every_release_open() {
    for entry in fs::read_dir(RELEASES).unwrap() {
        let release = entry.unwrap().path();
        let backup = release.join("backup.jsonl");
        let backup_lines = fs::read_to_string(&backup).unwrap().lines().count();

        let workspace = workspace_with_secrets();
        tar(&workspace, "-xzf", &release.join("workspace.tar.gz"), &[]);
        assert_eq!(workspace.run_json(&["validate"]).code, 0);
        assert_records_are_readable(&workspace, backup_lines);

        fs::remove_dir_all(workspace.root.join(".skillkeeper")).unwrap();
        let restored = workspace.run_json(&["restore", backup.to_str().unwrap()]);
        assert_eq!(restored.code, 0);
        assert_records_are_readable(&workspace, backup_lines);
    }
}

fn assert_records_are_readable(workspace: &Workspace, backup_lines: usize) {
    let new_backup = workspace.run_text(&["backup"]).stdout;
    assert_eq!(new_backup.lines().count(), backup_lines);

    let statuses = workspace.status().json_lines();
    let stock = statuses
        .iter()
        .find(|status| status["skill"] == "stock")
        .unwrap();
    assert_eq!(stock["cause"], "drift");
    assert_eq!(stock["proposal"]["kind"], "pull_request");

    let last_run = workspace
        .run_json(&["show", string(&stock["last_run_id"])])
        .json();
    assert_contains(string(&last_run["report"]), "route.yaml");

    let session = workspace.run_text(&["sessions", "export", "shop"]).stdout;
    assert_contains(&session, "visitor");
}

/// Makes a record of every kind, and saves them all.
///
/// Some kinds arise only on PostgreSQL, so the records start there and then move to sled.
#[test]
#[ignore = "writes the files for a new release"]
fn write_this_release() {
    let database = Database::start();
    let mailbox = Mailbox::stopped();
    let mut workspace = workspace_with_secrets();
    let site = start_site();
    let github = GitHub::start(workspace.remote());
    github.state().repository_fields = json!({"private": true});

    workspace.set_env("SITE", &site.url);
    workspace.use_database(&database, SETTINGS);
    add_skills(&workspace);
    workspace.write_channels(&format!(
        "{}webhooks: [{{url: '{}/pager', format: pagerduty, key: '{{{{ secret.ROUTING_KEY }}}}'}}]",
        mailbox.channels(),
        site.url
    ));
    workspace.write_policy(&github.policy());
    workspace.push_to_new_remote();

    // One skill drifts, and another recovers.
    site.set_page("/stock", Page::ok(r#"{"units": 3}"#));
    workspace.serve_once();
    site.set_page("/stock", Page::ok(r#"{"count": 3}"#));
    site.set_page("/away", Page::ok("Back"));
    workspace.serve_once();

    answer_a_review_and_learn_a_skill(&workspace, &github);
    let backup = back_up_unfinished_work(&workspace, &github, &database, &site);
    save_release(&workspace, &backup);
}

fn start_site() -> Site {
    let home = "<script>document.cookie = 'visitor=1'</script>\
        <h1>Shop</h1><input aria-label=Code><a href=/rooms>Rooms</a>";
    let pages = [
        ("/", Page::ok(home)),
        ("/rooms", Page::ok("<h1>Reserved</h1>")),
        ("/pager", Page::new(202, "{}")),
        ("/locked", Page::new(401, "")),
        ("/away", Page::new(503, "")),
    ];
    Site::new(pages.map(|(path, page)| (path, page.with_delay_ms(5))))
}

fn add_skills(workspace: &Workspace) {
    workspace.add_skill(
        "sign-in",
        "session: shop\nsecrets: [CODES]\nexpect: [{see: Shop}]",
        "- open: /\n- {fill: textbox \"Code\", with: '{{ totp(secret.CODES) }}'}\n",
    );
    workspace.add_skill(
        "stock",
        "expect: [{output: n, min: 1}]",
        "- {request: /stock, read: {n: /units}}\n",
    );
    workspace.add_skill(
        "slow",
        "slow_after: 1ms\nexpect: [{see: Shop}]",
        "- request: /\n",
    );
    workspace.add_skill("away", "expect: [{see: Back}]", "- request: /away\n");
    workspace.add_skill(
        "locked",
        "secrets: [KEY]\nexpect: [{see: In}]",
        "- {request: /locked, headers: {X-Key: '{{ secret.KEY }}'}}\n",
    );
    workspace.add_skill(
        "rooms",
        "draft: true\ngoal: See the rooms\nexpect: [{see: Reserved}]",
        "",
    );
}

fn answer_a_review_and_learn_a_skill(workspace: &Workspace, github: &GitHub) {
    let model = Model::scripted(
        r#"
teacher:
  - [revise: {turn: 0, hypothesis: As asked, steps: '- Ask for version 2'}]
doer:
  - [request: {url: '/stock?v=2', read: {n: /count}}, finish: {}]
  - [click: {target: button "Rooms"}]
  - [click: {target: link "Rooms"}, finish: {}]
"#,
    );
    workspace.write_policy(&(github.policy() + &model.policy()));
    github.state().reviews.push(json!({
        "id": 1,
        "state": "CHANGES_REQUESTED",
        "author_association": "OWNER",
        "body": "Pin it",
    }));

    workspace.serve_once();
    workspace.run_json(&["learn", "rooms", "--propose"]);
}

/// Returns a backup taken while work waits for a silent model and for a location with no worker.
fn back_up_unfinished_work(
    workspace: &Workspace,
    github: &GitHub,
    database: &Database,
    site: &Site,
) -> String {
    let silent_model = TcpListener::bind("127.0.0.1:0").unwrap();
    let model_url = format!("http://{}/", silent_model.local_addr().unwrap());
    let model_policy = format!("model: {{provider: ollama, name: any, base_url: '{model_url}'}}");
    workspace.write_policy(&(github.policy() + &model_policy));
    workspace.write(
        "schedules/world.yaml",
        "every: 1s\nskills: [slow]\nlocations: [eu, us]",
    );

    let take_backup = || workspace.run_text(&["backup"]).stdout;
    let (_daemon, port) = workspace.start_on_free_port(&["serve", "--location", "eu"]);
    eventually("one location's result", || {
        take_backup().contains(r#""results":{"eu""#)
    });

    let request = json!({"goal": "Count the rooms", "site": site.url}).to_string();
    fetch_with_token(
        port,
        &workspace.api_token(),
        "POST /api/v1/skills",
        &request,
    );
    eventually("the request", || {
        database.count_records("skill-request/") == 1
    });

    let link = workspace.run_text(&["token", "--link"]).stdout;
    let (_, code) = link.trim().split_once("/sign-in").unwrap();
    fetch(port, &format!("GET /sign-in{code}"), "");

    with_new_checksum(&take_backup().replace(workspace.root.to_str().unwrap(), "/srv/checks"))
}

fn with_new_checksum(backup: &str) -> String {
    let lines: Vec<&str> = backup.lines().collect();
    let [header, records @ .., _trailer] = &lines[..] else {
        panic!("an empty backup")
    };

    let checksum = hex::encode(Sha256::digest(records.concat()));
    let trailer = json!({"records": records.len(), "sha256": checksum});
    format!("{header}\n{}\n{trailer}\n", records.join("\n"))
}

/// Writes the backup, and an archive of the workspace with that backup restored to a local store.
fn save_release(workspace: &Workspace, backup: &str) {
    let folder = Path::new(RELEASES).join(env!("CARGO_PKG_VERSION"));
    fs::create_dir_all(RELEASES).unwrap();
    fs::create_dir(&folder).expect("a release's files are never written over");
    fs::write(folder.join("backup.jsonl"), backup).unwrap();

    fs::remove_dir_all(workspace.root.join(".skillkeeper")).unwrap();
    workspace.write("skillkeeper.yaml", SETTINGS);
    assert_eq!(workspace.restore(backup).code, 0);
    tar(
        workspace,
        "-czf",
        &folder.join("workspace.tar.gz"),
        &ARCHIVED_PATHS,
    );
}
