//! The commands, as a new user meets them.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use itertools::Itertools;
use regex::Regex;
use serde_json::json;

use crate::support::{
    Page, REQUEST_STEPS, Site, Workspace, assert_contains, assert_lacks, eventually, processes_in,
    string, words,
};

#[test]
fn the_demo_shows_every_stage_in_order_and_leaves_nothing_behind() {
    let workspace = Workspace::new();
    let output = workspace.run_text(&["demo", "--once"]);
    assert_eq!(output.code, 0, "{output:?}");
    assert_lacks(&output.stderr, "WARN");

    let stages = [
        "pass: demo/find-price",
        "the site changed",
        "+  - click: button \"Show results\"",
        "passed 6 of 6",
        "Subject: Down, repair ready",
        "Subject: Re: Down, repair ready",
        "passes again",
    ];
    let mut unread = output.stdout.as_str();
    for stage in stages {
        let Some((_, rest)) = unread.split_once(stage) else {
            panic!("`{stage}` is missing or out of order in {output:?}");
        };
        unread = rest;
    }

    let scratch_entries = fs::read_dir(workspace.scratch.path()).unwrap();
    assert_eq!(scratch_entries.count(), 1, "a temporary folder was left");
}

#[test]
fn init_writes_an_example_that_runs_and_replaces_nothing() {
    let workspace = Workspace::new();
    assert_contains(&workspace.run_text(&["check"]).stderr, "skillkeeper init");
    assert_contains(&workspace.run_text(&["init"]).stdout, "skillkeeper check");

    let validation = workspace.run_json(&["validate"]).json();
    assert_eq!(validation, json!({"skills": 1, "errors": 0, "warnings": 0}));
    assert_eq!(workspace.status().json()["state"], "new");
    for finding in workspace.run_json(&["doctor"]).json_lines() {
        assert_eq!(finding["ok"], true, "{finding}");
    }

    let run = workspace.check().json();
    assert_eq!(run["outputs"], json!({"price": "$49.00"}));
    assert_eq!(workspace.history().json(), run);
    let shown = workspace.run_json(&["show", string(&run["run"])]).json();
    assert_eq!(shown["steps"].as_array().unwrap().len(), 5);
    assert_eq!(workspace.status().json()["state"], "up");

    let next_slot = workspace.run_json(&words("schedule --from 2031-03-07T10:00:00Z --count 1"));
    assert_eq!(next_slot.json()["at"], "2031-03-08T09:00:00Z");

    workspace.write("skills/demo/find-price/route.yaml", "mine");
    assert_eq!(
        workspace.run_json(&["init"]).json(),
        json!({"written": [], "tests": []})
    );
    assert_eq!(workspace.read("skills/demo/find-price/route.yaml"), "mine");
}

#[test]
fn a_failure_shows_the_users_own_line_and_keeps_evidence_without_secrets() {
    let html = "<input aria-label=Word \
        oninput=\"echo.textContent = document.cookie + value; console.error(btoa(value))\">\
        <p id=echo></p><button>Log in</button><img src=/gone>";
    let page = Page::ok(html).with_header("set-cookie", "visit=7f3a9c1e5b2d8046");
    let site = Site::new([("/", page)]);
    let steps = concat!(
        "  - open: /\n",
        "  - fill: label \"Word\"\n",
        "    with: \"{{ secret.WORD }}\"\n",
        "  - click: button \"Sign in\"\n",
        "    timeout: 1s\n",
    );
    let mut workspace =
        Workspace::with_skill(&site, "secrets: [WORD]\nexpect: [{see: Welcome}]", steps);
    workspace.set_env("WORD", "kestrel-Mill-55");

    let output = workspace.run_text(&["check", "--debug", "--junit", "out/report.xml"]);
    let run = workspace.history().json();
    let id = string(&run["run"]);
    assert_eq!(output.code, 3);
    insta::assert_snapshot!(output.stdout.replace(id, "RUN"));

    let shown = workspace.run_text(&["show", id]).stdout;
    assert_contains(&shown, "(failed)");
    assert_contains(&shown, "Console errors\n  [secret]");
    assert_contains(&shown, "/gone answered 404");
    assert_contains(&shown, "failure.png");
    assert_contains(&shown, "page.txt");
    assert_contains(&shown, "frame-002-fill.png");

    let outline = workspace.read(&format!(".skillkeeper/evidence/{id}/page.txt"));
    assert_contains(&outline, "- button \"Log in\"");
    assert!(workspace.state_files_with("kestrel").is_empty());
    assert!(workspace.state_files_with("7f3a9c1e5b2d8046").is_empty());

    let report = fs::read_to_string(workspace.scratch_path("out/report.xml")).unwrap();
    assert_contains(&report, "type=\"drift\"");
}

