//! The pages in real Chromium. Each visit is a skill in `tests/cases/dashboard.yaml`, and ends with axe-core.

use std::fs;

use indexmap::IndexMap;

use crate::support::model::Model;
use crate::support::{Page, Site, Workspace, eventually, fetch};

const TOKEN: &str = "a-token-for-the-dashboard";

/// A daemon with a skill that broke and was repaired, one that a model learned, and text from a hostile site in both.
#[test]
fn every_page_works_and_axe_finds_nothing_serious() {
    let desk = |button: &str| {
        format!(
            "<form action=/done><button>{button}</button></form><script>console.error('<img src=x> broke')</script>"
        )
    };
    let site = Site::new(Page::front(200, &desk("Hold")));
    site.change([(
        "/done".to_owned(),
        Page::answer(200, "<h1>Reserved</h1>", 0),
    )]);
    let model = Model::scripted(
        "doer: [[finish: {}], [click: {target: '@button'}, finish: {}]]\n\
         teacher: [[revise: {turn: 1, hypothesis: Nothing was pressed, steps: '- Press it'}]]",
    );
    let contract = "goal: Hold a <b>room</b>\nstep_timeout: 1s\nexpect: [{see: Reserved}]";
    let mut watched =
        Workspace::with_skill(&site, contract, "- open: /\n- click: button \"Hold\"\n");
    watched.add_skill(
        "desk/learned",
        &format!("tags: [desk]\ndraft: true\n{contract}"),
        "",
    );
    watched.write(
        "skills/job/SKILL.md",
        "---\nname: job\ndescription: Holds.\n---\n# Workflow\n<script>document.body.remove()</script>",
    );
    watched.write("schedules/rare.yaml", "cron: 0 0 29 2 *");
    watched.write("healing/policy.yaml", &model.policy());
    watched.configure("server: {token: '{{ secret.TOKEN }}'}");
    watched.env.insert("TOKEN".into(), TOKEN.into());
    assert_eq!(
        (
            watched.run_json(&["learn", "desk/learned"]).code,
            watched.round()
        ),
        (0, 0)
    );
    site.change(Page::front(200, &desk("Hold &lt;i&gt;now")));
    watched.run_json(&["check", "job", "--debug"]);
    let (_daemon, port) = watched.serve();
    eventually("the repair", || {
        fetch(port, "GET /healthz", "").is_some()
            && watched.run_json(&["status"]).lines()[1]["proposal"].is_object()
    });

    let mut visitor = Workspace::new();
    visitor.env.extend([
        ("SITE".into(), format!("http://127.0.0.1:{port}")),
        ("TOKEN".into(), TOKEN.into()),
    ]);
    let axe = fs::read_to_string(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/node_modules/axe-core/axe.min.js"
    ))
    .expect("`make test` installs axe-core");
    let audit = serde_json::json!({"eval": format!("async () => {{ {axe};\n{}\nreturn audit(); }}", include_str!("audit.js")), "as": "faults", "timeout": "90s"});
    visitor.add_skill("audit", "draft: true", &format!("- {audit}\n"));
    let visits: IndexMap<String, String> =
        serde_saphyr::from_str(include_str!("../cases/dashboard.yaml")).unwrap();
    let mut failures = Vec::new();
    for (number, (name, steps)) in visits.iter().enumerate() {
        let viewport = if number % 2 == 0 {
            "1280x800"
        } else {
            "390x800"
        };
        let contract = format!(
            "viewport: {viewport}\nsession: owner\nsecrets: [TOKEN]\nstep_timeout: 30s\nexpect: [{{output: faults, equals: none}}]"
        );
        visitor.add_skill("visit", &contract, &format!("{steps}- use: audit\n"));
        let run = visitor.run_json(&["check", "visit"]).json();
        failures.extend(
            (run["verdict"] != "pass")
                .then(|| format!("{name}: {} {}", run["message"], run["outputs"])),
        );
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
