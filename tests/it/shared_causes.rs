//! Skills that fail for one cause: one thread, one search and one pull request.

use serde_json::json;

use crate::support::fixture::Fixture;
use crate::support::mailbox::Mailbox;
use crate::support::{Page, Site, Workspace, assert_contains, assert_lacks, string};

const SKILLS: [&str; 4] = ["bolts", "nails", "screws", "washers"];

fn home(link: &str) -> String {
    format!("<nav><a href=/help>Help</a> <a href=/store>{link}</a></nav><h1>Depot</h1>")
}

fn store(skills: &[&str]) -> Page {
    let items: Vec<String> = skills
        .iter()
        .map(|skill| format!("<li>All {skill}</li>"))
        .collect();
    Page::ok(&format!("<h1>Store</h1><ul>{}</ul>", items.concat()))
}

/// Creates skills that all follow one link, and that have passed.
fn skills_behind_one_link() -> Fixture {
    let site = Site::new([("/", Page::ok(&home("Store"))), ("/store", store(&SKILLS))]);
    let mut workspace = Workspace::new();
    workspace.set_env("SITE", &site.url);
    workspace.configure("");
    for skill in SKILLS {
        let contract = format!("step_timeout: 1s\nexpect: [{{see: All {skill}}}]");
        workspace.add_skill(skill, &contract, "- open: /\n- click: link \"Store\"\n");
    }

    let fixture = Fixture::around(site, workspace);
    fixture.serve_once();
    fixture
}

fn changed_files(fixture: &Fixture) -> Vec<String> {
    let branch = string(&fixture.first_pull()["head"]["ref"]).to_owned();
    let names = fixture.remote_git(&format!("diff --name-only main {branch}"));
    names.lines().map(String::from).collect()
}

#[test]
fn one_renamed_link_gives_one_thread_and_one_pull_request_with_pictures() {
    let fixture = skills_behind_one_link();
    fixture.github.state().repository_fields = json!({"private": true});
    fixture.site.set_home(200, &home("Our store"));
    fixture.serve_once();

    let alert = fixture.mailbox.only_mail();
    let host = fixture.site.url.trim_start_matches("http://");
    assert_eq!(
        alert.subject,
        format!("Down, repair ready: 4 skills on {host} (link \"Store\" changed)")
    );
    assert_eq!(fixture.pull_states(), ["open"]);
    assert_eq!(
        changed_files(&fixture),
        SKILLS.map(|skill| format!("skills/{skill}/route.yaml"))
    );

    let body = string(&fixture.first_pull()["body"]).to_owned();
    assert_contains(
        &body,
        "![The old element](https://github.test/acme/skills/blob/",
    );
    assert_contains(
        &body,
        "![The new element](https://github.test/acme/skills/blob/",
    );
    let pictures = fixture.remote_git("for-each-ref --format=%(refname) refs/skillkeeper");
    assert_eq!(
        fixture
            .remote_git(&format!("ls-tree --name-only {pictures}"))
            .lines()
            .count(),
        2
    );

    fixture.merge_pull(1);
    fixture.serve_once();
    let [_, recovery] = &fixture.mailbox.mail()[..] else {
        panic!("{:?}", fixture.mailbox.subjects());
    };
    assert_eq!(recovery.subject, format!("Re: {}", alert.subject));
    assert_eq!(recovery.in_reply_to, Some(alert.id));
}

#[test]
fn a_skill_that_the_fix_does_not_repair_is_named_and_a_public_repository_gets_no_picture() {
    let fixture = skills_behind_one_link();
    fixture.site.set_home(200, &home("Our store"));
    fixture.site.set_page("/store", store(&SKILLS[..3]));
    fixture.serve_once();

    assert_eq!(fixture.pull_states(), ["open"]);
    assert_eq!(changed_files(&fixture).len(), 3);
    let body = string(&fixture.first_pull()["body"]).to_owned();
    assert_contains(&body, "Each is handled by itself: `washers`");
    assert_lacks(&body, "![");
    assert_eq!(fixture.remote_git("for-each-ref refs/skillkeeper"), "");
}

