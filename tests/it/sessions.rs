//! Saved sessions, and the cookies that a site renews in them.

use serde_json::Value;

use crate::support::{Page, Site, Workspace};

fn page_with_cookie(body: &str, cookie: &str) -> Page {
    Page::ok(body).with_header("set-cookie", cookie)
}

fn saved_cookie(workspace: &Workspace) -> Value {
    let session = workspace.run_json(&["sessions", "export", "shop"]).json();
    session["cookies"][0].clone()
}

#[test]
fn a_cookie_that_was_renewed_in_a_failed_run_is_kept() {
    let contract = "session: shop\nstep_timeout: 1s\nexpect: [{see: Shop}]";

    for steps in ["- open: /\n", "- request: /\n"] {
        let site = Site::new([(
            "/",
            page_with_cookie("<p>Shop", "visit=first; Max-Age=9000"),
        )]);
        let workspace = Workspace::with_skill(&site, contract, steps);
        assert_eq!(workspace.check().code, 0);

        site.set_page(
            "/",
            page_with_cookie("<p>Closed", "visit=second; Max-Age=9000"),
        );
        assert_eq!(workspace.check().code, 1);
        assert_eq!(saved_cookie(&workspace)["value"], "second", "{steps}");
    }
}

#[test]
fn a_partitioned_cookie_keeps_its_partition() {
    let cookie = "visit=first; Max-Age=9000; Secure; SameSite=None; Partitioned";
    let site = Site::new([("/", page_with_cookie("<p>Shop", cookie))]);
    let contract = "session: shop\nexpect: [{see: Shop}]";
    let workspace = Workspace::with_skill(&site, contract, "- open: /\n");
    assert_eq!(workspace.check().code, 0);

    site.set_home(200, "<p>Shop");
    assert_eq!(workspace.check().code, 0);
    assert_eq!(site.count_requests("^GET /\n.*cookie: visit=first"), 1);
    assert_eq!(saved_cookie(&workspace)["partitionKey"], "http://127.0.0.1");
}
