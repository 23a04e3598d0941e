//! `inspect`: its targets, and its prompt on a terminal.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::support::{Page, Site, Workspace, assert_contains, string};

const STEPS: &str = r#"  # Looks for a part
  - open: /
  - click: link "Parts"
  - click: button "Order"
    irreversible: true
"#;

fn shop() -> (Site, Workspace) {
    let parts = "<h1>Parts</h1><input aria-label=Filter>\
        <table><tr><th>Part<th>Price<th><tr><td>Saw<td>$12<td><button>Edit</button>\
        <tr><td>Awl<td>$3<td><button>Edit</button></table>\
        <dl><dt>Total<dd>$15</dl><button onclick=\"fetch('/order')\">Order</button>";
    let site = Site::new([
        ("/", Page::ok("<a href=/parts>Parts</a>")),
        ("/parts", Page::ok(parts)),
    ]);
    let workspace = Workspace::with_skill(&site, "step_timeout: 1s\nexpect: [{see: Total}]", STEPS);
    (site, workspace)
}

/// Runs `inspect` on a terminal, types these lines, and returns what it printed.
fn type_into_inspect(workspace: &Workspace, arguments: &str, lines: &str) -> String {
    let mut terminal = Command::new("script")
        .args([
            "-qec",
            &format!("\"$PROGRAM\" inspect {arguments}"),
            "/dev/null",
        ])
        .env("PROGRAM", env!("CARGO_BIN_EXE_skillkeeper"))
        .envs(&workspace.env)
        .current_dir(&workspace.root)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();

    let mut keyboard = terminal.stdin.take().unwrap();
    keyboard.write_all(lines.as_bytes()).unwrap();
    String::from_utf8(terminal.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
fn every_printed_target_matches_one_element() {
    let (_site, workspace) = shop();
    let page = workspace
        .run_json(&["inspect", "job", "--step", "3"])
        .json();

    let elements = page["elements"].as_array().unwrap();
    let targets: Vec<&str> = elements
        .iter()
        .filter_map(|element| element["target"].as_str())
        .collect();
    assert_eq!(
        targets
            .iter()
            .filter(|target| target.contains("Edit"))
            .count(),
        2,
        "{targets:?}"
    );
    assert!(
        targets
            .iter()
            .any(|target| target.contains("near \"Total\"")),
        "{targets:?}"
    );

    for target in targets {
        let found = workspace
            .run_json(&["inspect", "job", "--step", "3", "--target", target])
            .json();
        assert_eq!(found["matches"].as_array().unwrap().len(), 1, "{target}");
    }
}

#[test]
fn an_irreversible_step_is_never_taken() {
    let (site, workspace) = shop();
    let page = workspace.run_json(&["inspect", "job"]).json();
    assert!(string(&page["url"]).ends_with("/parts"));
    assert_eq!(site.count_requests("/order"), 0);
}

#[test]
fn the_steps_that_worked_are_saved_in_their_place() {
    let (_site, workspace) = shop();
    let lines = "click: button \"Nothing\"\nread: definition near \"Total\", as: total\nsave\n";
    assert_contains(&type_into_inspect(&workspace, "job --step 3", lines), "$15");

    let new_step = "  - read: definition near \"Total\"\n    as: total\n  - click: button";
    let expected = format!("steps:\n{}", STEPS.replace("  - click: button", new_step));
    assert_eq!(workspace.read("skills/job/route.yaml"), expected);
}

#[test]
fn steps_on_a_site_become_a_new_skill() {
    let (site, workspace) = shop();
    let lines = "click: link \"Parts\"\nsave shop/parts\n";
    type_into_inspect(&workspace, &format!("--site {}", site.url), lines);

    let route = workspace.read("skills/shop/parts/route.yaml");
    assert_contains(&route, "  - open: /\n  - click: link \"Parts\"\n");
    assert_eq!(workspace.run_text(&["validate"]).code, 0);
}
