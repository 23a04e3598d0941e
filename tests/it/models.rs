//! The daemon and the commands, with a scripted model.

use std::fs;

use mail_parser::MessageParser;

use crate::support::model::Model;
use crate::support::{Page, Site, Workspace, assert_contains, string};

const CONTRACT: &str = "expect: [{output: n}]";

/// Returns the plain text of each message that was written as a file.
fn mail_texts(workspace: &Workspace) -> Vec<String> {
    let folder = workspace.root.join(".skillkeeper/mail");
    let mut texts = Vec::new();
    for file in fs::read_dir(folder).unwrap().flatten() {
        let raw = fs::read(file.path()).unwrap();
        let message = MessageParser::default().parse(&raw).unwrap();
        texts.push(message.body_text(0).unwrap().into_owned());
    }
    texts
}

#[test]
fn the_alert_goes_out_while_the_model_is_down() {
    let site = Site::with_home(200, r#"{"units": 3}"#);
    let model = Model::scripted("doer: [{status: 402}]");
    let workspace = Workspace::with_skill(&site, CONTRACT, "- {request: /, read: {n: /units}}\n");
    workspace.write_policy(&model.policy());
    workspace.check();

    site.set_home(200, "{}");
    assert_eq!(workspace.serve_once(), 0);

    let messages = mail_texts(&workspace);
    assert_eq!(messages.len(), 1, "{messages:?}");
    assert_contains(&messages[0], "out of quota");
    assert!(workspace.status().json()["proposal"].is_null());
}

#[test]
fn a_skill_in_agent_mode_that_has_passed_twice_gets_one_proposal_for_its_route() {
    let turn = r#"[read: {target: '@"4"', as: units}, finish: {}]"#;
    let model = Model::scripted(&format!("doer: [{}]", [turn; 4].join(", ")));
    let site = Site::with_home(200, "<dl><dt>In stock<dd>4</dl>");
    let workspace = Workspace::with_skill(
        &site,
        "goal: Count the stock\nexpect: [{output: units}]",
        "",
    );
    workspace.write_policy(&model.policy());

    let pass_once = || {
        let run = workspace.run_json(&["serve", "--once", "--all"]).json();
        assert_eq!(run["verdict"], "pass");
    };
    let proposed_patch = || {
        let status = workspace.status().json();
        status["proposal"]["location"].as_str().map(String::from)
    };

    pass_once();
    assert_eq!(model.requests().len(), 1);
    assert_eq!(proposed_patch(), None);

    pass_once();
    assert_eq!(model.requests().len(), 5);
    let patch = proposed_patch().unwrap();

    pass_once();
    assert_eq!(model.requests().len(), 6);
    assert_eq!(proposed_patch().as_ref(), Some(&patch));

    // With its route, the skill needs no model.
    workspace.git(&["apply", &patch]);
    pass_once();
    assert_eq!(model.requests().len(), 6);
    assert_eq!(proposed_patch(), None);
    assert_eq!(workspace.run_json(&["validate"]).json()["warnings"], 0);
}

#[test]
fn a_response_that_was_cut_off_names_the_setting() {
    let site = Site::with_home(200, "<p>Shop");
    let model = Model::scripted("doer: [{cut_off: Let me}, {cut_off: Let me}]");
    let workspace = Workspace::with_skill(&site, CONTRACT, "");
    workspace.write_policy(&model.policy());

    let result = workspace.run_json(&["learn", "job"]).json();
    assert_contains(string(&result["reason"]), "raise `max_tokens` from 120");
}

#[test]
fn a_limit_in_dollars_is_refused_for_a_model_with_no_price() {
    let site = Site::with_home(200, "<p>Shop");
    let model = Model::scripted("{}");
    let workspace = Workspace::with_skill(&site, CONTRACT, "");
    let without_price = model
        .policy()
        .replace(", price: {input: 0, output: 1000}", "");
    workspace.write_policy(&format!("{without_price}budget: {{usd: 2}}"));

    for arguments in [vec!["validate"], vec!["learn", "job"]] {
        let output = workspace.run_text(&arguments);
        let printed = output.stdout + &output.stderr;
        assert_eq!(output.code, 2, "{printed}");
        assert_contains(&printed, "healing/policy.yaml:2");
        assert_contains(&printed, "no `price`");
    }
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn a_repaired_guide_may_take_more_turns_than_the_old_site_did() {
    let read_at = |path: &str| {
        format!("[open: {{url: {path}}}, read: {{target: definition, as: 'n'}}, finish: {{}}]")
    };
    let slowly = format!(
        "[text: {{}}], [snapshot: {{}}], [requests: {{}}], {}",
        read_at("/stock")
    );
    let model = Model::scripted(&format!(
        "doer: [{0}, {0}, {0}, {lost}, {lost}, {lost}, {slowly}, {slowly}]\n\
         teacher: [[revise: {{turn: 1, hypothesis: It has moved, skill_md: Open /stock.}}]]",
        read_at("/levels"),
        lost = "[give_up: {reason: It is gone}]",
    ));
    let stock = || Page::ok("<dl><dt>In stock<dd>4</dl>");
    let site = Site::new([("/", Page::ok("Shop")), ("/levels", stock())]);
    let workspace = Workspace::with_skill(&site, CONTRACT, "");
    workspace.write("skills/job/SKILL.md", "Open /levels.\n");
    workspace.write_policy(&model.policy());
    for _ in 0..3 {
        assert_eq!(workspace.check().code, 0);
    }

    site.set_page("/stock", stock());
    assert_eq!(
        workspace.run_json(&["heal", "job"]).json()["result"],
        "repaired"
    );
}
