//! Routes on pages that are built with real component libraries, from `tests/components/pages/`.

use std::process::Command;
use std::time::Duration;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::response::Html;
use axum::routing::get;
use serde_json::{Value, json};

use crate::support::{Workspace, serve};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/components");

/// The script arrives this long after the page, as on a real network.
const SCRIPT_DELAY: Duration = Duration::from_millis(700);

fn bundle(page: &str) -> String {
    let output = Command::new(format!("{FOLDER}/node_modules/.bin/esbuild"))
        .arg(format!("{FOLDER}/pages/{page}.jsx"))
        .args([
            "--bundle",
            "--minify",
            "--jsx=automatic",
            "--log-level=error",
        ])
        .output()
        .expect("`make test` installs esbuild");
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Checks a route on a page whose server has rendered `markup`, and returns its outputs.
fn outputs_of(page: &str, markup: &str, expectation: &str, steps: &str) -> Value {
    let script = bundle(page);
    let html = format!(
        "<!doctype html><meta charset=utf-8><div id=app>{markup}</div><script async src=/app.js></script>"
    );
    let send_script = async move || {
        tokio::time::sleep(SCRIPT_DELAY).await;
        ([(CONTENT_TYPE, "text/javascript")], script)
    };
    let routes = Router::new()
        .route("/", get(Html(html)))
        .route("/app.js", get(send_script));
    let (url, _server) = serve(routes);

    let mut workspace = Workspace::new();
    workspace.set_env("SITE", &url);
    let contract = format!("step_timeout: 30s\nexpect: [{expectation}]");
    workspace.add_skill("job", &contract, &format!("  - open: /{steps}"));

    let run = workspace.check().json();
    assert_eq!(run["verdict"], "pass", "{run}");
    run["outputs"].clone()
}

#[test]
fn a_react_page_keeps_what_was_entered_before_it_hydrated() {
    let markup = r#"<div><input aria-label="Town" value=""><button type="button">Search</button><p></p></div>"#;
    let steps = r#"
  - {fill: textbox "Town", with: Leeds}
  - click: button "Search""#;
    outputs_of("hydrated", markup, "{see: Hotels in Leeds.}", steps);
}

#[test]
fn a_form_of_mui_is_filled() {
    let steps = r#"
  - {fill: textbox "Name", with: Ada}
  - {select: combobox /Cabin/, with: Suite}
  - {select: combobox "Port", with: Bilbao}
  - {fill: slider "Nights", with: "9"}
  - check: switch "Pet"
  - click: button "Save""#;
    outputs_of("mui", "", "{see: Saved Ada Suite Bilbao 9 true}", steps);
}

#[test]
fn a_form_of_ant_design_is_filled_and_its_table_is_read_from_every_page() {
    let steps = r#"
  - {select: combobox /Port/, with: Port 47}
  - {fill: spinbutton /Guests/, with: "4"}
  - {fill: slider "Nights", with: "9"}
  - {fill: textbox "Character 1 of 4", with: "5081"}
  - click: button "Save"
  - {read: row, all: true, fields: {berths: cell under "Berths"}, next: button "Next Page", as: ships}
  - {compute: 'ships | map(attribute="berths") | map("number") | sum', as: berths}"#;
    let outputs = outputs_of("antd", "", "{see: Saved Port 47 4 9 5081}", steps);
    assert_eq!(outputs["berths"], (1..=12).sum::<u32>());
}

#[test]
fn every_row_of_a_virtual_ag_grid_is_read_in_order() {
    let steps = r#"
  - read: row
    all: true
    fields: {ship: gridcell under "Ship", berths: gridcell under "Berths"}
    as: ships
  - {read: row holds "Ship 140" >> gridcell under "Berths", as: berths}"#;
    let outputs = outputs_of("grid", "", "{output: berths, equals: '140'}", steps);

    let ship =
        |number: u32| json!({"ship": format!("Ship {number}"), "berths": number.to_string()});
    assert_eq!(outputs["ships"], Value::from_iter((1..=150).map(ship)));
}

#[test]
fn codemirror_gets_the_text_with_no_bracket_or_indent_added() {
    let steps = r#"
  - {fill: textbox "Query", with: "select count(*) from (\n  ships\n)"}
  - click: button "Run"
  - {read: css "output", as: query}"#;
    let outputs = outputs_of("editor", "", "{output: query}", steps);
    assert_eq!(outputs["query"], r#""select count(*) from (\n ships\n)""#);
}
