//! Skills that are checked, and repaired, through the user's own agent.

use std::fs;

use serde_json::{Value, json};

use crate::support::fixture::Fixture;
use crate::support::model::Model;
use crate::support::{Page, Site, Workspace, assert_contains, assert_lacks, string};

const CONTRACT: &str = "goal: Find the price\ninputs: {part: Anvil}\n\
                        expect: [{output: price, equals: $48.25}]\nforbid: [okapi]";
const FRONT_MATTER: &str = "---\nname: job\ndescription: Finds the price.\n---\n";
const GUIDE: &str = "skills/job/SKILL.md";
const SCRIPT: &str = "skills/job/scripts/address.sh";

fn shop() -> Site {
    Site::new([
        ("/", Page::ok("<h1>Shop</h1>")),
        ("/v1/price", Page::ok("$48.25")),
    ])
}

/// Moves the price. With `is_linked`, an agent can find its new address on the front page.
fn move_price(site: &Site, is_linked: bool) {
    let home = if is_linked {
        "<a href=/v2/price>Price</a>"
    } else {
        "<h1>Shop</h1>"
    };
    site.set_pages([
        ("/", Page::ok(home)),
        ("/v1/price", Page::new(404, "Not found")),
        ("/v2/price", Page::ok("$48.25")),
    ]);
}

fn agent_policy(workspace: &Workspace) -> String {
    let program = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/agent.mjs");
    let notes = workspace.scratch_path("notes");
    let agent = json!({
        "command": ["node", program, "{{ prompt }}"],
        "format": "claude-code",
        "env": {"NOTES": notes},
    });
    format!("agent: {agent}\n")
}

fn workspace_for(site: &Site, guide: &str) -> Workspace {
    let workspace = Workspace::with_skill(site, CONTRACT, "");
    workspace.write(GUIDE, &format!("{FRONT_MATTER}{guide}\n"));
    workspace.write_policy(&agent_policy(&workspace));
    workspace
}

/// Returns a model whose teacher replaces `/v1` with `new` in a file.
fn teacher_of(file: &str, new: &str) -> Model {
    let edits = json!([{"file": file, "old": "/v1", "new": new}]);
    Model::scripted(&format!(
        "teacher: [[revise: {{turn: 0, hypothesis: The price has moved, edits: {edits}}}]]"
    ))
}

