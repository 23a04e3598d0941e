//! `inspect`: its targets, and its prompt on a terminal.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::support::{Page, Site, Workspace, assert_contains, assert_lacks, string};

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

fn sign_in_form() -> (Site, Workspace) {
    let site = Site::with_home(
        200,
        "<h1>Sign in</h1><label>Word <input type=password></label>",
    );
    let contract = "step_timeout: 1s\nexpect: [{see: Sign in}]";
    let workspace = Workspace::with_skill(&site, contract, "- open: /\n");
    (site, workspace)
}

#[test]
fn a_password_becomes_a_secret_of_a_new_skill() {
    let (site, workspace) = sign_in_form();
    let lines = "fill: text \"Word\", with: maple-31\ntype: maple-31\nsave in\n";
    let printed = type_into_inspect(&workspace, &format!("--site {}", site.url), lines);
    assert_contains(&printed, "the password was not written");

    let route = workspace.read("skills/in/route.yaml");
    assert_lacks(&route, "maple-31");
    assert_eq!(route.matches("{{ secret.").count(), 2, "{route}");
    assert_contains(&workspace.read("skills/in/check.yaml"), "PASSWORD");
}

#[test]
fn a_password_is_not_added_to_an_existing_route() {
    let (_site, workspace) = sign_in_form();
    let lines = "fill: label \"Word\", with: maple-31\nsave\n";
    assert_contains(&type_into_inspect(&workspace, "job", lines), "`secrets`");
    assert_lacks(&workspace.read("skills/job/route.yaml"), "maple-31");
}

#[test]
fn a_mistyped_target_is_not_blamed_on_the_site() {
    let (_site, workspace) = shop();
    let printed = type_into_inspect(&workspace, "job --step 2", "click: link \"Part\"\nquit\n");
    assert_contains(&printed, ": link \"Parts\"");
    assert_lacks(&printed, "the site changed");
}

#[test]
fn a_first_row_of_data_names_no_column() {
    let balances = "<table><tr><td>Ada<td>+4.00<tr><td>Bob<td>-4.00</table>";
    let site = Site::with_home(200, balances);
    let page = Workspace::new().run_json(&["inspect", "--site", &site.url]);

    assert_contains(&page.stdout, r#"near \"Bob\""#);
    assert_lacks(&page.stdout, "under");
}
