//! One set of skills on production, staging and preview deployments.

use serde_json::json;

use crate::support::fixture::Fixture;
use crate::support::{
    Page, REQUEST_CONTRACT, REQUEST_STEPS, Site, Workspace, assert_contains, assert_lacks, string,
};

const ROUTE: &str = "skills/job/route.yaml";

/// Defines both environments, and has every skill checked in each.
fn define_environments(workspace: &mut Workspace, production: &Site, staging: &Site) {
    workspace.env.remove("SITE");
    workspace.configure(&format!(
        "environments:\n  \
           production: {{variables: {{SITE: '{}'}}}}\n  \
           staging: {{variables: {{SITE: '{}'}}, secrets: {{KEY: STAGING_KEY}}}}",
        production.url, staging.url
    ));
    workspace.write(
        "schedules/rare.yaml",
        "cron: 0 0 29 2 *\nenvironments: [production, staging]",
    );
}

fn site_with_link(link: &str) -> Site {
    let site = Site::new([("/orders", Page::ok("<h1>Your orders</h1>"))]);
    set_link(&site, link);
    site
}

fn set_link(site: &Site, link: &str) {
    site.set_home(
        200,
        &format!("<nav><a href=/help>Help</a> <a href=/orders>{link}</a></nav>"),
    );
}

fn workspace_that_follows_link(site: &Site) -> Workspace {
    let contract = "step_timeout: 1s\nexpect: [{see: Your orders}]";
    Workspace::with_skill(site, contract, "- open: /\n- click: link \"Orders\"\n")
}

#[test]
fn each_environment_has_its_own_site_secrets_and_state_and_the_default_keeps_what_was_stored() {
    let (production, staging) = (Site::with_home(200, "4"), Site::with_home(503, "Away"));
    let contract = format!("secrets: [KEY]\n{REQUEST_CONTRACT}");
    let steps = "- {request: /, headers: {x-key: '{{ secret.KEY }}'}, read: {n: ''}}\n";
    let mut workspace = Workspace::with_skill(&production, &contract, steps);
    workspace.set_env("KEY", "key-of-production");
    workspace.set_env("STAGING_KEY", "key-of-staging");
    assert_eq!(workspace.check().code, 0);

    define_environments(&mut workspace, &production, &staging);
    let run = workspace.run_json(&["check", "--env", "staging"]).json();
    assert_eq!(
        (&run["environment"], &run["cause"]),
        (&json!("staging"), &json!("site_down"))
    );
    assert_eq!(staging.count_requests("key-of-production"), 0);
    assert_ne!(staging.count_requests("key-of-staging"), 0);

    assert_eq!(workspace.status().json()["state"], "up");
    assert_eq!(workspace.history().json()["environment"], "production");
    assert_eq!(
        workspace.run_json(&["status", "--env", "staging"]).json()["state"],
        "down"
    );
    workspace
        .run_text(&["status", "--env", "stageing"])
        .assert_fails_with(2, "staging");

    // Both come back from a backup.
    let machine = workspace.another_machine();
    machine.add_skill("job", &contract, steps);
    assert_eq!(
        machine
            .restore(&workspace.run_text(&["backup"]).stdout)
            .code,
        0
    );
    assert_eq!(machine.history().json()["verdict"], "pass");
    assert_eq!(
        machine.run_json(&["history", "--env", "staging"]).json()["verdict"],
        "fail"
    );
}

#[test]
fn a_secret_that_staging_lacks_is_not_taken_from_production() {
    let (production, staging) = (Site::with_home(200, "4"), Site::with_home(200, "4"));
    let steps = "- {request: /, headers: {x-key: '{{ secret.KEY }}'}, read: {n: ''}}\n";
    let mut workspace = Workspace::with_skill(
        &production,
        &format!("secrets: [KEY]\n{REQUEST_CONTRACT}"),
        steps,
    );
    workspace.set_env("KEY", "key-of-production");
    define_environments(&mut workspace, &production, &staging);

    let run = workspace.run_json(&["check", "--env", "staging"]).json();
    assert_eq!(run["verdict"], "error");
    assert_contains(string(&run["message"]), "STAGING_KEY");
    assert_eq!(staging.requests(), Vec::<String>::new());
}

#[test]
fn a_link_that_is_renamed_on_staging_gets_a_target_that_fits_production_too() {
    let (production, staging) = (site_with_link("Orders"), site_with_link("Orders"));
    let mut workspace = workspace_that_follows_link(&production);
    define_environments(&mut workspace, &production, &staging);
    let fixture = Fixture::around(production, workspace);
    fixture.github.state().has_drafts = true;
    fixture.serve_once();

    set_link(&staging, "Order history");
    fixture.serve_once();
    fixture.serve_once();
    assert_eq!(fixture.pull_states(), ["open"]);
    assert_eq!(fixture.first_pull()["draft"], false);
    assert_contains(
        string(&fixture.first_pull()["body"]),
        "It passes on `production` too",
    );
    assert_contains(&fixture.mailbox.only_mail().subject, "[staging]");

    fixture.merge_pull(1);
    fixture.serve_once();
    assert_lacks(&fixture.workspace.read(ROUTE), "link \"Orders\"");
    for environment in ["production", "staging"] {
        assert_eq!(
            fixture
                .workspace
                .run_json(&["check", "--env", environment])
                .code,
            0
        );
    }
}

