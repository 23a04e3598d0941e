//! What each release left on a user's disk, in `tests/released/`: a workspace with its store, and a backup.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::support::database::Database;
use crate::support::github::GitHub;
use crate::support::mailbox::Mailbox;
use crate::support::model::Model;
use crate::support::{Page, Site, Workspace, eventually, fetch_with_token};

const RELEASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released");
const SETTINGS: &str = "session_key: '{{ secret.SESSION_KEY }}'\n";
const SECRETS: [(&str, &str); 4] = [
    ("SESSION_KEY", "a-key-that-seals-the-sessions-of-tests"),
    ("CODES", "JBSWY3DPEHPK3PXP"),
    ("KEY", "a-refused-key"),
    ("HUB_TOKEN", "a-token-for-tests"),
];

fn with_secrets() -> Workspace {
    let mut workspace = Workspace::new();
    workspace
        .env
        .extend(SECRETS.map(|(name, value)| (name.to_owned(), value.to_owned())));
    workspace
}

fn tar(workspace: &Workspace, mode: &str, archive: &Path, names: &[&str]) {
    let mut tar = Command::new("tar");
    tar.args(["--owner=0", "--group=0", "--no-same-owner", mode])
        .arg(archive)
        .args(names);
    assert!(tar.current_dir(&workspace.root).status().unwrap().success());
}

#[test]
fn the_store_and_the_backup_of_every_release_open() {
    for release in fs::read_dir(RELEASES)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let (workspace, backup) = (with_secrets(), release.join("backup.jsonl"));
        tar(&workspace, "-xzf", &release.join("workspace.tar.gz"), &[]);
        assert_eq!(workspace.run_json(&["validate"]).code, 0);
        let records = fs::read_to_string(&backup).unwrap();
        for is_restored in [false, true] {
            if is_restored {
                fs::remove_dir_all(workspace.root.join(".skillkeeper")).unwrap();
                assert_eq!(
                    workspace
                        .run_json(&["restore", backup.to_str().unwrap()])
                        .code,
                    0
                );
            }
            assert_eq!(
                workspace.run_text(&["backup"]).stdout.lines().count(),
                records.lines().count()
            );
            let status = workspace.run_json(&["status"]).lines();
            let stock = status
                .iter()
                .find(|status| status["skill"] == "stock")
                .unwrap();
            assert_eq!(
                json!([stock["cause"], stock["proposal"]["kind"]]),
                json!(["drift", "pull_request"])
            );
            let shown = workspace
                .run_json(&["show", stock["last_run_id"].as_str().unwrap()])
                .json();
            assert!(
                shown["report"].as_str().unwrap().contains("route.yaml"),
                "{shown}"
            );
            assert!(
                workspace
                    .run_text(&["sessions", "export", "shop"])
                    .stdout
                    .contains("visitor")
            );
        }
    }
}

/// One story that leaves a record of every kind. Some kinds arise only on PostgreSQL, so it ends with a move to sled.
#[test]
#[ignore = "writes the files for a new release"]
fn write_this_release() {
    let (database, mailbox, mut workspace) = (Database::start(), Mailbox::closed(), with_secrets());
    let front = "<script>document.cookie = 'visitor=1'</script><h1>Shop</h1><input aria-label=Code><a href=/rooms>Rooms</a>";
    let pages = [
        ("/", 200, front),
        ("/rooms", 200, "<h1>Reserved</h1>"),
        ("/locked", 401, ""),
        ("/away", 503, ""),
    ];
    let site = Site::new(
        pages.map(|(path, status, body)| (path.to_owned(), Page::answer(status, body, 5))),
    );
    let answer =
        |path: &str, body: &str| site.change([(path.to_owned(), Page::answer(200, body, 0))]);
    workspace.env.insert("SITE".into(), site.url.clone());
    workspace.share(&database, SETTINGS);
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
    let github = GitHub::over(workspace.scratch.path().join("remote.git"));
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    workspace.write("healing/policy.yaml", &github.policy());
    workspace.publish();

    answer("/stock", r#"{"units": 3}"#);
    workspace.round();
    answer("/stock", r#"{"count": 3}"#);
    answer("/away", "Back");
    workspace.round();
    let model = Model::scripted(
        r#"teacher: [[revise: {turn: 0, hypothesis: As asked, steps: '- Ask for version 2'}]]
doer: [[request: {url: '/stock?v=2', read: {n: /count}}, finish: {}], [click: {target: button "Rooms"}], [click: {target: link "Rooms"}, finish: {}]]"#,
    );
    workspace.write("healing/policy.yaml", &(github.policy() + &model.policy()));
    github.hub().reviews.push(
        json!({"id": 1, "state": "CHANGES_REQUESTED", "author_association": "OWNER", "body": "Pin it"}),
    );
    workspace.round();
    workspace.run_json(&["learn", "rooms", "--propose"]);

    // A model that never answers, and a location with no worker, leave their work unfinished.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let policy = format!(
        "model: {{provider: ollama, name: any, base_url: 'http://{}/'}}",
        silent.local_addr().unwrap()
    );
    workspace.write("healing/policy.yaml", &(github.policy() + &policy));
    workspace.write(
        "schedules/world.yaml",
        "every: 1s\nskills: [slow]\nlocations: [eu, us]",
    );
    let port = crate::support::free_port();
    let daemon = workspace.start(&[
        "serve",
        "--location",
        "eu",
        "--listen",
        &format!("127.0.0.1:{port}"),
    ]);
    eventually("one location's result", || {
        workspace
            .run_text(&["backup"])
            .stdout
            .contains(r#""results":{"eu""#)
    });
    let request = json!({"goal": "Count the rooms", "site": site.url}).to_string();
    fetch_with_token(port, &workspace.token(), "POST /api/v1/skills", &request);
    eventually("the request", || database.records("skill-request/") == 1);
    let backup = workspace
        .run_text(&["backup"])
        .stdout
        .replace(workspace.root.to_str().unwrap(), "/srv/checks");
    drop(daemon);

    let folder = Path::new(RELEASES).join(env!("CARGO_PKG_VERSION"));
    fs::create_dir_all(RELEASES)
        .and_then(|()| fs::create_dir(&folder))
        .expect("a release's files are never written over");
    fs::write(folder.join("backup.jsonl"), &backup).unwrap();
    fs::remove_dir_all(workspace.root.join(".skillkeeper")).unwrap();
    workspace.write("skillkeeper.yaml", SETTINGS);
    workspace.set_stdin(&backup);
    assert_eq!(workspace.run_json(&["restore", "-"]).code, 0);
    let names = [
        "skillkeeper.yaml",
        "skills",
        "schedules",
        "healing",
        "alerts",
        ".skillkeeper/store",
    ];
    tar(&workspace, "-czf", &folder.join("workspace.tar.gz"), &names);
}