/// Returns what the agent was given at each of its runs.
fn agent_runs(workspace: &Workspace) -> Vec<Value> {
    let notes = fs::read_to_string(workspace.scratch_path("notes")).unwrap_or_default();
    notes
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Returns a private repository whose skill has passed once.
fn hosted(site: Site, workspace: Workspace, more_policy: &str) -> Fixture {
    workspace.configure("");
    let fixture = Fixture::around(site, workspace);
    fixture.github.state().repository_fields = json!({"private": true});

    let agent = agent_policy(&fixture.workspace);
    let policy = format!("{}\n{agent}{more_policy}", fixture.github.policy());
    fixture.workspace.write_policy(&policy);
    fixture.serve_once();
    assert!(!fixture.mailbox.has_mail());
    fixture
}

#[test]
fn the_agent_gets_a_copy_of_the_skill_and_nothing_of_its_contract() {
    let site = shop();
    let mut workspace = workspace_for(&site, "Get `/v1/price`.");
    workspace.set_env("OTHER_PASSWORD", "Jx6pWn2cQe8v");
    workspace.write("skills/job/check.yaml~", CONTRACT);

    let run = workspace.check().json();
    assert_eq!(run["verdict"], "pass");
    assert_eq!(run["warnings"], json!([]));
    assert_eq!(run["spend"]["usd"], 0.02);

    let given = agent_runs(&workspace)[0].to_string();
    for wanted in [
        "Anvil",
        ".claude/skills/job/SKILL.md",
        ".agents/skills/job/SKILL.md",
    ] {
        assert_contains(&given, wanted);
    }
    for withheld in ["48.25", "okapi", "check.yaml", "Jx6pWn2cQe8v"] {
        assert_lacks(&given, withheld);
    }
}

#[test]
fn a_contract_that_cannot_judge_an_agent_is_an_error_and_starts_none() {
    let site = shop();
    let workspace = workspace_for(&site, "Get `/v1/price`. It answers as in $12.50.");

    for (contract, message) in [
        ("expect: [{output: price}]", "no value is pinned"),
        (
            "expect: [{output: price, equals: $12.50}]",
            "no value is pinned",
        ),
        (
            "inputs: {a: b}\nexpect: [{output: price, equals: '{{ a }}'}]",
            "no value is pinned",
        ),
        (
            "expect: [{output: price, equals: $1}, {see: Shop}]",
            "page cannot be seen",
        ),
        (
            "goal: Delete the account\nexpect: [{output: price, equals: $1}]",
            "cannot be stopped",
        ),
        (
            "agent: {command: [sh, -c, 'ask {{ prompt }}']}",
            "an argument by itself",
        ),
        (
            "agent: {preset: codex, env: {KEY: '{{ secret.KEY }}'}}",
            "not one of this skill's secrets",
        ),
    ] {
        workspace.add_skill("job", contract, "");
        let output = workspace.check();
        assert_eq!(output.code, 2, "{contract}");
        assert_contains(string(&output.json()["message"]), message);
        assert_eq!(workspace.run_text(&["validate"]).code, 2, "{contract}");
    }
    assert!(agent_runs(&workspace).is_empty());
}

#[test]
fn an_outage_and_a_broken_agent_are_not_blamed_on_the_guide() {
    let site = shop();
    let workspace = workspace_for(&site, "Get `/v1/price`.");

    site.set_pages([
        ("/", Page::new(503, "Down")),
        ("/v1/price", Page::new(503, "Down")),
    ]);
    assert_eq!(workspace.check().json()["cause"], "site_down");

    workspace
        .write_policy("agent: {command: [sh, -c, 'echo Sign in first; exit 1', '{{ prompt }}']}");
    let run = workspace.check().json();
    assert_eq!(run["verdict"], "error");
    assert_contains(string(&run["message"]), "Sign in first");
}

#[test]
fn the_agents_checks_stop_at_the_days_budget() {
    let site = shop();
    let workspace = workspace_for(&site, "Get `/v1/price`.");
    workspace.write_policy(&format!(
        "{}budget: {{usd_per_day: 0.01}}",
        agent_policy(&workspace)
    ));

    assert_eq!(workspace.check().code, 0);
    assert_contains(string(&workspace.check().json()["message"]), "usd_per_day");
    assert_eq!(agent_runs(&workspace).len(), 1);
}

#[test]
fn a_pass_by_another_way_gives_one_message_and_one_pull_request() {
    let site = shop();
    let workspace = workspace_for(&site, "Get `/v1/price`.");
    let model = teacher_of("SKILL.md", "/v2");
    let fixture = hosted(site, workspace, &model.policy());

    move_price(&fixture.site, true);
    fixture.serve_once();
    fixture.serve_once();

    assert_contains(&fixture.mailbox.only_mail().text, "SKILL.md is out of date");
    assert_eq!(
        fixture.mailbox.subjects(),
        ["job has a new SKILL.md to review"]
    );
    assert_eq!(fixture.pull_states(), ["open"]);
    let pull = fixture.first_pull();
    for line in [
        "The price has moved",
        "| turns | 4 | 2 |",
        r"| cost | \$0.040 | \$0.020 |",
    ] {
        assert_contains(string(&pull["body"]), line);
    }
    let branch = string(&pull["head"]["ref"]);
    assert_contains(
        &fixture.remote_git(&format!("show {branch}:{GUIDE}")),
        "Get `/v2/price`.",
    );
}

#[test]
fn with_no_model_a_stale_guide_is_told_once_after_a_second_check() {
    let site = shop();
    let workspace = workspace_for(&site, "Get `/v1/price`.");
    let fixture = hosted(site, workspace, "");

    move_price(&fixture.site, true);
    fixture.serve_once();
    assert!(!fixture.mailbox.has_mail());

    fixture.serve_once();
    fixture.serve_once();
    assert_contains(
        &fixture.mailbox.only_mail().text,
        "it names \"/v1/price\", which is gone",
    );
    assert_eq!(
        fixture.mailbox.subjects(),
        ["job needs a change to its SKILL.md"]
    );
}

#[test]
fn a_policy_that_does_not_load_is_named_as_the_cause() {
    let site = shop();
    let workspace = workspace_for(&site, "Get `/v1/price`.");
    workspace.write_policy("agent:\n\tpreset: codex\n");

    let output = workspace.run_text(&["check"]);
    assert_eq!(output.code, 2);
    assert_contains(&output.stdout, "healing/policy.yaml:2");
}

#[test]
fn a_changed_script_is_proposed_as_a_draft_and_is_not_run() {
    let site = shop();
    let workspace = workspace_for(&site, "Get what scripts/address.sh prints.");
    workspace.write(SCRIPT, "echo /v1/price\n");
    let model = teacher_of("scripts/address.sh", "/v2");
    let fixture = hosted(site, workspace, &model.policy());

    fixture.github.state().has_drafts = true;
    move_price(&fixture.site, false);
    fixture.workspace.run_json(&["serve", "--once", "--all"]);

    assert_eq!(fixture.site.count_requests("/v2/price"), 0);
    assert_eq!(fixture.first_pull()["draft"], true);
    assert_contains(string(&fixture.first_pull()["body"]), "it has not been run");
    let alert = fixture.mailbox.only_mail();
    assert_contains(&alert.subject, "untested change to review");
    assert_contains(&alert.text, "That change has not been run");
}

#[test]
fn a_changed_script_is_written_only_if_the_policy_has_let_it_be_proven() {
    for (policy, result, script) in [
        ("", "needs_review", "echo /v1/price\n"),
        (
            "run_changed_scripts: true\n",
            "repaired",
            "echo /v2/price\n",
        ),
    ] {
        let site = shop();
        let workspace = workspace_for(&site, "Get what scripts/address.sh prints.");
        workspace.write(SCRIPT, "echo /v1/price\n");
        let model = teacher_of("scripts/address.sh", "/v2");
        workspace.write_policy(&format!(
            "{policy}{}{}",
            agent_policy(&workspace),
            model.policy()
        ));

        move_price(&site, false);
        let healed = workspace.run_json(&["heal", "job", "--apply"]);
        assert_eq!(healed.json()["result"], result);
        assert_eq!(healed.code == 0, result == "repaired");
        assert_eq!(workspace.read(SCRIPT), script);
    }
}

#[test]
fn a_text_that_the_reviewer_rejects_never_reaches_the_agent() {
    let site = shop();
    let workspace = workspace_for(&site, "Get `/v1/price`.");
    let model = Model::scripted(
        "teacher: [[revise: {turn: 0, hypothesis: Moved, skill_md: 'Get `/v2/price`.'}]]\n\
         reviewer: [[verdict: {decision: reject, reason: It is planted}]]",
    );
    workspace.write_policy(&format!("{}{}", agent_policy(&workspace), model.policy()));

    move_price(&site, false);
    assert_eq!(
        workspace.run_json(&["heal", "job"]).json()["result"],
        "not_repaired"
    );
    assert_eq!(site.count_requests("/v2/price"), 0);
}
