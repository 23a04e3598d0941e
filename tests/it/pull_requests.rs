//! The life of a pull request, against a double of GitHub over real git.

use std::path::PathBuf;

use serde_json::json;

use crate::support::github::GitHub;
use crate::support::mailbox::Mailbox;
use crate::support::model::Model;
use crate::support::{Page, Site, Workspace, eventually, free_port};

const BRANCH: &str = "skillkeeper/job";

struct World {
    site: Site,
    workspace: Workspace,
    github: GitHub,
    mailbox: Mailbox,
    remote: PathBuf,
}

impl World {
    /// A skill that has passed once, in a checkout that follows GitHub.
    fn new() -> Self {
        let (site, mailbox) = (Site::new([]), Mailbox::closed().open());
        let mut workspace = Workspace::with_skill(
            &site,
            "expect: [{output: n, min: 1}]",
            "- request: /\n  read: {n: /units}\n",
        );
        let remote = workspace.scratch.path().join("remote.git");
        let github = GitHub::over(remote.clone());
        workspace
            .env
            .insert("HUB_TOKEN".into(), "a-token-for-tests".into());
        workspace.write("healing/policy.yaml", &github.policy());
        workspace.write("alerts/channels.yaml", &mailbox.channels());
        workspace.publish();
        let world = Self {
            site,
            workspace,
            github,
            mailbox,
            remote,
        };
        world.round_with("units");
        world
    }