#[test]
fn a_screenshot_is_the_same_whatever_the_secret() {
    let page =
        r#"<input aria-label=Word oninput="echo.textContent = value; blur()"><p id=echo></p>"#;
    let site = Site::with_home(200, page);
    let steps = "- open: /\n\
        - {fill: label \"Word\", with: \"{{ secret.WORD }}\"}\n\
        - {screenshot: page, as: picture}\n";
    let mut workspace =
        Workspace::with_skill(&site, "secrets: [WORD]\nexpect: [{output: picture}]", steps);

    let mut screenshot_with = |secret: &str| {
        workspace.set_env("WORD", secret);
        let run = workspace.check().json();
        fs::read(string(&run["outputs"]["picture"])).unwrap()
    };
    let first = screenshot_with("kestrel-Mill-55");
    let second = screenshot_with("osprey-Weir-702");
    assert!(first == second, "a secret shows");
}

#[test]
fn bad_input_names_its_file_and_line_and_exits_as_documented() {
    let site = Site::with_home(200, "<p>Shop");
    let assert_refused = |file: &str, text: &str, code: i32, message: &str| {
        let mut workspace = Workspace::with_skill(&site, "expect: [{see: Shop}]", "- open: /\n");
        workspace.set_env("SKILLKEEPER_BROWSER", "");
        workspace.write(file, text);

        let output = workspace.check();
        assert_eq!(output.code, code, "{output:?}");
        assert_contains(string(&output.json()["message"]), message);
    };

    assert_refused(
        "skills/job/route.yaml",
        "steps:\n  - open: /\n  - clik: button\n",
        2,
        "route.yaml:3: unknown key `clik`; did you mean `click`?",
    );
    assert_refused(
        "skills/job/route.yaml",
        "steps:\n  - open: /\n  - click: [\n",
        2,
        "route.yaml:3",
    );
    assert_refused(
        "skills/job/route.yaml",
        "steps:\n  - click: buton \"Go\"\n",
        2,
        "route.yaml:2: `buton` is neither a role",
    );
    assert_refused(
        "skills/job/check.yaml",
        "site: http://shop.test\nsecrets: [UNSET]\nexpect: [{see: a}]",
        2,
        "check.yaml:2: the secret UNSET is not set; export UNSET",
    );
    assert_refused(
        "skills/job/check.yaml",
        &"#".repeat(2 << 20),
        2,
        "larger than the limit",
    );
    assert_refused(
        "skillkeeper.yaml",
        "concurency: 2\n",
        2,
        "skillkeeper.yaml:1: unknown key `concurency`",
    );
    assert_refused(
        "skillkeeper.yaml",
        "browser: /no/such/browser\n",
        5,
        "there is no browser at /no/such/browser; install Chromium",
    );
}

#[test]
fn a_draft_runs_only_when_it_is_named() {
    let site = Site::with_home(200, "ok");
    let workspace = Workspace::with_skill(&site, "expect: [{see: ok}]", "- request: /\n");
    workspace.add_skill("idea", "", "- request: /\n");

    assert_contains(&workspace.run_text(&["validate"]).stderr, "has no `expect`");
    assert_eq!(workspace.check().json()["skill"], "job");

    let named = workspace.run_json(&["check", "skills/idea/"]).json();
    assert_eq!(named["verdict"], "pass");
    assert_eq!(workspace.status().json_lines()[0]["state"], "draft");
    assert_eq!(workspace.run_json(&["check", "../idea"]).code, 2);
}

