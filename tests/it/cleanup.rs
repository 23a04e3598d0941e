//! What follows when a cleanup fails. `tests/cases/cleanup.yaml` covers which of its steps run.

use std::time::Duration;

use crate::support::mailbox::Mailbox;
use crate::support::{Page, Site, Workspace, assert_contains};

const STEPS: &str = "- {request: /notes, method: POST, read: {id: /id}}\n\
    - {request: /count, read: {n: /notes}}\n\
    cleanup:\n\
    - {request: '/notes/{{ id }}', method: DELETE}\n";

#[test]
fn a_failure_that_cannot_be_cleaned_up_is_reported_and_makes_no_more_records() {
    let site = Site::new([
        ("/notes", Page::new(201, r#"{"id": 7}"#)),
        ("/count", Page::ok(r#"{"notes": 4}"#)),
        ("/notes/7", Page::ok("{}")),
    ]);
    let mailbox = Mailbox::started();
    let workspace = Workspace::with_skill(&site, "expect: [{output: n}]", STEPS);
    workspace.configure("recheck_after: 1s");
    workspace.schedule_rarely();
    workspace.write_channels(&mailbox.channels());
    workspace.serve_once();

    // Search could repair the renamed field, but each trial would leave a note behind.
    site.set_page("/count", Page::ok(r#"{"total": 4}"#));
    site.set_page("/notes/7", Page::new(403, "{}"));
    workspace.serve_once();
    assert_eq!(
        site.count_requests("^POST"),
        2,
        "the pass and the failure, which is not attempted again"
    );
    assert_contains(&mailbox.only_mail().text, "cleanup step");

    std::thread::sleep(Duration::from_millis(1500));
    workspace.run_json(&["serve", "--once"]);
    assert_eq!(site.count_requests("^POST"), 2, "there is no early recheck");
}
