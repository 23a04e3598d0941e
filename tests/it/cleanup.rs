//! What follows when a cleanup fails. Which of its steps are taken is in `tests/cases/cleanup.yaml`.

use crate::support::mailbox::Mailbox;
use crate::support::{Page, Site, Workspace};

const STEPS: &str = "- {request: /notes, method: POST, read: {id: /id}}\n\
    - {request: /count, read: {n: /notes}}\n\
    cleanup:\n\
    - {request: '/notes/{{ id }}', method: DELETE}\n";

fn page(path: &str, status: u16, body: &str) -> (String, Page) {
    (path.to_owned(), Page::answer(status, body, 0))
}

#[test]
fn a_failure_that_cannot_be_cleaned_up_is_told_and_makes_no_more_records() {
    let site = Site::new([
        page("/notes", 201, r#"{"id": 7}"#),
        page("/count", 200, r#"{"notes": 4}"#),
        page("/notes/7", 200, "{}"),
    ]);
    let mailbox = Mailbox::closed().open();
    let workspace = Workspace::with_skill(&site, "expect: [{output: n}]", STEPS);
    workspace.configure("recheck_after: 1s");
    workspace.write("schedules/rare.yaml", "cron: 0 0 29 2 *");
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    workspace.round();

    // Search could repair the renamed field, but each trial would leave a note.
    site.change([
        page("/count", 200, r#"{"total": 4}"#),
        page("/notes/7", 403, "{}"),
    ]);
    workspace.round();
    assert_eq!(
        site.count("^POST"),
        3,
        "the pass, the failure and its confirmation"
    );
    let [alert] = &mailbox.mail()[..] else {
        panic!("{:?}", mailbox.mail())
    };
    assert!(alert.text.contains("cleanup step"), "{}", alert.text);

    std::thread::sleep(std::time::Duration::from_millis(1500));
    workspace.run_json(&["serve", "--once"]);
    assert_eq!(site.count("^POST"), 3, "there is no early recheck");
}
