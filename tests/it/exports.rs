//! `export`, judged by Playwright Test and by the Agent Skills validator.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;
use walkdir::WalkDir;

use crate::support::{
    CommandOutput, Page, Site, Workspace, assert_contains, assert_is_agent_skill, assert_lacks,
    eventually, fetch, fetch_with_token,
};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const DEMO_SKILLS: [&str; 3] = ["add-to-cart", "find-price", "stock-level"];

/// The content of `tests/cases/exported.yaml`.
#[derive(Deserialize)]
struct Sample {
    pages: BTreeMap<String, Page>,
    contract: String,
    steps: String,

    /// A second skill, which the first one uses.
    shared: SharedSkill,
}

#[derive(Deserialize)]
struct SharedSkill {
    contract: String,
    steps: String,
}

pub struct PlaywrightRun {
    /// Whether each test passed, in the order of the files' names.
    pub passed: Vec<bool>,

    pub report: Value,
}

fn sample_workspace() -> (Site, Workspace) {
    let sample: Sample = serde_saphyr::from_str(include_str!("../cases/exported.yaml")).unwrap();
    let site = Site::new(sample.pages);
    let mut workspace = Workspace::with_skill(&site, &sample.contract, &sample.steps);
    workspace.add_skill("shared", &sample.shared.contract, &sample.shared.steps);
    workspace.set_env("WORD", "walnut-77");
    (site, workspace)
}

/// Exports a skill as a Playwright test to the workspace's folder `out`.
pub fn export_test(workspace: &Workspace, skill: &str) -> CommandOutput {
    workspace.run_json(&[
        "export",
        skill,
        "--as",
        "playwright",
        "--to",
        "workspace/out",
    ])
}

/// Runs the tests in the workspace's folder `out`.
pub fn run_playwright(workspace: &Workspace) -> PlaywrightRun {
    let node_modules = Path::new(ROOT).join("node_modules");
    let browser =
        which::which("chromium-headless-shell").or_else(|_| which::which("chromium-browser"));

    let output = Command::new(node_modules.join(".bin/playwright"))
        .args(["test", "--config"])
        .arg(format!("{ROOT}/tests/it/playwright.config.mjs"))
        .envs(&workspace.env)
        .env("EXPORTED", workspace.root.join("out"))
        .env("NODE_PATH", node_modules)
        .env("BROWSER_PROGRAM", browser.unwrap())
        .output()
        .unwrap();
    let report: Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));

    let mut passed = Vec::new();
    for file in report["suites"].as_array().unwrap() {
        for test in file["specs"].as_array().unwrap() {
            passed.push(test["ok"] == true);
        }
    }
    PlaywrightRun { passed, report }
}

/// Finds the API token of the demo, which makes a workspace of its own in the temporary folder.
fn demo_token(workspace: &Workspace) -> String {
    let file = WalkDir::new(workspace.scratch.path())
        .into_iter()
        .flatten()
        .find(|file| file.file_name() == "api-token")
        .unwrap();
    let token = std::fs::read_to_string(file.path()).unwrap();
    token.trim().to_owned()
}

/// Exports each of this repository's demo skills in both formats.
fn export_demo_skills(destination: &Path) {
    for name in DEMO_SKILLS {
        for format in ["playwright", "skill"] {
            let output = Command::new(env!("CARGO_BIN_EXE_skillkeeper"))
                .args(["-C", ROOT, "export", &format!("demo/{name}")])
                .args(["--as", format, "--to"])
                .arg(destination)
                .output()
                .unwrap();
            assert!(output.status.success());
        }
    }
}

