//! `mail` steps, with Dovecot.

use axum::Router;
use axum::response::Html;
use axum::routing::get;
use tokio::runtime::Runtime;

use crate::exports::{export_test, run_playwright};
use crate::support::imap::{ImapServer, PASSWORD, deliver};
use crate::support::{Workspace, assert_contains, serve, string};

const ADDRESS: &str = "checks@example.com";

const STEPS: &str = r#"
  - open: /
  - click: link "Send a code"
  - {mail: checks@example.com, subject: your code, pattern: '\b(\d{6})\b', as: code, timeout: 5s}
"#;

/// Returns a site that sends these messages, and a workspace whose skill expects the code 204817.
fn workspace_for(server: &ImapServer, messages: &'static [[&str; 3]]) -> (Runtime, Workspace) {
    let maildir = server.maildir();
    deliver(
        &maildir,
        ADDRESS,
        "Your code",
        "From an earlier run: 111111",
    );

    let send = async move || {
        for [to, subject, html] in messages {
            deliver(&maildir, to, subject, html);
        }
        Html("<p>Sent")
    };
    let routes = Router::new()
        .route("/", get(Html("<a href=/send>Send a code</a>")))
        .route("/send", get(send));
    let (url, site) = serve(routes);

    let mut workspace = Workspace::new();
    workspace.set_env("SITE", &url);
    workspace.set_env("MAIL_PASSWORD", PASSWORD);
    workspace.add_skill("job", "expect: [{output: code, equals: '204817'}]", STEPS);
    (site, workspace)
}

fn use_mailbox(workspace: &Workspace, server: &ImapServer, url: &str) {
    let account = r#"user: checks, password: "{{ secret.MAIL_PASSWORD }}""#;
    let ca_file = server.ca_file();
    workspace.configure(&format!(
        "mailbox: {{imap: '{url}', {account}}}\nca_file: {}",
        ca_file.display()
    ));
}

const MESSAGES: [[&str; 3]; 3] = [
    [
        ADDRESS,
        "Your code",
        "<style>p {color: #333333}</style><p>It is <b>204817</b>.",
    ],
    [ADDRESS, "Offers", "Use 222222"],
    ["other@example.com", "Your code", "333333"],
];

#[test]
fn the_code_comes_from_this_runs_message_over_either_kind_of_tls() {
    let server = ImapServer::start(true);
    let (_site, workspace) = workspace_for(&server, &MESSAGES);

    for url in [
        format!("imaps://127.0.0.1:{}", server.tls_port),
        format!("imap://127.0.0.1:{}", server.plain_port),
    ] {
        use_mailbox(&workspace, &server, &url);
        let run = workspace.check().json();
        assert_eq!(run["verdict"], "pass", "{url}: {run}");
    }
    assert!(workspace.state_files_with(PASSWORD).is_empty());
}

#[test]
fn a_message_from_before_the_run_does_not_count() {
    let server = ImapServer::start(true);
    let (_site, workspace) = workspace_for(&server, &[]);
    use_mailbox(
        &workspace,
        &server,
        &format!("imaps://127.0.0.1:{}", server.tls_port),
    );

    let run = workspace.check().json();
    assert_eq!(run["cause"], "wrong_result", "{run}");
    assert_contains(string(&run["message"]), "no message to checks@example.com");
}

#[test]
fn the_password_is_sent_unencrypted_only_if_the_settings_say_so() {
    let server = ImapServer::start(false);
    let (_site, workspace) = workspace_for(&server, &MESSAGES);
    let url = format!("imap://127.0.0.1:{}", server.plain_port);

    use_mailbox(&workspace, &server, &url);
    let run = workspace.check().json();
    assert_eq!(run["cause"], "config", "{run}");
    assert_contains(string(&run["message"]), "the password was not sent");

    use_mailbox(&workspace, &server, &format!("{url}?tls=none"));
    assert_eq!(workspace.check().json()["verdict"], "pass");
}

#[test]
fn validate_reports_a_mail_step_with_no_mailbox() {
    let workspace = Workspace::new();
    workspace.add_skill("job", "expect: [{output: code}]", STEPS);
    workspace
        .run_text(&["validate"])
        .assert_fails_with(2, "`mail` has no account to read");
}

#[test]
fn an_exported_test_reads_the_same_message() {
    let server = ImapServer::start(false);
    let (_site, mut workspace) = workspace_for(&server, &MESSAGES);
    let url = format!(
        "imap://checks:{PASSWORD}@127.0.0.1:{}?tls=none",
        server.plain_port
    );
    workspace.set_env("MAILBOX_URL", &url);

    assert_eq!(export_test(&workspace, "job").code, 0);
    let packages = concat!(env!("CARGO_MANIFEST_DIR"), "/node_modules");
    std::os::unix::fs::symlink(packages, workspace.root.join("node_modules")).unwrap();

    let playwright = run_playwright(&workspace);
    assert_eq!(playwright.passed, [true], "{:#}", playwright.report);
}
