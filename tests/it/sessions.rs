//! Saved sessions, and the cookies that a site renews in them.

use serde_json::{Value, json};

use crate::support::{Page, Site, Workspace};

fn setting(cookie: &str, body: &str) -> [(String, Page); 1] {
    let headers = [("set-cookie".to_owned(), cookie.to_owned())].into();
    [(
        "/".to_owned(),
        Page::Full {
            body: body.into(),
            status: None,
            headers,
            delay_ms: 0,
        },
    )]
}

fn cookie_in(workspace: &Workspace) -> Value {
    workspace.run_json(&["sessions", "export", "shop"]).json()["cookies"][0].clone()
}

#[test]
fn a_cookie_that_was_renewed_in_a_failed_run_is_kept() {
    for steps in ["- open: /\n", "- request: /\n"] {
        let site = Site::new(setting("visit=first; Max-Age=9000", "<p>Shop"));
        let workspace = Workspace::with_skill(
            &site,
            "session: shop\nstep_timeout: 1s\nexpect: [{see: Shop}]",
            steps,
        );
        assert_eq!(workspace.run_json(&["check"]).code, 0);
        site.change(setting("visit=second; Max-Age=9000", "<p>Closed"));
        assert_eq!(workspace.run_json(&["check"]).code, 1);
        assert_eq!(cookie_in(&workspace)["value"], "second", "{steps}");
    }
}

#[test]
fn a_partitioned_cookie_keeps_its_partition() {
    let site = Site::new(setting(
        "visit=first; Max-Age=9000; Secure; SameSite=None; Partitioned",
        "<p>Shop",
    ));
    let workspace =
        Workspace::with_skill(&site, "session: shop\nexpect: [{see: Shop}]", "- open: /\n");
    assert_eq!(workspace.run_json(&["check"]).code, 0);

    site.change(Page::front(200, "<p>Shop"));
    assert_eq!(workspace.run_json(&["check"]).code, 0);
    assert_eq!(site.count("^GET /\n.*cookie: visit=first"), 1);
    assert_eq!(
        cookie_in(&workspace)["partitionKey"],
        json!("http://127.0.0.1")
    );
}