#[test]
fn run_gives_a_caller_a_plan_on_drift_and_changes_no_state() {
    let site = Site::with_home(200, "{}");
    let workspace = Workspace::with_skill(
        &site,
        "goal: Count\ninputs: {item: a}\nexpect: [{output: n}]",
        "- {request: /, read: {n: /n}}\n",
    );
    workspace.write("skills/job/SKILL.md", "Ask twice.");

    let output = workspace.run_text(&["run", "job", "--input", "item=b=c"]);
    let run = output.json();
    assert_eq!(output.code, 3);

    let plan = &run["fallback"];
    assert_eq!(plan["goal"], "Count");
    assert_eq!(plan["inputs"], json!({"item": "b=c"}));
    assert_eq!(plan["step"], 1);
    assert_eq!(plan["notes"], "Ask twice.");

    assert_eq!(workspace.status().json()["state"], "new");
    assert_eq!(workspace.run_json(&["show", string(&run["run"])]).code, 0);
}

#[test]
fn one_job_at_a_time_writes_to_a_site() {
    let site = Site::new([("/pay", Page::ok("ok").hanging())]);
    let steps = "- {request: /pay, method: POST, irreversible: true, timeout: 9m}\n";
    let workspace = Workspace::with_skill(
        &site,
        "timeout: 9m\nirreversible: allow\nexpect: [{see: ok}]",
        steps,
    );
    workspace.add_skill(
        "hasty",
        "timeout: 1s\nirreversible: allow\nexpect: [{see: ok}]",
        steps,
    );

    let _first = workspace.start(&["run", "job", "--commit"]);
    eventually("the first payment", || site.count_requests("^POST") == 1);

    let second = workspace.run_json(&["run", "hasty", "--commit"]);
    assert_eq!(second.code, 6);
    assert_eq!(second.json()["cause"], "busy");
    assert_eq!(site.count_requests("^POST"), 1);

    let preview = workspace.run_json(&["run", "hasty"]);
    assert_eq!(preview.code, 0, "a preview waited for the lock");
}

#[test]
fn a_commands_whole_group_ends_at_its_deadline_and_when_we_are_killed() {
    let site = Site::empty();
    let contract = "command: [sh, -c, 'sleep 600 & sleep 600']\nexpect: [{output: a}]\n";
    let workspace =
        Workspace::with_skill(&site, &format!("timeout: 300ms\n{contract}"), "- open: /\n");
    let count_sleeping = || {
        let processes = processes_in(workspace.scratch.path());
        processes
            .iter()
            .filter(|process| process.name == "sleep")
            .count()
    };

    assert_eq!(workspace.check().json()["cause"], "site_down");
    eventually("the end of the group", || count_sleeping() == 0);

    workspace.add_skill("job", contract, "- open: /\n");
    let check = workspace.start(&["check"]);
    eventually("the start of the group", || count_sleeping() == 2);
    drop(check);
    eventually("the end of the group", || count_sleeping() == 0);
}

#[test]
fn a_session_keeps_cookies_and_local_storage_and_other_runs_share_nothing() {
    // The heading shows the number of visits in local storage, and then the cookies.
    let page = "<h1 id=h></h1><script>localStorage.n = +(localStorage.n ?? 0) + 1; \
        h.append(localStorage.n, document.cookie); document.cookie = 'a=b'</script>";
    let site = Site::with_home(200, page);
    let steps = "- open: /\n- {read: heading, as: seen}\n";
    let workspace = Workspace::with_skill(&site, "session: shop\nexpect: [{output: seen}]", steps);
    workspace.add_skill("alone", "expect: [{output: seen}]", steps);
    let heading_for =
        |skill: &str| workspace.run_json(&["check", skill]).json()["outputs"]["seen"].clone();
    let exit_code_of = |line: &str| workspace.run_json(&words(line)).code;

    assert_eq!(heading_for("job"), "1");
    assert_eq!(heading_for("job"), "2a=b");
    assert_eq!(heading_for("alone"), "1");
    assert_eq!(heading_for("alone"), "1");

    let session_file = workspace.root.join(".skillkeeper/sessions/shop.json");
    assert_eq!(session_file.metadata().unwrap().mode() & 0o777, 0o600);
    assert_eq!(workspace.run_json(&["sessions"]).json()["session"], "shop");

    assert_eq!(exit_code_of("sessions export shop state.json"), 0);
    assert_eq!(exit_code_of("sessions delete shop"), 0);
    assert_eq!(heading_for("job"), "1");
    assert_eq!(exit_code_of("sessions import shop state.json"), 0);
    assert_eq!(heading_for("job"), "3a=b");
}

