//! The browser's own life, and the ways to it: remote, headed, through a proxy, with a private CA.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::json;

use crate::support::{
    Page, Running, Screen, Site, Workspace, eventually, free_port, processes_in, serve,
};

fn page(body: &str) -> [(String, Page); 1] {
    [("/".to_owned(), Page::Html(body.to_owned()))]
}

fn profiles(workspace: &Workspace) -> usize {
    let entries = std::fs::read_dir(workspace.scratch.path())
        .unwrap()
        .flatten();
    entries
        .filter(|entry| {
            entry
                .file_name()
                .to_string_lossy()
                .starts_with("skillkeeper-browser-")
        })
        .count()
}

#[test]
fn nothing_outlives_a_kill_and_the_next_start_removes_the_profile() {
    let site = Site::new(page("<p>Shop"));
    let workspace = Workspace::with_skill(
        &site,
        "step_timeout: 100s\nexpect: [{see: Sale}]",
        "- open: /\n",
    );
    let check = workspace.start(&["check"]);
    eventually("the visit", || site.count("^GET / ?") > 0);
    drop(check);
    eventually("the browser's end", || {
        processes_in(workspace.scratch.path()).is_empty()
    });
    assert_eq!(profiles(&workspace), 1);
    site.change(page("<p>Sale"));
    assert_eq!(
        (workspace.run_json(&["check"]).code, profiles(&workspace)),
        (0, 0)
    );
}

#[test]
fn a_browser_that_dies_is_replaced() {
    let site = Site::new(page("<p>Shop"));
    let workspace = Workspace::with_skill(
        &site,
        "step_timeout: 100s\nexpect: [{see: Sale}]",
        "- open: /\n",
    );
    let mut check = workspace.start(&["check"]);
    eventually("the visit", || site.count("^GET /favicon|^GET /\n") > 0);
    site.change(page("<p>Sale"));
    for (id, _) in processes_in(workspace.scratch.path())
        .iter()
        .filter(|(_, name)| name.starts_with("chrom"))
    {
        let _ = kill_process(Pid::from_raw(*id).unwrap(), Signal::KILL);
    }
    assert!(check.0.wait().unwrap().success());
    assert_eq!(workspace.run_json(&["history"]).json()["verdict"], "flaky");
}

#[test]
fn a_remote_browser_serves_without_our_flags() {
    let site = Site::new(page(
        "<table><tr><th>Room<tr><td>Loft</table><button aria-label=Book onclick=\"this.after('Booked')\">+</button>",
    ));
    let mut workspace = Workspace::with_skill(
        &site,
        "expect: [{see: Booked}]",
        "- open: /\n- wait: cell under \"Room\"\n- click: button \"Book\"\n",
    );
    let mut command = Command::new("chromium");
    command.args([
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--disable-component-update",
        "--remote-debugging-port=0",
    ]);
    command
        .arg(format!(
            "--user-data-dir={}/remote",
            workspace.scratch.path().display()
        ))
        .process_group(0)
        .stderr(Stdio::piped());
    let mut remote = Running::start(command.env("TMPDIR", workspace.scratch.path()));
    let mut said = BufReader::new(remote.0.stderr.take().unwrap()).lines();
    let address = said
        .find_map(|line| {
            Some(
                line.ok()?
                    .strip_prefix("DevTools listening on ")?
                    .to_owned(),
            )
        })
        .unwrap();
    workspace.env.insert("SKILLKEEPER_BROWSER".into(), address);
    let reply = workspace.run_json(&["check"]);
    kill_process_group(Pid::from_child(&remote.0), Signal::KILL).unwrap();
    assert_eq!(reply.json()["verdict"], "pass", "{reply:?}");
}

