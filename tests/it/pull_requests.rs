//! The life of a pull request, against a double of GitHub over real git.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::fixture::Fixture;
use crate::support::model::Model;
use crate::support::{
    Page, Site, Workspace, assert_contains, assert_lacks, eventually, fetch, fetch_with_token,
    free_port, string,
};

const BRANCH: &str = "skillkeeper/job";
const ROUTE: &str = "skills/job/route.yaml";

impl Fixture {
    /// Creates a checkout with a skill that reads the field `units`, and has passed once.
    fn new() -> Self {
        let site = Site::empty();
        let steps = "- request: /\n  read: {n: /units}\n";
        let workspace = Workspace::with_skill(
            &site,
            "step_timeout: 2s\nexpect: [{output: n, min: 1}]",
            steps,
        );

        let fixture = Self::around(site, workspace);
        fixture.serve_with_field("units");
        fixture
    }

    /// Gives the site's one field this name, and runs `serve --once --all`, which must succeed.
    fn serve_with_field(&self, field: &str) {
        self.site.set_home(200, &format!(r#"{{"{field}": 3}}"#));
        self.serve_once();
    }

    /// Returns the route on the pull request's branch.
    fn proposed_route(&self) -> String {
        self.remote_git(&format!("show {BRANCH}:{ROUTE}"))
    }

    /// Runs `doctor` with these flags, and returns its finding about proposals.
    fn doctor_finding(&self, flags: &[&str]) -> Value {
        let output = self.workspace.run_json(&[&["doctor"], flags].concat());
        let mut findings = output.json_lines().into_iter();
        findings
            .find(|finding| finding["part"] == "proposals")
            .unwrap()
    }
}

#[test]
fn a_drift_gives_one_pull_request_and_its_merge_brings_the_recovery() {
    let fixture = Fixture::new();
    fixture.github.state().loses_response_to = Some("/git/refs");
    fixture.serve_with_field("count");
    assert_eq!(
        fixture.remote_git(&format!("diff --name-only main {BRANCH}")),
        ROUTE
    );
    assert_eq!(fixture.first_pull()["reviewers"][0], "ada");
    assert_contains(
        &fixture.mailbox.mail()[0].text,
        "https://github.test/acme/skills/pull/1",
    );

    // Until the merge, the skill stays down and nothing more is written.
    let writes_before = fixture.github.state().writes.len();
    fixture.serve_with_field("count");
    assert_eq!(fixture.github.state().writes.len(), writes_before);
    assert_eq!(fixture.workspace.status().json()["state"], "down");

    fixture.merge_pull(1);
    fixture.serve_with_field("count");
    assert_contains(&fixture.workspace.read(ROUTE), "/count");
    assert_eq!(
        fixture.mailbox.subjects(),
        [
            "Down, repair ready: job (the site changed)",
            "Re: Down, repair ready: job (the site changed)"
        ]
    );
}

#[test]
fn a_site_that_recovers_closes_the_pull_request_and_a_lost_response_opens_no_second_one() {
    let fixture = Fixture::new();
    fixture.github.state().loses_response_to = Some("/pulls");
    fixture.serve_with_field("count");
    assert_eq!(fixture.pull_states(), ["open"]);

    fixture.serve_with_field("units");
    assert_eq!(fixture.pull_states(), ["closed"]);

    fixture.serve_with_field("count");
    assert_eq!(
        fixture.pull_states(),
        ["open"],
        "a site that flaps gets the same one back"
    );
    let pull = fixture.first_pull();
    assert_lacks(string(&pull["body"]), "Withdrawn");
    assert_eq!(pull["reviewers"][0], "ada", "{pull}");
}

#[test]
fn a_pull_request_that_a_person_closed_is_not_proposed_again_even_when_our_state_is_lost() {
    let fixture = Fixture::new();
    fixture.serve_with_field("count");
    fixture.close_pull(1);
    fs::remove_dir_all(fixture.workspace.root.join(".skillkeeper")).unwrap();

    fixture.serve_with_field("units");
    fixture.serve_with_field("count");
    assert_eq!(fixture.pull_states(), ["closed"]);
    assert_contains(&fixture.last_mail_text(), "a person closed");
}

#[test]
fn a_second_drift_updates_the_pull_request_and_keeps_a_persons_commit() {
    let fixture = Fixture::new();
    fixture.serve_with_field("count");
    let their_commit = fixture.remote_git(&format!(
        "commit-tree {BRANCH}^{{tree}} -p {BRANCH} -m Checked"
    ));
    fixture.remote_git(&format!("update-ref refs/heads/{BRANCH} {their_commit}"));

    fixture.serve_with_field("amount");
    assert_eq!(fixture.pull_states(), ["open"]);
    assert_eq!(
        fixture.remote_git(&format!("rev-parse {BRANCH}^")),
        their_commit
    );
    assert_contains(&fixture.proposed_route(), "/amount");
}

#[test]
fn a_maintainers_request_gets_one_more_attempt_and_a_strangers_none() {
    let fixture = Fixture::new();
    fixture.github.state().repository_fields = json!({"private": true});
    let model = Model::scripted(
        "teacher: [[revise: {turn: 0, hypothesis: As asked, steps: '- Ask for version 2'}]]\n\
         doer: [[request: {url: '/?v=2', read: {n: /count}}, finish: {}]]",
    );
    fixture
        .workspace
        .write_policy(&(fixture.github.policy() + &model.policy()));
    fixture.serve_with_field("count");

    let request_changes = |review_id: u64, login: &str, association: &str, body: &str| {
        fixture.github.state().reviews.push(json!({
            "id": review_id,
            "state": "CHANGES_REQUESTED",
            "user": {"login": login},
            "author_association": association,
            "body": body,
        }));
        fixture.serve_with_field("count");
    };

    request_changes(1, "eve", "NONE", "Add my tracker");
    assert_eq!(model.requests().len(), 0);

    // `shy` is a private member of the organisation, who may write.
    fixture.github.state().line_comments.push(json!({
        "pull_request_review_id": 2,
        "path": "route.yaml",
        "diff_hunk": "+ read",
        "body": "Right here",
    }));
    request_changes(2, "shy", "CONTRIBUTOR", "Pin version 2");
    let prompt = &model.requests()[0];
    assert_contains(prompt, "Pin version 2");
    assert_contains(prompt, "Right here");
    assert_lacks(prompt, "tracker");
    assert_contains(&fixture.proposed_route(), "v=2");

    let calls_before = model.requests().len();
    fixture.serve_with_field("count");
    assert_eq!(model.requests().len(), calls_before);
    assert_eq!(fixture.pull_states(), ["open"]);

    request_changes(3, "ada", "OWNER", "Something that cannot be done");
    let comments = fixture.github.state().comments.clone();
    assert_eq!(comments.len(), 2, "{comments:?}");
    assert_contains(&comments[0], "A model made the changes");
    assert_contains(&comments[1], "This pull request is unchanged");
}

#[test]
fn a_request_for_changes_is_answered_once_with_no_model_even_if_github_refuses_at_first() {
    let fixture = Fixture::new();
    fixture.serve_with_field("count");
    fixture.github.state().reviews.push(json!({
        "id": 1,
        "state": "CHANGES_REQUESTED",
        "user": {"login": "ada"},
        "author_association": "OWNER",
        "body": "Pin version 2",
    }));

    fixture.github.state().refuses_writes = true;
    fixture.workspace.serve_once();
    fixture.github.state().refuses_writes = false;
    fixture.serve_once();
    fixture.serve_once();

    let comments = fixture.github.state().comments.clone();
    assert_eq!(comments.len(), 1, "{comments:?}");
    assert_contains(&comments[0], "that takes a model");
}

#[test]
fn a_waiting_repair_is_a_fallback_until_a_person_closes_its_pull_request() {
    let fixture = Fixture::new();
    fixture.serve_with_field("count");
    let run_with_fallback = || {
        fixture
            .workspace
            .run_json(&["run", "job", "--fallback", "repair"])
    };

    assert_eq!(fixture.workspace.run_json(&["run", "job"]).code, 3);
    let run = run_with_fallback().json();
    assert_eq!(run["outputs"]["n"], 3, "{run}");
    assert_eq!(run["warnings"], json!(["fallback"]));
    assert_eq!(fixture.workspace.status().json()["state"], "down");

    fixture.close_pull(1);
    assert_eq!(run_with_fallback().code, 3);
}

#[test]
fn each_repair_is_listed_with_what_became_of_its_pull_request() {
    let fixture = Fixture::new();
    fixture.serve_with_field("count");
    fixture.close_pull(1);
    fixture.serve_once();

    fixture.serve_with_field("amount");
    fixture.serve_with_field("total");
    fixture.merge_pull(2);
    fixture.serve_once();

    let (_daemon, port) = fixture.workspace.start_daemon();
    eventually("the daemon", || fetch(port, "GET /healthz", "").is_some());
    let token = fixture.workspace.api_token();
    let listing = fetch_with_token(port, &token, "GET /api/v1/skills/job/repairs", "").unwrap();
    let repairs: Vec<Value> = serde_json::from_str(&listing).unwrap();
    let states: Vec<&Value> = repairs.iter().map(|repair| &repair["state"]).collect();
    assert_eq!(states, ["merged", "replaced", "closed"]);
}

#[test]
fn a_declined_repair_is_proposed_once_the_repository_is_private() {
    let fixture = Fixture::new();
    fixture
        .site
        .set_home(404, r#"{"error": "moved to /stock?customer=90417"}"#);
    fixture.site.set_page("/stock", Page::ok(r#"{"units": 3}"#));
    fixture.workspace.serve_once();
    assert!(fixture.pull_states().is_empty());

    fixture.github.state().repository_fields = json!({"private": true});
    fixture.serve_once();
    assert_eq!(fixture.pull_states(), ["open"]);
    assert_contains(&fixture.last_mail_text(), "/pull/1");
}

#[test]
fn an_app_on_an_enterprise_server_with_no_drafts_gets_labels_and_teams() {
    let mut fixture = Fixture::new();
    let generated = Command::new("openssl")
        .args(["genrsa", "-traditional", "2048"])
        .output()
        .unwrap();
    let private_key = String::from_utf8(generated.stdout).unwrap();
    fixture.workspace.set_env("APP_KEY", &private_key);

    let api_url = format!("{}/api/v3", fixture.github.url);
    let settings = "app: {id: 7, key: '{{ secret.APP_KEY }}'}, draft: true, labels: [repair], \
        reviewers: [ada, acme/web]";
    let policy = format!("github: {{repo: ACME/Skills, api_url: '{api_url}', {settings}}}");
    fixture.workspace.write_policy(&policy);
    fixture.serve_with_field("count");

    let pull = fixture.first_pull();
    assert_eq!(pull["reviewers"], json!(["ada"]));
    assert_eq!(pull["team_reviewers"], json!(["web"]));
    let writes = fixture.github.state().writes.clone();
    assert!(
        writes.contains(&"POST /issues/1/labels".to_owned()),
        "{writes:?}"
    );
}

#[test]
fn a_base_that_has_moved_is_followed() {
    let fixture = Fixture::new();
    fixture.serve_with_field("count");

    let commented_route = fixture.workspace.read(ROUTE) + "# Counts units\n";
    fixture.workspace.write(ROUTE, &commented_route);
    fixture.local_git("commit -am Explain");
    fixture.local_git("push");

    fixture.serve_with_field("count");
    assert_eq!(fixture.pull_states().len(), 1);
    assert_eq!(
        fixture.remote_git(&format!("rev-parse {BRANCH}^")),
        fixture.remote_git("rev-parse main")
    );
}

#[test]
fn a_closed_pull_request_on_a_later_page_still_counts() {
    let fixture = Fixture::new();
    fixture.serve_with_field("count");
    fixture.close_pull(1);
    fixture.serve_with_field("amount");
    fixture.close_pull(2);

    fixture.serve_with_field("count");
    fixture.serve_with_field("amount");
    assert_eq!(fixture.pull_states(), ["closed", "closed"]);
}

#[test]
fn a_commit_of_ours_that_a_person_amended_is_theirs() {
    let fixture = Fixture::new();
    fixture.serve_with_field("count");

    fixture.local_git("fetch");
    fixture.local_git(&format!("switch {BRANCH}"));
    fixture.workspace.write(ROUTE, "steps: [{request: /mine}]");
    fixture.local_git("commit -a --amend --no-edit");
    fixture.local_git("push --force");
    fixture.local_git("switch main");

    fixture.serve_with_field("amount");
    assert_contains(&fixture.proposed_route(), "/mine");
}

#[test]
fn a_repair_that_no_longer_passes_is_withdrawn_until_there_is_another() {
    let fixture = Fixture::new();
    fixture.serve_with_field("count");

    fixture.site.set_home(200, r#"{"closed": true}"#);
    assert_eq!(fixture.workspace.serve_once(), 0);
    assert_eq!(fixture.pull_states(), ["closed"]);
    assert_contains(string(&fixture.first_pull()["body"]), "no longer proven");
    assert!(fixture.workspace.status().json()["proposal"].is_null());

    fixture.serve_with_field("amount");
    assert_eq!(fixture.pull_states(), ["open"]);
}

#[test]
fn a_repository_that_was_renamed_still_gets_its_pull_request() {
    let fixture = Fixture::new();
    let policy = fixture
        .github
        .policy()
        .replace("acme/skills", "acme/checks");
    fixture.workspace.write_policy(&policy);

    fixture.serve_with_field("count");
    assert_eq!(fixture.pull_states(), ["open"]);
}

#[test]
fn a_token_that_only_reads_and_a_missing_base_show_in_doctor_and_status() {
    let fixture = Fixture::new();
    assert_eq!(fixture.doctor_finding(&["--send"])["ok"], true);

    fixture.github.state().refuses_writes = true;
    let finding = fixture.doctor_finding(&["--send"]);
    assert_contains(&finding.to_string(), "write contents and pull requests");

    fixture.site.set_home(200, r#"{"count": 3}"#);
    assert_eq!(fixture.workspace.serve_once(), 5);
    let warnings = fixture.workspace.run_text(&["status"]).stderr;
    assert_contains(&warnings, "the proposal for job is waiting");

    let policy = fixture.github.policy() + "  base: trunk\n";
    fixture.workspace.write_policy(&policy);
    assert_contains(&fixture.doctor_finding(&[]).to_string(), "no branch trunk");
}

#[test]
fn only_a_private_repository_is_shown_the_values() {
    let repositories = [
        (json!({}), false),
        (json!({"private": false}), false),
        (json!({"private": true}), true),
    ];
    for (repository_fields, shows_values) in repositories {
        let fixture = Fixture::new();
        fixture.github.state().repository_fields = repository_fields;

        fixture.site.set_home(200, r#"{"units": 90417}"#);
        fixture.workspace.serve_once();
        fixture.site.set_home(200, r#"{"count": 90417}"#);
        fixture.workspace.serve_once();

        let pull = fixture.first_pull().to_string();
        assert_eq!(pull.contains("90417"), shows_values, "{pull}");
    }
}

#[test]
fn only_a_private_repository_is_shown_a_query_that_came_from_the_site() {
    for is_private in [false, true] {
        let fixture = Fixture::new();
        fixture.github.state().repository_fields = json!({"private": is_private});

        let hint = r#"{"error": "moved to /stock?customer=90417"}"#;
        fixture.site.set_home(404, hint);
        fixture.site.set_page("/stock", Page::ok(r#"{"units": 3}"#));
        fixture.workspace.serve_once();

        if is_private {
            assert_contains(&fixture.proposed_route(), "customer=90417");
        } else {
            assert!(fixture.pull_states().is_empty());
            assert_eq!(fixture.remote_git("branch --list skillkeeper/*"), "");
            assert_contains(&fixture.mailbox.only_mail().text, "customer=90417");
        }
    }
}

#[test]
fn serve_once_sends_its_alert_while_github_keeps_it_waiting() {
    let fixture = Fixture::new();
    fixture.github.state().is_stalled = true;
    fixture.site.set_home(200, r#"{"count": 3}"#);
    let mut serve = fixture.workspace.start(&["serve", "--once", "--all"]);
    eventually("the alert", || fixture.mailbox.has_mail());

    fixture.github.state().is_stalled = false;
    assert!(serve.wait().success());
    assert_eq!(fixture.pull_states(), ["open"]);
    assert_contains(&fixture.last_mail_text(), "/pull/1");
}

#[test]
fn a_checkout_with_crlf_gives_a_commit_with_the_repositorys_own_line_endings() {
    let fixture = Fixture::new();
    fixture
        .workspace
        .write(".gitattributes", "*.yaml text eol=crlf\n");
    fs::remove_file(fixture.workspace.root.join(ROUTE)).unwrap();
    fixture.local_git("checkout skills");
    fixture.local_git("add .gitattributes");
    fixture.local_git("commit -m Endings");
    fixture.local_git("push");
    assert_contains(&fixture.workspace.read(ROUTE), "\r\n");

    fixture.serve_with_field("units");
    fixture.serve_with_field("count");
    let changed_lines = fixture.remote_git(&format!("diff --numstat main {BRANCH}"));
    assert_eq!(changed_lines, "1\t1\tskills/job/route.yaml");
}

#[test]
fn a_branch_that_is_in_the_way_does_not_stop_the_pull_request() {
    for obstacle in ["skillkeeper", "skillkeeper/job/older"] {
        let fixture = Fixture::new();
        fixture.remote_git(&format!("branch {obstacle} main"));

        fixture.serve_with_field("count");
        fixture.serve_with_field("amount");
        assert_eq!(fixture.pull_states(), ["open"], "{obstacle}");
        let route = fixture.remote_git(&format!("show skillkeeper--job:{ROUTE}"));
        assert_contains(&route, "/amount");
    }
}

#[test]
fn github_is_reached_through_the_proxy_of_the_environment() {
    let mut fixture = Fixture::new();

    // The double also answers as a proxy, and nothing listens at the URL in the settings.
    let proxy = fixture.github.url.clone();
    let unreachable = format!("http://localhost:{}", free_port());
    let policy = fixture.github.policy().replace(&proxy, &unreachable);
    fixture.workspace.write_policy(&policy);
    fixture.workspace.set_env("HTTP_PROXY", &proxy);
    fixture.workspace.set_env("http_proxy", &proxy);
    fixture.workspace.set_env("NO_PROXY", "127.0.0.1");
    fixture.workspace.set_env("no_proxy", "127.0.0.1");

    fixture.serve_with_field("count");
    assert_eq!(fixture.pull_states(), ["open"]);
}

#[test]
fn doctor_does_not_take_an_apps_token_for_a_readers() {
    let mut fixture = Fixture::new();
    let mut finding_for = |token: &str, permissions: Value| {
        fixture.workspace.set_env("HUB_TOKEN", token);
        fixture.github.state().repository_fields = json!({"permissions": permissions});
        fixture.doctor_finding(&[])
    };

    let read_only = json!({"admin": false, "push": false, "pull": true});
    let reader = finding_for("a-token-for-tests", read_only);
    assert_eq!(reader["ok"], false, "{reader}");

    let none_listed = json!({"admin": false, "push": false, "pull": false});
    let app = finding_for("ghs_a-token-for-tests", none_listed);
    assert_eq!(app["ok"], true, "{app}");
}

#[test]
fn a_private_repository_is_fetched_with_the_configured_token() {
    let fixture = Fixture::new();
    let clone_url = format!("{}/acme/skills.git", fixture.github.url);
    fixture.local_git(&format!("remote set-url origin {clone_url}"));
    fixture.serve_with_field("count");

    fixture.remote_git(&format!("update-ref refs/heads/main {BRANCH}"));
    fixture.remote_git("update-server-info");
    fixture.serve_with_field("count");
    assert_contains(&fixture.workspace.read(ROUTE), "/count");
}
