//! Repairs that need the daemon, a second skill or a WebSocket. `tests/cases/` has the others.

use std::net::TcpListener;
use std::sync::Arc;
use std::thread;

use async_tungstenite::tungstenite;
use parking_lot::Mutex;

use crate::support::{Page, Site, Workspace, assert_contains, string};

const SEES_QUEUED: &str = "step_timeout: 1s\nexpect: [{see: Queued}]";

/// Returns the text of the patch that waits for the workspace's first skill.
fn proposed_patch(workspace: &Workspace) -> String {
    let status = &workspace.status().json_lines()[0];
    workspace.read(string(&status["proposal"]["location"]))
}

/// Starts a WebSocket server that answers each message. Returns its URL, and what it has received.
fn start_socket_server() -> (String, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("ws://{}", listener.local_addr().unwrap());
    let received = Arc::<Mutex<Vec<String>>>::default();

    let log = Arc::clone(&received);
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let log = Arc::clone(&log);
            thread::spawn(move || {
                let mut socket = tungstenite::accept(stream).ok()?;
                while let tungstenite::Message::Text(text) = socket.read().ok()? {
                    log.lock().push(text.to_string());
                    socket.send("Queued".into()).ok()?;
                }
                Some(())
            });
        }
    });
    (url, received)
}

#[test]
fn a_websocket_message_leaves_only_if_the_old_step_sent_it() {
    let (url, received) = start_socket_server();
    let page = |name: &str, verb: &str| {
        format!(
            "<button id=go disabled>{name}</button><script>const socket = new WebSocket('{url}');\
             socket.onopen = () => go.disabled = false;\
             socket.onmessage = (event) => go.after(event.data);\
             go.onclick = () => socket.send(JSON.stringify({{type: '{verb}'}}));</script>"
        )
    };
    let site = Site::with_home(200, &page("Track", "track"));
    let steps = "- open: /\n- click: button \"Track\"\n";
    let workspace = Workspace::with_skill(&site, SEES_QUEUED, steps);
    assert_eq!(workspace.check().code, 0);

    site.set_home(200, &page("Follow up", "reroute"));
    let outcome = workspace.run_json(&["heal", "job"]).json();
    assert_eq!(outcome["result"], "not_repaired");
    assert_eq!(*received.lock(), [r#"{"type":"track"}"#]);

    site.set_home(200, &page("Follow up", "track"));
    let outcome = workspace.run_json(&["heal", "job"]).json();
    assert_eq!(outcome["result"], "repaired");
}

#[test]
fn an_open_proposal_is_tried_again_under_the_guard() {
    let form = |name: &str, action: &str| {
        format!(
            "<form method=post action=/jobs><button name=do value={action}>{name}</button></form>"
        )
    };
    let site = Site::with_home(200, &form("Hold", "hold"));
    site.set_page("/jobs", Page::ok("<h1>Queued</h1>"));
    let steps = "- open: /\n- click: button \"Hold\"\n";
    let workspace = Workspace::with_skill(&site, SEES_QUEUED, steps);
    workspace.serve_once();

    site.set_home(200, &form("Keep", "hold"));
    workspace.serve_once();
    assert_contains(&proposed_patch(&workspace), "button \"Keep\"");

    site.set_home(200, &(form("Keep", "ship") + "<a href=/help>Help</a>"));
    workspace.serve_once();
    assert_eq!(site.count_requests("do=ship"), 0);
    assert!(workspace.status().json()["proposal"].is_null());
}

#[test]
fn a_change_that_was_proven_for_another_skill_is_tried_first() {
    let site = Site::with_home(200, "<a href=/list>Queue</a>");
    site.set_page("/list", Page::ok("<h1>Queued</h1>"));
    let steps = "- open: /\n- click: link \"Queue\"\n";
    let workspace = Workspace::with_skill(&site, SEES_QUEUED, steps);
    workspace.serve_once();

    site.set_home(200, "<a href=/list>Backlog</a>");
    workspace.serve_once();

    site.set_home(200, "<a href=/list>Queue</a>");
    workspace.add_skill("other", SEES_QUEUED, steps);
    assert_eq!(workspace.run_json(&["check", "other"]).code, 0);

    site.set_home(200, "<a href=/list>Backlog</a>");
    let output = workspace.run_text(&["heal", "other"]);
    assert_contains(&output.stdout, "has changed as it did for job");
}

#[test]
fn the_daemon_proposes_the_repair_of_a_cleanup_while_the_skill_passes() {
    let saved = |name: &str| {
        Page::ok(&format!(
            "<h1>Queued</h1><p>{{{{ title }}}}<form method=post action=/drop><button>{name}</button></form>"
        ))
    };
    let form = "<form method=post action=/notes><input name=title aria-label=Title><button>Add</button></form>";
    let site = Site::new([
        ("/", Page::ok(form)),
        ("/notes", saved("Delete")),
        ("/drop", Page::ok("<h1>Gone</h1>")),
    ]);
    let steps = "- open: /\n\
        - {fill: label \"Title\", with: 'Test {{ run.id }}'}\n\
        - click: button \"Add\"\n\
        cleanup:\n\
        - click: button \"Delete\"\n";
    let workspace = Workspace::with_skill(&site, SEES_QUEUED, steps);
    workspace.serve_once();

    site.set_page("/notes", saved("Remove"));
    workspace.serve_once();
    assert_eq!(workspace.status().json()["state"], "up");
    assert_contains(&proposed_patch(&workspace), "+- click: button \"Remove\"");
    assert_eq!(
        site.count_requests("^POST /notes") - site.count_requests("^POST /drop"),
        1,
        "only the check whose cleanup failed leaves its record"
    );
}
