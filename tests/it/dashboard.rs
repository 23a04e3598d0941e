//! The dashboard's pages in real Chromium.
//!
//! Each visit is a route in `tests/cases/dashboard*.yaml`, and ends with an audit by axe-core.

use std::fs;
use std::process::Command;

use indexmap::IndexMap;
use serde_json::json;

use crate::support::bucket::Bucket;
use crate::support::certificates::write_certificates;
use crate::support::model::Model;
use crate::support::{
    ChildGuard, Page, Site, Workspace, assert_contains, eventually, fetch, fetch_with_token,
    free_port, is_listening, string,
};

const TOKEN: &str = "a-token-for-the-dashboard";

/// No recheck takes the place of the run that a visit expects.
const SETTINGS: &str = "recheck_after: 1h\nserver: {token: '{{ secret.TOKEN }}'}";

const AXE_CORE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/node_modules/axe-core/axe.min.js"
);

const HTTPS_PROXY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/https-proxy.mjs");

/// The visits take turns at these.
const VIEWPORTS: [&str; 2] = ["1280x800", "390x800"];

fn booking_page(button: &str) -> String {
    format!(
        "<form action=/done><button>{button}</button></form>\
         <script>console.error('<img src=x> broke')</script>"
    )
}

fn booking_site() -> Site {
    Site::new([
        ("/", Page::ok(&booking_page("Hold"))),
        ("/done", Page::ok("<h1>Reserved</h1>")),
    ])
}

fn scripted_model() -> Model {
    Model::scripted(
        "doer: [[finish: {}], [click: {target: '@button'}, finish: {}]]\n\
         teacher: [[revise: {turn: 1, hypothesis: Nothing was pressed, steps: '- Press it'}]]",
    )
}

/// Creates the workspace that the dashboard shows.
///
/// It has a skill that will break and one that a model learned, with markup in the text of both.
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
    workspace.configure(SETTINGS);
    workspace.set_env("TOKEN", TOKEN);

    assert_eq!(workspace.run_json(&["learn", "desk/learned"]).code, 0);
    workspace
}

/// Lets `job` pass and then breaks it. Returns the daemon and its port, once it has a repair.
fn break_and_serve(site: &Site, workspace: &Workspace) -> (ChildGuard, u16) {
    assert_eq!(workspace.serve_once(), 0);
    site.set_home(200, &booking_page("Hold &lt;i&gt;now"));
    workspace.run_json(&["check", "job", "--debug"]);

    let (daemon, port) = workspace.start_daemon();
    eventually("the repair", || {
        fetch(port, "GET /healthz", "").is_some()
            && workspace.status().json_lines()[1]["proposal"].is_object()
    });
    (daemon, port)
}

/// Creates a workspace whose site is the dashboard, with a skill `audit` that runs axe-core.
fn visitor_workspace(dashboard_url: &str) -> Workspace {
    let mut workspace = Workspace::new();
    workspace.set_env("SITE", dashboard_url);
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

/// Follows each route of a table, and audits the page that it ends on.
#[track_caller]
fn assert_visits_pass(visitor: &Workspace, table: &str) {
    let visits: IndexMap<String, String> = serde_saphyr::from_str(table).unwrap();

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

#[test]
fn every_page_works_and_axe_finds_nothing_serious() {
    let (site, model) = (booking_site(), scripted_model());
    let monitored = monitored_workspace(&site, &model);
    let (_daemon, port) = break_and_serve(&site, &monitored);

    let visitor = visitor_workspace(&format!("http://127.0.0.1:{port}"));
    assert_visits_pass(&visitor, include_str!("../cases/dashboard.yaml"));
}

#[test]
fn a_failure_after_an_accepted_repair_is_shown_beside_the_last_good_page() {
    let (site, model) = (booking_site(), scripted_model());
    let monitored = monitored_workspace(&site, &model);
    monitored.serve_once();

    site.set_home(200, &booking_page("Hold it"));
    assert_eq!(monitored.run_json(&["heal", "job", "--apply"]).code, 0);
    monitored.serve_once();
    site.set_home(503, "<h1>Away</h1>");
    let run = monitored.run_json(&["check", "job"]).json();

    let (_daemon, port) = monitored.start_daemon();
    eventually("the daemon", || fetch(port, "GET /healthz", "").is_some());
    let request = format!("GET /runs/{}", string(&run["run"]));
    let page = fetch_with_token(port, TOKEN, &request, "").unwrap();
    assert_contains(&page, "The page when it was last good");
    assert_contains(&page, "The last good run");
}

#[test]
fn it_works_behind_an_https_proxy_with_its_evidence_in_a_bucket() {
    let (site, model, bucket) = (booking_site(), scripted_model(), Bucket::start());
    let proxy_port = free_port();
    let public_url = format!("https://127.0.0.1:{proxy_port}");

    let mut monitored = monitored_workspace(&site, &model);
    bucket.give_credentials_to(&mut monitored);
    let server = format!(
        "recheck_after: 1h\nserver: {{token: '{{{{ secret.TOKEN }}}}', public_url: '{public_url}'}}"
    );
    monitored.configure(&(bucket.settings() + &server));
    let (_daemon, port) = break_and_serve(&site, &monitored);
    fs::remove_dir_all(monitored.root.join(".skillkeeper/evidence")).unwrap();

    let visitor = visitor_workspace(&public_url);
    write_certificates(&visitor.root);
    visitor.configure("ca_file: ca.pem");
    let _proxy = ChildGuard::spawn(
        Command::new("node")
            .args([HTTPS_PROXY, &proxy_port.to_string(), &port.to_string()])
            .current_dir(&visitor.root),
    );
    eventually("the proxy", || is_listening(proxy_port));

    assert_visits_pass(
        &visitor,
        include_str!("../cases/dashboard_behind_proxy.yaml"),
    );
}

#[test]
fn many_failures_are_grouped_and_each_repair_shows_what_became_of_it() {
    let site = Site::new([
        ("/a", Page::ok(r#"{"units": 3}"#)),
        ("/b", Page::ok(r#"{"units": 3}"#)),
    ]);
    let mut workspace = Workspace::new();
    workspace.set_env("SITE", &site.url);
    workspace.set_env("TOKEN", TOKEN);
    workspace.configure(SETTINGS);
    workspace.schedule_rarely();

    let contract = "step_timeout: 2s\nexpect: [{output: n, min: 1}]";
    let steps = |path: &str| format!("- request: {path}\n  read: {{n: /units}}\n");
    workspace.add_skill("stock", contract, &steps("/a"));
    for number in 1..=6 {
        workspace.add_skill(&format!("branch-{number}"), contract, &steps("/b"));
    }
    workspace.serve_once();

    site.set_page("/b", Page::new(503, "Away"));
    for field in ["count", "amount"] {
        site.set_page("/a", Page::ok(&format!(r#"{{"{field}": 3}}"#)));
        workspace.serve_once();
    }

    let (_daemon, port) = workspace.start_daemon();
    eventually("the daemon", || fetch(port, "GET /healthz", "").is_some());
    let visitor = visitor_workspace(&format!("http://127.0.0.1:{port}"));
    assert_visits_pass(&visitor, include_str!("../cases/dashboard_of_many.yaml"));
}