#[test]
fn a_repair_that_fits_only_staging_is_a_draft_until_production_changes() {
    let [production, staging] = [(); 2].map(|()| Site::with_home(200, r#"{"units": 3}"#));
    let steps = "- request: /\n  read: {n: /units}\n";
    let mut workspace = Workspace::with_skill(
        &production,
        "step_timeout: 1s\nexpect: [{output: n, min: 1}]",
        steps,
    );
    define_environments(&mut workspace, &production, &staging);
    let fixture = Fixture::around(production, workspace);
    fixture.github.state().has_drafts = true;
    fixture.serve_once();

    staging.set_home(200, r#"{"count": 3}"#);
    fixture.serve_once();
    fixture.serve_once();
    assert_eq!(fixture.pull_states(), ["open"]);
    assert_eq!(fixture.first_pull()["draft"], true);
    assert_contains(
        string(&fixture.first_pull()["body"]),
        "It does not pass on `production`",
    );

    fixture.site.set_home(200, r#"{"count": 3}"#);
    fixture.serve_once();
    assert_eq!(fixture.pull_states(), ["open"]);
    assert_eq!(fixture.first_pull()["draft"], false);
    assert_lacks(string(&fixture.first_pull()["body"]), "Do not merge");

    // Production is rolled back.
    fixture.site.set_home(200, r#"{"units": 3}"#);
    fixture.serve_once();
    assert_eq!(fixture.pull_states(), ["open"]);
    assert_eq!(fixture.first_pull()["draft"], true);
}

#[test]
fn a_shared_route_is_tried_on_production_for_the_skills_that_run_there() {
    let [production, staging] = [(); 2].map(|()| Site::with_home(200, r#"{"units": 3}"#));
    let contract = "step_timeout: 1s\nexpect: [{output: n, min: 1}]";
    let mut workspace =
        Workspace::with_skill(&production, contract, "- request: /\n  read: {n: /units}\n");
    workspace.add_skill("new", contract, "- use: job\n");
    define_environments(&mut workspace, &production, &staging);
    workspace.run_json(&["check", "job"]);
    workspace.run_json(&["check", "--env", "staging"]);

    staging.set_home(200, r#"{"count": 3}"#);
    let report = workspace
        .run_json(&["heal", "new", "--env", "staging"])
        .json();
    assert_eq!(report["environment"], "staging");
    assert_eq!(
        report["proof"]["fails_on"],
        json!(["production"]),
        "{report}"
    );
}

#[test]
fn a_token_that_production_refuses_during_a_repair_on_staging_is_sent_once() {
    let [production, staging] = [(); 2].map(|()| Site::with_home(200, r#"{"units": 3}"#));
    let contract = "step_timeout: 1s\nsecrets: [KEY]\nexpect: [{output: n, min: 1}]";
    let steps = "- request: /\n  headers: {authorization: 'Bearer {{ secret.KEY }}'}\n  read: {n: /units}\n";
    let mut workspace = Workspace::with_skill(&production, contract, steps);
    workspace.add_skill("other", contract, steps);
    workspace.set_env("KEY", "key-of-production");
    workspace.set_env("STAGING_KEY", "key-of-staging");
    define_environments(&mut workspace, &production, &staging);
    workspace.serve_once();

    production.set_home(401, "Unauthorized");
    staging.set_home(200, r#"{"count": 3}"#);
    let requests_before = production.requests().len();
    assert_eq!(workspace.run_json(&["heal", "--env", "staging"]).code, 0);
    assert_eq!(production.requests().len() - requests_before, 1);
}

#[test]
fn a_preview_deployment_is_repaired_by_the_usual_baseline_and_changes_no_state() {
    let (production, preview) = (site_with_link("Orders"), site_with_link("Order history"));
    let workspace = workspace_that_follows_link(&production);
    assert_eq!(workspace.check().code, 0);
    let requests_before = production.requests().len();

    assert_eq!(
        workspace.run_json(&["check", "--site", &preview.url]).code,
        3
    );
    let healed = workspace.run_json(&["heal", "--site", &preview.url, "--apply"]);
    assert_eq!(healed.code, 0, "{healed:?}");
    assert_contains(&workspace.read(ROUTE), "link \"Order history\"");
    assert_eq!(
        workspace.run_json(&["check", "--site", &preview.url]).code,
        0
    );

    assert_eq!(production.requests().len(), requests_before);
    assert_eq!(workspace.status().json()["state"], "up");
    assert_eq!(workspace.history().json()["verdict"], "pass");
}

#[test]
fn a_preview_takes_the_skills_of_one_site_which_a_tag_can_choose() {
    let (site, other_site, preview) = (
        Site::with_home(200, "1"),
        Site::with_home(200, "2"),
        Site::with_home(200, "3"),
    );
    let workspace = Workspace::with_skill(
        &site,
        &format!("tags: [shop]\n{REQUEST_CONTRACT}"),
        REQUEST_STEPS,
    );
    workspace.write(
        "skills/bank/check.yaml",
        &format!("site: {}\n{REQUEST_CONTRACT}", other_site.url),
    );
    workspace.write(
        "skills/bank/route.yaml",
        &format!("steps:\n{REQUEST_STEPS}"),
    );

    workspace
        .run_text(&["check", "--site", &preview.url])
        .assert_fails_with(2, "have different sites");
    workspace
        .run_text(&["check", "--tag", "shp"])
        .assert_fails_with(2, "shop");

    let run = workspace
        .run_json(&["check", "--tag", "shop", "--site", &preview.url])
        .json();
    assert_eq!(run["outputs"]["n"], 3, "{run}");
}
