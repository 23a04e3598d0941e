//! The dashboard's pages in real Chromium.
//!
//! Each visit is a route in `tests/cases/dashboard.yaml`, and ends with an audit by axe-core.

use std::fs;

use indexmap::IndexMap;
use serde_json::json;

use crate::support::model::Model;
use crate::support::{Page, Site, Workspace, eventually, fetch};

const TOKEN: &str = "a-token-for-the-dashboard";
const AXE_CORE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/node_modules/axe-core/axe.min.js"
);

/// The visits take turns at these.
const VIEWPORTS: [&str; 2] = ["1280x800", "390x800"];

fn booking_page(button: &str) -> String {
    format!(
        "<form action=/done><button>{button}</button></form>\
         <script>console.error('<img src=x> broke')</script>"
    )
}

/// Creates the workspace that the dashboard shows.
///
/// It has a skill that broke and one that a model learned, with markup in the text of both.
fn monitored_workspace(site: &Site, model: &Model) -> Workspace {
    let contract = "goal: Hold a <b>room</b>\nstep_timeout: 1s\nexpect: [{see: Reserved}]";
    let mut workspace =
        Workspace::with_skill(site, contract, "- open: /\n- click: button \"Hold\"\n");
    workspace.add_skill(
        "desk/learned",
        &format!("tags: [desk]\ndraft: true\n{contract}"),
        "",
    );
    workspace.write(
        "skills/job/SKILL.md",
        "---\nname: job\ndescription: Holds.\n---\n# Workflow\n<script>document.body.remove()</script>",
    );
    workspace.schedule_rarely();
    workspace.write_policy(&model.policy());
    workspace.configure("server: {token: '{{ secret.TOKEN }}'}");
    workspace.set_env("TOKEN", TOKEN);

    assert_eq!(workspace.run_json(&["learn", "desk/learned"]).code, 0);
    assert_eq!(workspace.serve_once(), 0);

    site.set_home(200, &booking_page("Hold &lt;i&gt;now"));
    workspace.run_json(&["check", "job", "--debug"]);
    workspace
}

/// Creates a workspace whose site is the dashboard, with a skill `audit` that runs axe-core.
fn visitor_workspace(dashboard_port: u16) -> Workspace {
    let mut workspace = Workspace::new();
    workspace.set_env("SITE", &format!("http://127.0.0.1:{dashboard_port}"));
    workspace.set_env("TOKEN", TOKEN);

    let axe = fs::read_to_string(AXE_CORE).expect("`make test` installs axe-core");
    let audit = include_str!("audit.js");
    let step = json!({
        "eval": format!("async () => {{ {axe};\n{audit}\nreturn audit(); }}"),
        "as": "faults",
        "timeout": "90s",
    });
    workspace.add_skill("audit", "draft: true", &format!("- {step}\n"));
    workspace
}

#[test]
fn every_page_works_and_axe_finds_nothing_serious() {
    let site = Site::new([
        ("/", Page::ok(&booking_page("Hold"))),
        ("/done", Page::ok("<h1>Reserved</h1>")),
    ]);
    let model = Model::scripted(
        "doer: [[finish: {}], [click: {target: '@button'}, finish: {}]]\n\
         teacher: [[revise: {turn: 1, hypothesis: Nothing was pressed, steps: '- Press it'}]]",
    );
    let monitored = monitored_workspace(&site, &model);
    let (_daemon, port) = monitored.start_daemon();
    eventually("the repair", || {
        fetch(port, "GET /healthz", "").is_some()
            && monitored.status().json_lines()[1]["proposal"].is_object()
    });

    let visitor = visitor_workspace(port);
    let visits: IndexMap<String, String> =
        serde_saphyr::from_str(include_str!("../cases/dashboard.yaml")).unwrap();

    let mut failures = Vec::new();
    for ((name, steps), viewport) in visits.iter().zip(VIEWPORTS.iter().cycle()) {
        let contract = format!(
            "viewport: {viewport}\n\
             session: owner\n\
             secrets: [TOKEN]\n\
             step_timeout: 30s\n\
             expect: [{{output: faults, equals: none}}]"
        );

        // The sign-in page has the status 401, on which no check can end.
        visitor.add_skill(
            "visit",
            &contract,
            &format!("{steps}- use: audit\n- open: /healthz\n"),
        );

        let run = visitor.run_json(&["check", "visit"]).json();
        if run["verdict"] != "pass" {
            failures.push(format!("{name}: {} {}", run["message"], run["outputs"]));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