#[test]
fn list_finds_skills_by_their_words_with_their_health() {
    let site = Site::with_home(200, "4");
    let workspace = Workspace::with_skill(
        &site,
        "goal: Count open invoices\nexpect: [{output: n}]",
        REQUEST_STEPS,
    );
    workspace.add_skill(
        "billing/invoice",
        "goal: Download one\ntags: [money]\nexpect: [{output: n}]",
        REQUEST_STEPS,
    );
    workspace.add_skill(
        "weather",
        "goal: Read the forecast\nexpect: [{output: n, min: 5}]",
        REQUEST_STEPS,
    );
    workspace.run_json(&["check", "job", "weather"]);

    let list = |query: &[&str]| -> Vec<String> {
        let skills = workspace
            .run_json(&[&["list"], query].concat())
            .json_lines();
        skills
            .iter()
            .map(|skill| format!("{} {}", string(&skill["skill"]), string(&skill["state"])))
            .collect()
    };
    assert_eq!(list(&[]), ["billing/invoice new", "job up", "weather down"]);
    assert_eq!(list(&["invoice"]), ["billing/invoice new", "job up"]);
    assert_eq!(
        list(&["open", "invoice"]),
        ["job up", "billing/invoice new"]
    );
    assert_eq!(list(&["MONEY"]).len(), 1);
    assert_eq!(list(&["127.0.0.1"]).len(), 3);
    assert_eq!(list(&["zebra"]).len(), 0);
}

#[test]
fn a_preview_of_a_change_checks_the_skills_that_it_touches_and_commits_nothing() {
    let site = Site::with_home(200, "4");
    let contract = "expect: [{output: n}]\n";
    let workspace = Workspace::with_skill(&site, contract, REQUEST_STEPS);
    workspace.add_skill("job-2", contract, REQUEST_STEPS);
    workspace.add_skill(
        "order",
        &format!("{contract}irreversible: allow"),
        "- use: job\n- {request: /, method: POST, irreversible: true}\n",
    );
    workspace.push_to_new_remote();

    let previewed_skills = || -> Vec<String> {
        let output = workspace.run_json(&["check", "--preview", "--changed-since", "HEAD"]);
        assert_eq!(output.code, 0, "{output:?}");
        let runs = output.json_lines();
        runs.iter()
            .map(|run| string(&run["skill"]).to_owned())
            .sorted()
            .collect()
    };
    assert_eq!(previewed_skills(), Vec::<String>::new());

    workspace.add_skill("job", contract, &format!("{REQUEST_STEPS}# An edit.\n"));
    assert_eq!(previewed_skills(), ["job", "order"]);
    assert_eq!(site.count_requests("^POST"), 0);

    let unknown_commit = workspace.run_json(&["check", "--changed-since", "no-such-commit"]);
    assert_eq!(unknown_commit.code, 2);
}

#[test]
fn a_page_gets_a_new_snapshot_only_when_its_structure_changes() {
    let site = Site::empty();
    let steps = "- open: /\n- click: button \"Go\"\n";
    let workspace = Workspace::with_skill(&site, "expect: [{see: Go}]", steps);
    let snapshot_id = Regex::new(r#""snapshot_id":"\w+""#).unwrap();
    let snapshot_after = |content: &str| {
        site.set_home(200, &format!("<button>Go</button>{content}"));
        assert_eq!(workspace.check().code, 0);
        let backup = workspace.run_text(&["backup"]).stdout;
        snapshot_id.find(&backup).unwrap().as_str().to_owned()
    };

    let first = snapshot_after("<p>3 orders");
    assert_eq!(snapshot_after("<p>4 orders"), first);
    assert_ne!(snapshot_after("<p>4 orders<button>Stop</button>"), first);
}

#[test]
fn a_junit_file_is_well_formed_whatever_the_site_says() {
    let site = Site::with_home(200, "a \u{1} \u{b} \u{ffff} ]]> <b> &amp");
    let workspace = Workspace::with_skill(&site, "expect: [{output: n, equals: 1}]", REQUEST_STEPS);
    assert_eq!(
        workspace.run_json(&["check", "--junit", "report.xml"]).code,
        1
    );

    let parsed = Command::new("python3")
        .args([
            "-c",
            "import xml.dom.minidom as xml; xml.parse('report.xml')",
        ])
        .current_dir(workspace.scratch.path())
        .status()
        .unwrap();
    assert!(parsed.success());
}
