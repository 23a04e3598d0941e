//! Saved sessions, and the cookies that a site renews in them.

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{Page, Site, Workspace, eventually};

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

/// Starts a run that renews a cookie and then hangs, ends it with SIGTERM, and returns the session.
fn session_after_sigterm(command: &[&str], steps: &str, settings: &str) -> Value {
    let renewal = "visit=renewed; Max-Age=9000";
    let redirect = Page::new(302, "")
        .with_header("location", "/slow")
        .with_header("set-cookie", renewal);
    let site = Site::new([
        (
            "/",
            page_with_cookie(
                "<p>Shop<script>localStorage.theme = 'dark'</script>",
                renewal,
            ),
        ),
        ("/redirect", redirect),
        ("/slow", Page::ok("<p>Shop").hanging()),
    ]);
    let contract = "session: shop\nstep_timeout: 1m\nexpect: [{see: Shop}]";
    let mut workspace = Workspace::with_skill(&site, contract, steps);
    workspace.set_env("SESSION_KEY", "k7Qm2Zx9RbV4nLs8TcW3yHd6Pf1Ja5Ug");
    workspace.configure(settings);

    let mut process = workspace.start(command);
    eventually("the request that hangs", || {
        site.count_requests("^GET /slow") > 0
    });
    process.signal(Signal::TERM);
    process.wait();
    workspace.run_json(&["sessions", "export", "shop"]).json()
}

#[test]
fn a_cookie_that_was_renewed_before_sigterm_is_kept() {
    for steps in ["- open: /\n- open: /slow\n", "- request: /redirect\n"] {
        let session = session_after_sigterm(&["run", "job"], steps, "");
        assert_eq!(session["cookies"][0]["value"], "renewed", "{steps}");
    }
}

#[test]
fn a_daemon_keeps_the_session_of_a_check_that_it_cancels() {
    let session = session_after_sigterm(
        &["serve", "--listen", "127.0.0.1:0"],
        "- open: /\n- open: /slow\n",
        "session_key: '{{ secret.SESSION_KEY }}'",
    );
    assert_eq!(session["cookies"][0]["value"], "renewed");
    assert_eq!(session["origins"][0]["localStorage"][0]["value"], "dark");
}

#[test]
fn a_session_keeps_indexed_db_and_session_storage() {
    let count_visits = r#"<body><script>
        sessionStorage.visits = Number(sessionStorage.visits ?? 0) + 1;
        const opening = indexedDB.open("app", 3);
        opening.onupgradeneeded = () => opening.result.createObjectStore("visits", { autoIncrement: true });
        opening.onsuccess = () => {
          const transaction = opening.result.transaction("visits", "readwrite");
          transaction.objectStore("visits").add({ at: new Date() });
          const all = transaction.objectStore("visits").getAll();
          transaction.oncomplete = () => {
            const dated = all.result.filter((visit) => visit.at instanceof Date);
            document.body.innerHTML = `<h1>${sessionStorage.visits} and ${dated.length}</h1>`;
          };
        };
        </script>"#;
    let site = Site::with_home(200, count_visits);
    let steps = "- open: /\n- {read: heading, as: visits}\n";
    let workspace = Workspace::with_skill(&site, "session: app\nexpect: [{output: visits}]", steps);

    for expected in ["1 and 1", "2 and 2"] {
        assert_eq!(workspace.check().json()["outputs"]["visits"], expected);
    }
}