#[test]
fn a_shared_pull_request_stays_open_until_its_last_skill_passes_without_it() {
    let fixture = skills_behind_one_link();
    fixture.site.set_home(200, &home("Our store"));
    fixture.serve_once();

    // A person repairs the skill that the branch is named after.
    let branch = string(&fixture.first_pull()["head"]["ref"]).to_owned();
    let route = format!(
        "skills/{}/route.yaml",
        branch.trim_start_matches("skillkeeper/")
    );
    fixture.workspace.write(&route, "steps:\n- open: /store\n");
    fixture.local_git("commit -am Shorten");
    fixture.local_git("push");
    fixture.serve_once();

    assert_eq!(fixture.pull_states(), ["open"]);
    assert_eq!(changed_files(&fixture).len(), 3);
    assert!(!changed_files(&fixture).contains(&route));
    assert_lacks(&fixture.last_mail_text(), "nothing to do");

    fixture.site.set_home(200, &home("Store"));
    fixture.serve_once();
    assert_eq!(fixture.pull_states(), ["closed"]);
}

#[test]
fn skills_that_try_a_shared_fix_send_a_refused_password_once() {
    let form = |link: &str| {
        let fields =
            "<label>Password <input type=password name=word></label><button>Sign in</button>";
        format!(
            "{}<form method=post action=/session>{fields}</form>",
            home(link)
        )
    };
    let site = Site::new([
        ("/", Page::ok(&home("Store"))),
        ("/store", Page::ok(&form("Store"))),
        ("/session", Page::ok("<h1>Welcome</h1>")),
    ]);

    // Only `job` needs no password, so its repair says nothing about that.
    let follow_link = "- open: /\n- click: link \"Store\"\n";
    let sign_in =
        "- {fill: label \"Password\", with: '{{ secret.WORD }}'}\n- click: button \"Sign in\"\n";
    let mut workspace = Workspace::with_skill(
        &site,
        "step_timeout: 1s\nexpect: [{see: Sign in}]",
        follow_link,
    );
    workspace.set_env("WORD", "a-long-password");
    for skill in SKILLS {
        let contract = "step_timeout: 1s\nsecrets: [WORD]\nexpect: [{see: Welcome}]";
        workspace.add_skill(skill, contract, &format!("{follow_link}{sign_in}"));
    }
    workspace.serve_once();

    site.set_home(200, &home("Our store"));
    workspace.run_json(&["check", "job"]);
    workspace.run_json(&["serve", "--once"]);
    assert!(workspace.status().json_lines()[1]["proposal"].is_object());

    site.set_page("/session", Page::new(401, "<h1>Wrong password</h1>"));
    let sent_before = site.count_requests("^POST /session");
    workspace.serve_once();
    assert_eq!(site.count_requests("^POST /session") - sent_before, 1);
}

#[test]
fn a_thread_can_be_told_without_its_message_ids() {
    let (site, workspace) = Workspace::with_site_down();
    let fixture = Fixture::around(site, workspace);
    fixture.serve_once();
    fixture.site.set_home(200, "Back");
    fixture.serve_once();

    let [alert, recovery] = &fixture.mailbox.mail()[..] else {
        panic!("{:?}", fixture.mailbox.subjects());
    };
    assert_ne!(alert.references[0], alert.id);
    assert_eq!(
        recovery.references,
        [alert.references[0].clone(), alert.id.clone()]
    );

    // These characters encode the first 21 of the 22 bytes that name the conversation.
    assert_eq!(alert.thread_index[..28], recovery.thread_index[..28]);
    assert!(recovery.thread_index.len() > alert.thread_index.len());
}

#[test]
fn a_recovery_says_that_another_skill_of_its_thread_is_still_down() {
    let (site, workspace) = Workspace::with_site_down();
    site.set_page("/other", Page::ok("4"));
    let wants_five = "expect: [{output: n, equals: 5}]\nheal: false";
    workspace.add_skill("other", wants_five, "- {request: /other, read: {n: ''}}\n");
    let mailbox = Mailbox::started();
    workspace.write_channels(&mailbox.channels());
    workspace.serve_once();

    site.set_home(200, "Back");
    workspace.serve_once();
    let [_alert, recovery] = &mailbox.mail()[..] else {
        panic!("{:?}", mailbox.mail())
    };
    assert_contains(&recovery.text, "1 other skill is still down");
}
