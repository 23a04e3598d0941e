//! `export`, judged by Playwright Test and by the Agent Skills validator.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use serde_json::Value;

use crate::support::{
    Page, Site, Workspace, assert_is_agent_skill, eventually, fetch, fetch_with_token, free_port,
};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const DEMO: [&str; 3] = ["add-to-cart", "find-price", "stock-level"];

#[derive(Deserialize)]
struct Sample {
    pages: BTreeMap<String, Page>,
    shared: BTreeMap<String, String>,
    contract: String,
    steps: String,
}

fn sample() -> (Site, Workspace) {
    let Sample {
        pages,
        shared,
        contract,
        steps,
    } = serde_saphyr::from_str(include_str!("../cases/exported.yaml")).unwrap();
    let site = Site::new(pages);
    let mut workspace = Workspace::with_skill(&site, &contract, &steps);
    workspace.add_skill("shared", &shared["contract"], &shared["steps"]);
    workspace.env.insert("WORD".into(), "walnut-77".into());
    (site, workspace)
}

/// Whether each exported test passed, and the whole report.
fn playwright(workspace: &Workspace) -> (Vec<bool>, Value) {
    let modules = Path::new(ROOT).join("node_modules");
    let browser = ["chromium-headless-shell", "chromium-browser"]
        .into_iter()
        .find_map(|name| which::which(name).ok());
    let output = Command::new(modules.join(".bin/playwright"))
        .args([
            "test",
            "--config",
            &format!("{ROOT}/tests/it/playwright.config.mjs"),
        ])
        .envs(&workspace.env)
        .envs([
            ("EXPORTED", workspace.root.join("out")),
            ("NODE_PATH", modules),
            ("BROWSER_PROGRAM", browser.unwrap()),
        ])
        .output()
        .unwrap();
    let report: Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let specs = report["suites"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|file| file["specs"].as_array().unwrap());
    (specs.map(|spec| spec["ok"] == true).collect(), report)
}

/// The demo has a workspace of its own, in the temporary folder.
fn demo_token(workspace: &Workspace) -> String {
    let mut files = walkdir::WalkDir::new(workspace.scratch.path())
        .into_iter()
        .flatten();
    let file = files.find(|file| file.file_name() == "api-token").unwrap();
    std::fs::read_to_string(file.path())
        .unwrap()
        .trim()
        .to_owned()
}