#[test]
fn the_demo_skills_pass_under_playwright_until_the_shop_breaks() {
    let mut workspace = Workspace::new();
    let (_demo, port) = workspace.start_on_free_port(&["demo"]);

    let out = workspace.root.join("out");
    export_demo_skills(&out);
    for name in DEMO_SKILLS {
        assert_is_agent_skill(&out.join(name));
    }

    eventually("the dashboard", || {
        fetch(port, "GET /healthz", "").is_some()
    });
    let token = demo_token(&workspace);
    let ask_dashboard = |request: &str| fetch_with_token(port, &token, request, "").unwrap();

    let overview = ask_dashboard("GET /");
    let absolute_link = Regex::new(r#"href="(http:[^"]+)""#).unwrap();
    let shop_url = absolute_link.captures(&overview).unwrap()[1].replace("&#x2f;", "/");
    workspace.set_env("DEMO_SHOP_URL", &shop_url);

    // The demo ends with the new design. This brings back the one that the skills were written for.
    ask_dashboard("POST /demo/redesign");
    let old_design = run_playwright(&workspace);
    assert_eq!(old_design.passed, [true; 4], "{:#}", old_design.report);

    ask_dashboard("POST /demo/redesign");
    assert_eq!(run_playwright(&workspace).passed[1..3], [false; 2]);

    ask_dashboard("POST /demo/outage");
    assert_eq!(run_playwright(&workspace).passed, [false; 4]);
}

#[test]
fn steps_targets_and_expectations_mean_the_same_under_playwright() {
    let (site, workspace) = sample_workspace();
    let run = workspace.run_json(&["check", "job"]).json();
    assert_eq!(run["verdict"], "pass", "{run}");

    let exported = export_test(&workspace, "job").json();
    assert_contains(&exported["left_out"].to_string(), "irreversible");
    assert_eq!(export_test(&workspace, "job").code, 2);

    // Each request comes once from the check, and once from Playwright.
    let playwright = run_playwright(&workspace);
    assert_eq!(playwright.passed, [true], "{:#}", playwright.report);
    assert_eq!(
        site.count_requests("^POST /parts.*x-team: blue.*word=walnut-77"),
        2
    );
    assert_eq!(
        site.count_requests(r#"^POST /api.*x-team: blue.*\{"part":"Saw \(big\)"\}"#),
        2
    );
    assert_eq!(site.count_requests("^GET /pay"), 0);
    assert_lacks(&workspace.read("out/job.spec.js"), "walnut-77");

    site.set_page("/api", Page::ok(r#"{"rows": [{"name": "a/b", "n": 44}]}"#));
    assert_eq!(run_playwright(&workspace).passed, [false]);
}

#[test]
fn lists_formulas_branches_and_tabs_mean_the_same_under_playwright() {
    let table = |rows: &str| format!("<table><tr><th>Ferry<th>Fare{rows}</table>");
    let second_page = |fare: &str| Page::ok(&table(&format!("<tr><td>Gannet<td>{fare}")));
    let site = Site::new([
        (
            "/",
            Page::ok("<h1>Port</h1><a href=/fares target=_blank>Fares</a>"),
        ),
        (
            "/fares",
            Page::ok(
                &(table("<tr><td>Puffin<td>$1,050<tr><td>Tern<td>$98.50")
                    + "<a href=/two>Later</a>"),
            ),
        ),
        ("/two", second_page("$75")),
    ]);
    let steps = r#"
  - open: /
  - if: button "Sign in"
    then: [{click: button "Sign in"}]
    else: [{click: link "Fares"}]
  - read: row
    all: true
    fields: {ferry: cell under "Ferry", fare: cell under "Fare"}
    next: link "Later"
    empty: text "No sailings"
    as: fares
  - tab: close
  - {compute: 'fares | map(attribute="fare") | map("number") | select("lt", 100) | sort', as: cheap}
  - {compute: '(cheap | sum) ~ " of " ~ (fares | length)', as: summary}
"#;
    let contract = "step_timeout: 3s\nexpect: [{see: Port}, {output: summary, equals: 173.5 of 3}]";
    let workspace = Workspace::with_skill(&site, contract, steps);
    let run = workspace.check().json();
    assert_eq!(run["verdict"], "pass", "{run}");

    assert_eq!(export_test(&workspace, "job").code, 0);
    let playwright = run_playwright(&workspace);
    assert_eq!(playwright.passed, [true], "{:#}", playwright.report);

    site.set_page("/two", second_page("$76"));
    assert_eq!(run_playwright(&workspace).passed, [false]);
}

#[test]
fn an_exported_folder_says_all_that_an_agent_needs() {
    let (_site, workspace) = sample_workspace();
    workspace.write(
        "skills/job/SKILL.md",
        "---\nlicense: MIT\n---\nPrices include tax.\n",
    );
    workspace.write("skills/job/files/logo.txt", "A logo");
    workspace.write("skills/job/files/.env.local", "A=1");

    let output = workspace.run_text(&["export", "job", "--as", "skill", "--to", "workspace/out"]);
    let folder = workspace.root.join("out/job");
    assert_is_agent_skill(&folder);
    insta::assert_snapshot!(output.stdout + "\n" + &workspace.read("out/job/SKILL.md"));

    assert_eq!(workspace.read("out/job/files/logo.txt"), "A logo");
    assert!(!folder.join("route.yaml").exists());
    assert!(!folder.join("files/.env.local").exists());
}

#[test]
fn an_exported_test_is_no_easier_to_pass_than_its_skill() {
    let home = "<button onclick=\"fetch('/slow').then(() => this.after('Sorry'))\">Late</button>\
        <button>Quiet</button><input>\
        <button onclick=\"this.after(confirm('Sure?') ? 'Agreed' : '')\">Ask</button>";
    let site = Site::new([
        ("/", Page::ok(home)),
        ("/slow", Page::ok("").with_delay_ms(900)),
        ("/broken", Page::new(500, "<p>Late")),
    ]);

    // Only `sound` may pass. Each of the others would pass under a careless translation.
    let workspace = Workspace::with_skill(
        &site,
        "step_timeout: 3s\nexpect: [{absent: Sorry}]",
        "- open: /\n- click: button \"Late\"\n",
    );
    workspace.add_skill(
        "status",
        "step_timeout: 1s\nexpect: [{see: Late}]",
        "- open: /broken\n",
    );
    workspace.add_skill(
        "dialog",
        "step_timeout: 1s\nexpect: [{see: Agreed}]",
        "- open: /\n- {click: button \"Quiet\", dialog: accept}\n- click: button \"Ask\"\n",
    );
    workspace.add_skill("sound", "expect: [{absent: Sorry}]", "- open: /\n");
    workspace.add_skill(
        "untidy",
        "step_timeout: 1s\nexpect: [{see: Added}]",
        "- open: /\ncleanup:\n- {request: /slow, method: DELETE}\n",
    );
    workspace.add_skill(
        "way-back",
        "step_timeout: 1s\nexpect: [{url: /account}]",
        "- open: /?next=/account\n",
    );
    workspace.add_skill(
        "typed",
        "step_timeout: 1s\nexpect: [{see: Ferns}]",
        "- open: /\n- {fill: textbox, with: Ferns}\n- click: button \"Quiet\"\n",
    );

    let skills_by_name = [
        "dialog", "job", "sound", "status", "typed", "untidy", "way-back",
    ];
    for skill in skills_by_name {
        export_test(&workspace, skill);
    }

    let playwright = run_playwright(&workspace);
    let expected = skills_by_name.map(|skill| skill == "sound");
    assert_eq!(playwright.passed, expected, "{:#}", playwright.report);
    assert_eq!(site.count_requests("^DELETE"), 0);
}
