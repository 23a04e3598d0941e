//! Pages at a double of PagerDuty's Events API.

use serde_json::Value;

use crate::support::{Page, REQUEST_CONTRACT, Site, Workspace, string};

const ROUTING_KEY: &str = "0123456789abcdef0123456789abcdef";

/// Creates a workspace whose skills `a` and `b` each request the path of their name.
fn paged_workspace(site: &Site, pager: &Site) -> Workspace {
    let mut workspace = Workspace::new();
    workspace.set_env("SITE", &site.url);
    workspace.set_env("ROUTING_KEY", ROUTING_KEY);
    workspace.configure("");
    for skill in ["a", "b"] {
        workspace.add_skill(
            skill,
            REQUEST_CONTRACT,
            &format!("- {{request: /{skill}, read: {{n: ''}}}}\n"),
        );
    }
    let key = "'{{ secret.ROUTING_KEY }}'";
    workspace.write_channels(&format!(
        "webhooks: [{{url: '{}', format: pagerduty, key: {key}}}]",
        pager.url
    ));
    workspace
}

fn events(pager: &Site) -> Vec<Value> {
    let body_of =
        |request: &String| serde_json::from_str(request.split_once("\n\n").unwrap().1).unwrap();
    pager.requests().iter().map(body_of).collect()
}

fn actions(pager: &Site) -> Vec<String> {
    events(pager)
        .iter()
        .map(|event| string(&event["event_action"]).to_owned())
        .collect()
}

#[test]
fn an_outage_is_one_page_which_is_resolved_after_its_last_skill() {
    let site = Site::new([("/a", Page::new(503, "Away")), ("/b", Page::ok("1"))]);
    let pager = Site::with_home(202, "");
    let workspace = paged_workspace(&site, &pager);
    workspace.serve_once();

    site.set_page("/b", Page::new(503, "Away"));
    workspace.serve_once();
    site.set_page("/a", Page::ok("1"));
    workspace.serve_once();
    assert_eq!(actions(&pager), ["trigger"]);

    site.set_page("/b", Page::ok("1"));
    workspace.serve_once();
    assert_eq!(actions(&pager), ["trigger", "resolve"]);

    let events = events(&pager);
    assert_eq!(events[0]["dedup_key"], events[1]["dedup_key"]);
    assert!(
        events
            .iter()
            .all(|event| event["routing_key"] == ROUTING_KEY)
    );
    assert_eq!(
        events[0]["payload"]["summary"],
        "Down: a (the site is down)"
    );
    assert!(workspace.state_files_with(ROUTING_KEY).is_empty());
}

#[test]
fn a_page_that_could_not_be_sent_is_triggered_before_it_is_resolved() {
    let site = Site::new(["/a", "/b"].map(|path| (path, Page::new(503, "Away"))));
    let pager = Site::with_home(500, "");
    let workspace = paged_workspace(&site, &pager);
    assert_eq!(workspace.serve_once(), 5);
    site.set_pages(["/a", "/b"].map(|path| (path, Page::ok("1"))));
    assert_eq!(workspace.serve_once(), 5);

    let refused = pager.requests().len();
    pager.set_home(202, "");
    assert_eq!(workspace.serve_once(), 0);
    assert_eq!(actions(&pager)[refused..], ["trigger", "resolve"]);
}

#[test]
fn a_page_is_resolved_after_its_key_has_moved_to_another_secret() {
    let site = Site::new(["/a", "/b"].map(|path| (path, Page::new(503, "Away"))));
    let pager = Site::with_home(202, "");
    let mut workspace = paged_workspace(&site, &pager);
    workspace.serve_once();

    workspace.set_env("PAGER_KEY", ROUTING_KEY);
    workspace.write_channels(
        &workspace
            .read("alerts/channels.yaml")
            .replace("ROUTING_KEY", "PAGER_KEY"),
    );
    site.set_pages(["/a", "/b"].map(|path| (path, Page::ok("1"))));
    workspace.serve_once();

    let events = events(&pager);
    let last = events.last().unwrap();
    assert_eq!(last["event_action"], "resolve");
    assert_eq!(last["dedup_key"], events[0]["dedup_key"]);
}

#[test]
fn a_test_message_wakes_nobody() {
    let pager = Site::with_home(202, "");
    paged_workspace(&Site::empty(), &pager).run_json(&["doctor", "--send"]);
    assert_eq!(actions(&pager), ["resolve"]);
}