#[test]
fn login_saves_what_a_window_holds_and_headed_runs_use_it() {
    let site = Site::new(page(
        "<p>Hello {{ user }}<script>document.cookie = 'user=ada'; localStorage.a = 1; fetch('/ready')</script>",
    ));
    let mut workspace = Workspace::with_skill(
        &site,
        "session: shop\nexpect: [{see: Hello ada}]",
        "- open: /\n",
    );
    let _screen = Screen::of(&mut workspace);

    let mut login = Running::start(
        workspace
            .command(&["login", "shop"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null()),
    );
    eventually("the sign-in", || site.count("^GET /ready") == 1);
    login.0.stdin.take().unwrap().write_all(b"\n").unwrap();
    assert!(login.0.wait().unwrap().success());
    let state = workspace.run_json(&["sessions", "export", "shop"]).json();
    assert_eq!(
        state["origins"][0]["localStorage"],
        json!([{"name": "a", "value": "1"}])
    );
    assert_eq!(
        workspace.run_json(&["check", "--headed"]).json()["verdict"],
        "pass"
    );
}

#[test]
fn a_proxy_gets_its_credentials_and_a_dead_one_is_our_own_trouble() {
    let proxy = async |headers: HeaderMap| match headers.get("proxy-authorization") {
        Some(given) if given == "Basic YWRhOndyZW4vNTU=" => {
            ([("content-type", "text/html")], "<p>Through the proxy").into_response()
        }
        _ => (
            StatusCode::PROXY_AUTHENTICATION_REQUIRED,
            [("proxy-authenticate", "Basic realm=\"p\"")],
        )
            .into_response(),
    };
    let ((address, server), site) = (serve(Router::new().fallback(proxy)), Site::new([]));
    let mut workspace = Workspace::with_skill(
        &site,
        "expect: [{see: Through the proxy}]",
        "- open: /\n- request: /\n",
    );
    workspace.env.insert("PROXY_WORD".into(), "wren/55".into());
    workspace.write(
        "skillkeeper.yaml",
        &format!(
            "proxy: \"{}\"",
            address.replace("://", "://ada:{{ secret.PROXY_WORD }}@")
        ),
    );
    let reply = workspace.run_json(&["check"]);
    assert_eq!((reply.code, site.requests().len()), (0, 0), "{reply:?}");
    drop(server);
    assert_eq!(workspace.run_json(&["check"]).json()["cause"], "offline");
}

#[test]
fn a_private_ca_is_trusted_and_a_certificate_near_its_end_is_a_warning() {
    let mut workspace = Workspace::new();
    let openssl = |words: &str| {
        let mut command = Command::new("openssl");
        command
            .args(words.split(' '))
            .current_dir(&workspace.root)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command
    };
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes";
    let leaf = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -CA ca.pem -CAkey ca.key";
    assert!(
        openssl(&format!(
            "{request} -days 90 -subj /CN=ca -keyout ca.key -out ca.pem"
        ))
        .status()
        .unwrap()
        .success()
    );
    assert!(
        openssl(&format!(
            "{request} -days 3 -subj /CN=site {leaf} -keyout site.key -out site.pem"
        ))
        .status()
        .unwrap()
        .success()
    );
    let port = free_port();
    let _server = Running::start(&mut openssl(&format!(
        "s_server -accept 127.0.0.1:{port} -cert site.pem -key site.key -www"
    )));
    eventually("the server's start", || {
        std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
    });

    workspace
        .env
        .insert("SITE".into(), format!("https://127.0.0.1:{port}"));
    workspace.add_skill("page", "expect: [{see: Ciphers}]", "- open: /\n");
    workspace.add_skill("call", "expect: [{see: Ciphers}]", "- request: /\n");
    // This server takes one connection at a time.
    let results = |workspace: &Workspace, field: &str| {
        ["page", "call"].map(|skill| workspace.run_json(&["check", skill]).json()[field].clone())
    };
    assert_eq!(results(&workspace, "cause"), ["site_down", "site_down"]);
    workspace.write("skillkeeper.yaml", "ca_file: ca.pem");
    assert_eq!(
        results(&workspace, "warnings"),
        [json!(["certificate"]), json!(["certificate"])]
    );
}

#[test]
fn a_snap_gets_its_profile_in_the_folder_that_it_shares_with_us() {
    let site = Site::new(page("<p>Shop"));
    let mut workspace = Workspace::with_skill(&site, "expect: [{see: Shop}]", "- open: /\n");
    let launcher = "#!/bin/sh\n# Stands in for /snap/bin/chromium\necho \"$@\" > \"$HOME/flags\"\nexec chromium \"$@\"\n";
    workspace.write("launcher", launcher);
    let path = workspace.root.join("launcher");
    std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let home = workspace.root.to_str().unwrap().to_owned();
    workspace.env.extend([
        ("HOME".into(), home.clone()),
        ("SKILLKEEPER_BROWSER".into(), path.to_str().unwrap().into()),
    ]);

    assert_eq!(workspace.run_json(&["check"]).json()["verdict"], "pass");
    assert!(
        workspace
            .read("flags")
            .contains(&format!("--user-data-dir={home}/snap/chromium/common/"))
    );
}