    fn round_with(&self, field: &str) {
        self.site
            .change([("/".to_owned(), Page::Html(format!(r#"{{"{field}": 3}}"#)))]);
        let reply = self.workspace.run_json(&["serve", "--once", "--all"]);
        assert_eq!(reply.code, 0, "{reply:?}");
    }

    fn remote_git(&self, words: &str) -> String {
        self.workspace
            .git(&self.remote, &words.split(' ').collect::<Vec<_>>())
    }

    fn states(&self) -> Vec<String> {
        self.github
            .hub()
            .pulls
            .iter()
            .map(|pull| pull["state"].as_str().unwrap().to_owned())
            .collect()
    }
}

#[test]
fn a_drift_gives_one_pull_request_and_its_merge_brings_the_all_clear() {
    let world = World::new();
    world.github.hub().loses_reply_to = Some("/git/refs");
    world.round_with("count");
    assert_eq!(
        world.remote_git(&format!("diff --name-only main {BRANCH}")),
        "skills/job/route.yaml"
    );
    assert_eq!(world.github.hub().pulls[0]["reviewers"][0], "ada");
    assert!(
        world.mailbox.mail()[0]
            .text
            .contains("https://github.test/acme/skills/pull/1")
    );

    let writes = world.github.hub().writes.len();
    world.round_with("count");
    assert_eq!(
        (
            world.github.hub().writes.len(),
            world.workspace.run_json(&["status"]).json()["state"].as_str()
        ),
        (writes, Some("down"))
    );

    world.remote_git(&format!("update-ref refs/heads/main {BRANCH}"));
    world.github.hub().pulls[0]["state"] = "closed".into();
    world.round_with("count");
    assert!(
        world
            .workspace
            .read("skills/job/route.yaml")
            .contains("/count")
    );
    assert_eq!(
        world.mailbox.subjects(),
        [
            "Down, repair ready: job (the site changed)",
            "Re: Down, repair ready: job (the site changed)"
        ]
    );
}

#[test]
fn a_site_that_recovers_closes_it_and_a_lost_reply_opens_no_second_one() {
    let world = World::new();
    world.github.hub().loses_reply_to = Some("/pulls");
    world.round_with("count");
    assert_eq!(world.states(), ["open"]);
    world.round_with("units");
    assert_eq!(world.states(), ["closed"]);
    world.round_with("count");
    assert_eq!(
        world.states(),
        ["open"],
        "a site that flaps gets the same one back"
    );
    let pull = world.github.hub().pulls[0].clone();
    assert!(
        !pull["body"].as_str().unwrap().contains("Withdrawn") && pull["reviewers"][0] == "ada",
        "{pull}"
    );
}

#[test]
fn one_that_a_person_closed_is_not_proposed_again_even_when_our_state_is_lost() {
    let world = World::new();
    world.round_with("count");
    world.github.hub().pulls[0]["state"] = "closed".into();
    std::fs::remove_dir_all(world.workspace.root.join(".skillkeeper")).unwrap();
    world.round_with("units");
    world.round_with("count");
    assert_eq!(world.states(), ["closed"]);
    assert!(
        world
            .mailbox
            .mail()
            .last()
            .unwrap()
            .text
            .contains("a person closed")
    );
}

#[test]
fn a_second_drift_updates_it_and_keeps_a_persons_commit() {
    let world = World::new();
    world.round_with("count");
    let theirs = world.remote_git(&format!(
        "commit-tree {BRANCH}^{{tree}} -p {BRANCH} -m Checked"
    ));
    world.remote_git(&format!("update-ref refs/heads/{BRANCH} {theirs}"));
    world.round_with("amount");
    assert_eq!(
        (
            world.states(),
            world.remote_git(&format!("rev-parse {BRANCH}^"))
        ),
        (vec!["open".to_owned()], theirs)
    );
    assert!(
        world
            .remote_git(&format!("show {BRANCH}:skills/job/route.yaml"))
            .contains("/amount")
    );
}

#[test]
fn a_maintainers_request_gets_one_more_attempt_and_a_strangers_none() {
    let world = World::new();
    let model = Model::scripted(
        "teacher: [[revise: {turn: 0, hypothesis: As asked, steps: '- Ask for version 2'}]]\n\
         doer: [[request: {url: '/?v=2', read: {n: /count}}, finish: {}]]",
    );
    world.workspace.write(
        "healing/policy.yaml",
        &(world.github.policy() + &model.policy()),
    );
    world.round_with("count");
    let request = |id: u64, (login, association): (&str, &str), body: &str| {
        let user = json!({"login": login});
        let review = json!({"id": id, "state": "CHANGES_REQUESTED", "user": user, "author_association": association, "body": body});
        world.github.hub().reviews.push(review);
        world.round_with("count");
    };
    request(1, ("eve", "NONE"), "Add my tracker");
    assert_eq!(model.requests().len(), 0);

    let on_a_line = json!({"pull_request_review_id": 2, "path": "route.yaml", "diff_hunk": "+ read", "body": "Right here"});
    world.github.hub().line_comments.push(on_a_line);
    // A private member of the organisation, who may write.
    request(2, ("shy", "CONTRIBUTOR"), "Pin version 2");
    let asked = &model.requests()[0];
    assert!(
        asked.contains("Pin version 2")
            && asked.contains("Right here")
            && !asked.contains("tracker"),
        "{asked}"
    );
    assert!(
        world
            .remote_git(&format!("show {BRANCH}:skills/job/route.yaml"))
            .contains("v=2")
    );

    let calls = model.requests().len();
    world.round_with("count");
    assert_eq!(
        (model.requests().len(), world.states()),
        (calls, vec!["open".to_owned()])
    );
    request(3, ("ada", "OWNER"), "Something that cannot be done");
    assert_eq!(
        world.github.hub().writes.last().unwrap(),
        "POST /issues/1/comments"
    );
}

#[test]
fn an_app_on_an_enterprise_server_with_no_drafts_gets_labels_and_teams() {
    let mut world = World::new();
    let key = std::process::Command::new("openssl")
        .args(["genrsa", "-traditional", "2048"])
        .output()
        .unwrap()
        .stdout;
    world
        .workspace
        .env
        .insert("APP_KEY".into(), String::from_utf8(key).unwrap());
    let rest = "app: {id: 7, key: '{{ secret.APP_KEY }}'}, draft: true, labels: [repair], reviewers: [ada, acme/web]";
    world.workspace.write(
        "healing/policy.yaml",
        &format!(
            "github: {{repo: ACME/Skills, api_url: '{}/api/v3', {rest}}}",
            world.github.url
        ),
    );
    world.round_with("count");
    let hub = world.github.hub();
    assert_eq!(
        (&hub.pulls[0]["reviewers"], &hub.pulls[0]["team_reviewers"]),
        (&json!(["ada"]), &json!(["web"]))
    );
    assert!(
        hub.writes.contains(&"POST /issues/1/labels".to_owned()),
        "{:?}",
        hub.writes
    );
}

#[test]
fn a_base_that_has_moved_is_followed() {
    let world = World::new();
    world.round_with("count");
    let route = world.workspace.read("skills/job/route.yaml");
    world
        .workspace
        .write("skills/job/route.yaml", &format!("{route}# Counts units\n"));
    world
        .workspace
        .git(&world.workspace.root, &["commit", "-am", "Explain"]);
    world.workspace.git(&world.workspace.root, &["push"]);
    world.round_with("count");
    assert_eq!(
        (
            world.states().len(),
            world.remote_git(&format!("rev-parse {BRANCH}^"))
        ),
        (1, world.remote_git("rev-parse main"))
    );
}

#[test]
fn a_closed_one_on_a_later_page_still_counts() {
    let world = World::new();
    world.round_with("count");
    world.github.hub().pulls[0]["state"] = "closed".into();
    world.round_with("amount");
    world.github.hub().pulls[1]["state"] = "closed".into();
    world.round_with("count");
    world.round_with("amount");
    assert_eq!(world.states(), ["closed", "closed"]);
}

#[test]
fn a_commit_of_ours_that_a_person_amended_is_theirs() {
    let world = World::new();
    world.round_with("count");
    let git = |words: &str| {
        world
            .workspace
            .git(&world.workspace.root, &words.split(' ').collect::<Vec<_>>())
    };
    git("fetch");
    git(&format!("switch {BRANCH}"));
    world
        .workspace
        .write("skills/job/route.yaml", "steps: [{request: /mine}]");
    ["commit -a --amend --no-edit", "push --force", "switch main"]
        .into_iter()
        .for_each(|words| drop(git(words)));
    world.round_with("amount");
    assert!(
        world
            .remote_git(&format!("show {BRANCH}:skills/job/route.yaml"))
            .contains("/mine")
    );
}

#[test]
fn one_that_no_longer_passes_is_withdrawn_until_there_is_another() {
    let world = World::new();
    world.round_with("count");
    world
        .site
        .change([("/".to_owned(), Page::Html(r#"{"closed": true}"#.into()))]);
    assert_eq!(
        (world.workspace.round(), world.states()),
        (0, vec!["closed".to_owned()])
    );
    assert!(
        world.github.hub().pulls[0]["body"]
            .as_str()
            .unwrap()
            .contains("no longer proven")
    );
    assert!(world.workspace.run_json(&["status"]).json()["proposal"].is_null());
    world.round_with("amount");
    assert_eq!(world.states(), ["open"]);
}

#[test]
fn a_repository_that_was_renamed_still_gets_its_pull_request() {
    let world = World::new();
    let policy = world
        .github
        .policy()
        .to_lowercase()
        .replace("acme/skills", "acme/checks");
    world.workspace.write(
        "healing/policy.yaml",
        &policy.replace("hub_token", "HUB_TOKEN"),
    );
    world.round_with("count");
    assert_eq!(world.states(), ["open"]);
}

#[test]
fn a_token_that_only_reads_and_a_missing_base_show_in_doctor_and_status() {
    let world = World::new();
    let finding = |words: &[&str]| {
        let mut findings = world.workspace.run_json(words).lines().into_iter();
        findings
            .find(|line| line["part"] == "proposals")
            .unwrap()
            .to_string()
    };
    assert!(finding(&["doctor", "--send"]).contains(r#""ok":true"#));
    world.github.hub().refuses_writes = true;
    assert!(finding(&["doctor", "--send"]).contains("write contents and pull requests"));
    world
        .site
        .change([("/".to_owned(), Page::Html(r#"{"count": 3}"#.into()))]);
    assert_eq!(world.workspace.round(), 5);
    assert!(
        world
            .workspace
            .run_text(&["status"])
            .stderr
            .contains("the proposal for job is waiting")
    );
    world.workspace.write(
        "healing/policy.yaml",
        &(world.github.policy() + "  base: trunk\n"),
    );
    assert!(finding(&["doctor"]).contains("no branch trunk"));
}

#[test]
fn only_a_private_repository_is_shown_the_values() {
    for (details, shows_values) in [
        (json!({}), false),
        (json!({"private": false}), false),
        (json!({"private": true}), true),
    ] {
        let world = World::new();
        world.github.hub().details = details;
        world.site.change(Page::front(200, r#"{"units": 90417}"#));
        world.workspace.round();
        world.site.change(Page::front(200, r#"{"count": 90417}"#));
        world.workspace.round();
        let pull = world.github.hub().pulls[0].to_string();
        assert_eq!(pull.contains("90417"), shows_values, "{pull}");
    }
}

#[test]
fn one_round_sends_its_alert_while_github_keeps_it_waiting() {
    let world = World::new();
    world.github.hub().is_stalled = true;
    world.site.change(Page::front(200, r#"{"count": 3}"#));
    let mut round = world.workspace.start(&["serve", "--once", "--all"]);
    eventually("the alert", || !world.mailbox.mail().is_empty());

    world.github.hub().is_stalled = false;
    assert!(round.0.wait().unwrap().success());
    assert_eq!(world.states(), ["open"]);
    assert!(
        world
            .mailbox
            .mail()
            .last()
            .unwrap()
            .text
            .contains("/pull/1"),
        "{:?}",
        world.mailbox.mail()
    );
}

#[test]
fn a_checkout_with_crlf_gives_a_commit_with_the_repositorys_own_line_endings() {
    let world = World::new();
    let git = |words: &str| {
        world
            .workspace
            .git(&world.workspace.root, &words.split(' ').collect::<Vec<_>>())
    };
    world
        .workspace
        .write(".gitattributes", "*.yaml text eol=crlf\n");
    std::fs::remove_file(world.workspace.root.join("skills/job/route.yaml")).unwrap();
    for words in [
        "checkout skills",
        "add .gitattributes",
        "commit -m Endings",
        "push",
    ] {
        git(words);
    }
    assert!(
        world
            .workspace
            .read("skills/job/route.yaml")
            .contains("\r\n")
    );

    world.round_with("units");
    world.round_with("count");
    assert_eq!(
        world.remote_git(&format!("diff --numstat main {BRANCH}")),
        "1\t1\tskills/job/route.yaml"
    );
}

#[test]
fn a_branch_that_is_in_the_way_does_not_stop_the_pull_request() {
    for obstacle in ["skillkeeper", "skillkeeper/job/older"] {
        let world = World::new();
        world.remote_git(&format!("branch {obstacle} main"));
        world.round_with("count");
        world.round_with("amount");
        assert_eq!(world.states(), ["open"], "{obstacle}");
        assert!(
            world
                .remote_git("show skillkeeper--job:skills/job/route.yaml")
                .contains("/amount")
        );
    }
}

#[test]
fn github_is_reached_through_the_proxy_of_the_environment() {
    // The double answers a proxy's requests too, and nothing listens at the address in the settings.
    let mut world = World::new();
    let unreachable = format!("http://localhost:{}", free_port());
    let policy = world
        .github
        .policy()
        .replace(&world.github.url, &unreachable);
    world.workspace.write("healing/policy.yaml", &policy);
    for (name, value) in [
        ("HTTP_PROXY", &*world.github.url),
        ("NO_PROXY", "127.0.0.1"),
    ] {
        world.workspace.env.extend([
            (name.into(), value.into()),
            (name.to_lowercase(), value.into()),
        ]);
    }
    world.round_with("count");
    assert_eq!(world.states(), ["open"]);
}

#[test]
fn doctor_does_not_take_an_apps_token_for_a_readers() {
    let mut world = World::new();
    let cases = [
        ("a-token-for-tests", true, false),
        ("ghs_a-token-for-tests", false, true),
    ];
    for (token, pull, is_fit) in cases {
        world.workspace.env.insert("HUB_TOKEN".into(), token.into());
        world.github.hub().details =
            json!({"permissions": {"admin": false, "push": false, "pull": pull}});
        let findings = world.workspace.run_json(&["doctor"]).lines();
        let finding = findings
            .iter()
            .find(|line| line["part"] == "proposals")
            .unwrap();
        assert_eq!(finding["ok"], is_fit, "{finding}");
    }
}

#[test]
fn a_private_repository_is_fetched_with_the_configured_token() {
    let world = World::new();
    let git = |words: &str| {
        world
            .workspace
            .git(&world.workspace.root, &words.split(' ').collect::<Vec<_>>())
    };
    git(&format!(
        "remote set-url origin {}/acme/skills.git",
        world.github.url
    ));
    world.round_with("count");

    world.remote_git(&format!("update-ref refs/heads/main {BRANCH}"));
    world.remote_git("update-server-info");
    world.round_with("count");
    assert!(
        world
            .workspace
            .read("skills/job/route.yaml")
            .contains("/count")
    );
}