#[test]
fn the_demo_skills_pass_under_playwright_until_the_shop_breaks() {
    let (mut workspace, port) = (Workspace::new(), free_port());
    let _demo = workspace.start(&["demo", "--listen", &format!("127.0.0.1:{port}")]);
    let out = workspace.root.join("out");
    for (name, form) in DEMO
        .into_iter()
        .flat_map(|name| [(name, "playwright"), (name, "skill")])
    {
        let mut export = Command::new(env!("CARGO_BIN_EXE_skillkeeper"));
        export
            .args([
                "-C",
                ROOT,
                "export",
                &format!("demo/{name}"),
                "--as",
                form,
                "--to",
            ])
            .arg(&out);
        assert!(export.output().unwrap().status.success());
    }
    DEMO.iter()
        .for_each(|name| assert_is_agent_skill(&out.join(name)));

    eventually("the dashboard", || {
        fetch(port, "GET /healthz", "").is_some()
    });
    let token = demo_token(&workspace);
    let fetch = |request: &str| fetch_with_token(port, &token, request, "").unwrap();
    let link = regex::Regex::new(r#"href="(http:[^"]+)""#).unwrap();
    let shop = link.captures(&fetch("GET /")).unwrap()[1].replace("&#x2f;", "/");
    workspace.env.insert("DEMO_SHOP_URL".into(), shop);
    let after = |lever: &str| {
        fetch(&format!("POST /demo/{lever}"));
        playwright(&workspace)
    };
    // The demo's story ends with the new design, and this brings back the one that the skills were written for.
    let (passed, report) = after("redesign");
    assert_eq!(passed, [true; 4], "{report:#}");
    assert_eq!(after("redesign").0[1..3], [false; 2]);
    assert_eq!(after("outage").0, [false; 4]);
}

#[test]
fn steps_targets_and_expectations_mean_the_same_under_playwright() {
    let (site, workspace) = sample();
    let checked = workspace.run_json(&["check", "job"]).json();
    assert_eq!(checked["verdict"], "pass", "{checked}");
    let export = || {
        workspace.run_json(&[
            "export",
            "job",
            "--as",
            "playwright",
            "--to",
            "workspace/out",
        ])
    };
    assert!(
        export().json()["left_out"]
            .to_string()
            .contains("irreversible")
    );
    assert_eq!(export().code, 2);

    let (passed, report) = playwright(&workspace);
    assert_eq!(passed, [true], "{report:#}");
    assert_eq!(site.count("^POST /parts.*x-team: blue.*word=walnut-77"), 2);
    assert_eq!(
        site.count(r#"^POST /api.*x-team: blue.*\{"part":"Saw \(big\)"\}"#),
        2
    );
    assert_eq!(site.count("^GET /pay"), 0);
    assert!(!workspace.read("out/job.spec.js").contains("walnut-77"));

    site.change([(
        "/api".to_owned(),
        Page::answer(200, r#"{"rows": [{"name": "a/b", "n": 44}]}"#, 0),
    )]);
    assert_eq!(playwright(&workspace).0, [false]);
}

#[test]
fn an_exported_folder_says_all_that_an_agent_needs() {
    let (_site, workspace) = sample();
    workspace.write(
        "skills/job/SKILL.md",
        "---\nlicense: MIT\n---\nPrices include tax.\n",
    );
    workspace.write("skills/job/files/logo.txt", "A logo");
    workspace.write("skills/job/files/.env.local", "A=1");
    let reply = workspace.run_text(&["export", "job", "--as", "skill", "--to", "workspace/out"]);
    assert_is_agent_skill(&workspace.root.join("out/job"));
    insta::assert_snapshot!(reply.stdout + "\n" + &workspace.read("out/job/SKILL.md"));
    assert_eq!(workspace.read("out/job/files/logo.txt"), "A logo");
    assert!(
        ["route.yaml", "files/.env.local"]
            .iter()
            .all(|name| !workspace.root.join("out/job").join(name).exists())
    );
}

#[test]
fn an_exported_test_is_no_easier_to_pass_than_its_skill() {
    let front = "<button onclick=\"fetch('/slow').then(() => this.after('Sorry'))\">Late</button><button>Quiet</button><input>\
        <button onclick=\"this.after(confirm('Sure?') ? 'Agreed' : '')\">Ask</button>";
    let pages = [
        ("/", 200, front, 0),
        ("/slow", 200, "", 900),
        ("/broken", 500, "<p>Late", 0),
    ];
    let site =
        Site::new(pages.map(|(path, status, body, delay)| {
            (path.to_owned(), Page::answer(status, body, delay))
        }));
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
    let steps = "- open: /\n- {click: button \"Quiet\", dialog: accept}\n- click: button \"Ask\"\n";
    workspace.add_skill("dialog", "step_timeout: 1s\nexpect: [{see: Agreed}]", steps);
    workspace.add_skill("sound", "expect: [{absent: Sorry}]", "- open: /\n");
    let tidied = "- open: /\ncleanup:\n- {request: /slow, method: DELETE}\n";
    workspace.add_skill("untidy", "step_timeout: 1s\nexpect: [{see: Added}]", tidied);
    workspace.add_skill(
        "way-back",
        "step_timeout: 1s\nexpect: [{url: /account}]",
        "- open: /?next=/account\n",
    );
    let typed = "- open: /\n- {fill: textbox, with: Ferns}\n- click: button \"Quiet\"\n";
    workspace.add_skill("typed", "step_timeout: 1s\nexpect: [{see: Ferns}]", typed);
    for id in [
        "job", "status", "dialog", "sound", "typed", "untidy", "way-back",
    ] {
        workspace.run_json(&["export", id, "--as", "playwright", "--to", "workspace/out"]);
    }
    let (passed, report) = playwright(&workspace);
    assert_eq!(
        passed,
        [false, false, true, false, false, false, false],
        "{report:#}"
    );
    assert_eq!(site.count("^DELETE"), 0);
}
