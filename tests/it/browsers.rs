//! The browser's lifetime, and its setups: remote, headed, through a proxy, with a private CA.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::json;

use crate::support::certificates::{openssl, write_certificates};
use crate::support::{
    ChildGuard, Screen, Site, Workspace, assert_contains, eventually, free_port, is_listening,
    processes_in, serve,
};

/// Keeps a check busy until the page says "Sale".
const WAITS_FOR_SALE: &str = "step_timeout: 100s\nexpect: [{see: Sale}]";

fn count_browser_profiles(workspace: &Workspace) -> usize {
    let entries = fs::read_dir(workspace.scratch.path()).unwrap();
    entries
        .flatten()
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
    let site = Site::with_home(200, "<p>Shop");
    let workspace = Workspace::with_skill(&site, WAITS_FOR_SALE, "- open: /\n");
    let check = workspace.start(&["check"]);
    eventually("the visit", || site.count_requests("^GET / ?") > 0);

    drop(check);
    eventually("the browser's end", || {
        processes_in(workspace.scratch.path()).is_empty()
    });
    assert_eq!(count_browser_profiles(&workspace), 1);

    site.set_home(200, "<p>Sale");
    assert_eq!(workspace.check().code, 0);
    assert_eq!(count_browser_profiles(&workspace), 0);
}

#[test]
fn a_browser_that_dies_is_replaced() {
    let site = Site::with_home(200, "<p>Shop");
    let workspace = Workspace::with_skill(&site, WAITS_FOR_SALE, "- open: /\n");
    let mut check = workspace.start(&["check"]);
    eventually("the visit", || {
        site.count_requests("^GET /favicon|^GET /\n") > 0
    });

    site.set_home(200, "<p>Sale");
    for process in processes_in(workspace.scratch.path()) {
        if process.name.starts_with("chrom") {
            let _ = kill_process(process.id, Signal::KILL);
        }
    }

    assert!(check.wait().success());
    assert_eq!(workspace.history().json()["verdict"], "flaky");
}

#[test]
fn a_remote_browser_works_without_our_flags() {
    let page = "<table><tr><th>Room<tr><td>Loft</table>\
        <button aria-label=Book onclick=\"this.after('Booked')\">+</button>";
    let steps = "- open: /\n- wait: cell under \"Room\"\n- click: button \"Book\"\n";
    let site = Site::with_home(200, page);
    let mut workspace = Workspace::with_skill(&site, "expect: [{see: Booked}]", steps);

    let profile = workspace.scratch_path("remote");
    let mut browser = ChildGuard::spawn(
        Command::new("chromium")
            .args(["--headless", "--no-sandbox"])
            .args([
                "--disable-background-networking",
                "--disable-component-update",
            ])
            .arg("--remote-debugging-port=0")
            .arg(format!("--user-data-dir={}", profile.display()))
            .env("TMPDIR", workspace.scratch.path())
            .process_group(0)
            .stderr(Stdio::piped()),
    );
    let mut log = BufReader::new(browser.child.stderr.take().unwrap()).lines();
    let devtools_url = loop {
        let line = log.next().unwrap().unwrap_or_default();
        if let Some(url) = line.strip_prefix("DevTools listening on ") {
            break url.to_owned();
        }
    };

    workspace.set_env("SKILLKEEPER_BROWSER", &devtools_url);
    let output = workspace.check();
    kill_process_group(Pid::from_child(&browser.child), Signal::KILL).unwrap();
    assert_eq!(output.json()["verdict"], "pass", "{output:?}");
}

#[test]
fn login_saves_what_a_window_holds_and_headed_runs_use_it() {
    let page = "<p>Hello {{ user }}\
        <script>document.cookie = 'user=ada'; localStorage.a = 1; fetch('/ready')</script>";
    let site = Site::with_home(200, page);
    let contract = "session: shop\nexpect: [{see: Hello ada}]";
    let mut workspace = Workspace::with_skill(&site, contract, "- open: /\n");
    let _screen = Screen::start_for(&mut workspace);

    let mut command = workspace.command(&["login", "shop"]);
    let mut login = ChildGuard::spawn(command.stdin(Stdio::piped()).stdout(Stdio::null()));
    eventually("the sign-in", || site.count_requests("^GET /ready") == 1);
    login.child.stdin.take().unwrap().write_all(b"\n").unwrap();
    assert!(login.wait().success());

    let session = workspace.run_json(&["sessions", "export", "shop"]).json();
    assert_eq!(
        session["origins"][0]["localStorage"],
        json!([{"name": "a", "value": "1"}])
    );
    let run = workspace.run_json(&["check", "--headed"]).json();
    assert_eq!(run["verdict"], "pass");
}

/// Answers every request itself, for the user `ada` with the password `wren/55`.
async fn proxy(headers: HeaderMap) -> Response {
    let credentials = headers.get("proxy-authorization");
    if credentials.is_some_and(|given| given == "Basic YWRhOndyZW4vNTU=") {
        return ([("content-type", "text/html")], "<p>Through the proxy").into_response();
    }
    let challenge = [("proxy-authenticate", "Basic realm=\"p\"")];
    (StatusCode::PROXY_AUTHENTICATION_REQUIRED, challenge).into_response()
}

#[test]
fn a_proxy_gets_its_credentials_and_a_dead_one_means_that_we_are_offline() {
    let (proxy_url, proxy_server) = serve(Router::new().fallback(proxy));
    let site = Site::empty();
    let contract = "expect: [{see: Through the proxy}]";
    let mut workspace = Workspace::with_skill(&site, contract, "- open: /\n- request: /\n");
    workspace.set_env("PROXY_WORD", "wren/55");
    let proxy_url = proxy_url.replace("://", "://ada:{{ secret.PROXY_WORD }}@");
    workspace.write("skillkeeper.yaml", &format!("proxy: \"{proxy_url}\""));

    let output = workspace.check();
    assert_eq!(output.code, 0, "{output:?}");
    assert_eq!(site.requests().len(), 0);

    drop(proxy_server);
    assert_eq!(workspace.check().json()["cause"], "offline");
}

/// Starts an HTTPS server whose certificate lasts three days, and is signed by a new `ca.pem`.
fn start_https_server(workspace: &Workspace, flags: &str) -> (ChildGuard, u16) {
    write_certificates(&workspace.root);

    let port = free_port();
    let arguments =
        format!("s_server -accept 127.0.0.1:{port} -cert site.pem -key site.key {flags}");
    let server = ChildGuard::spawn(&mut openssl(&workspace.root, &arguments));
    eventually("the server's start", || is_listening(port));
    (server, port)
}

#[test]
fn a_private_ca_is_trusted_and_a_certificate_near_its_end_is_a_warning() {
    let mut workspace = Workspace::new();
    let (_server, port) = start_https_server(&workspace, "-www");
    workspace.set_env("SITE", &format!("https://127.0.0.1:{port}"));
    workspace.add_skill("page", "expect: [{see: Ciphers}]", "- open: /\n");
    workspace.add_skill("call", "expect: [{see: Ciphers}]", "- request: /\n");

    // The server takes one connection at a time, so each skill is checked alone.
    let check = |skill: &str| workspace.run_json(&["check", skill]).json();
    assert_eq!(check("page")["cause"], "site_down");
    assert_eq!(check("call")["cause"], "site_down");

    workspace.write("skillkeeper.yaml", "ca_file: ca.pem");
    assert_eq!(check("page")["warnings"], json!(["certificate"]));
    assert_eq!(check("call")["warnings"], json!(["certificate"]));
}

#[test]
fn a_client_certificate_is_shown_to_a_site_that_demands_one() {
    let mut workspace = Workspace::new();
    let (_server, port) = start_https_server(&workspace, "-www -Verify 1 -CAfile ca.pem");
    workspace.set_env("SITE", &format!("https://127.0.0.1:{port}"));
    workspace.set_env("CLIENT_KEY", &workspace.read("client.key"));
    workspace.configure("ca_file: ca.pem");
    workspace.write("skills/job/client.pem", &workspace.read("client.pem"));

    let expectation = "expect: [{see: CN=client}]";
    let certificate = r#"client_certificate: {cert: client.pem, key: "{{ secret.CLIENT_KEY }}"}"#;
    for steps in ["- open: /\n", "- request: /\n"] {
        workspace.add_skill("job", expectation, steps);
        let run = workspace.check().json();
        assert_eq!(run["cause"], "blocked", "{run}");

        workspace.add_skill(
            "job",
            &format!("secrets: [CLIENT_KEY]\n{certificate}\n{expectation}"),
            steps,
        );
        let run = workspace.check().json();
        assert_eq!(run["verdict"], "pass", "{run}");
    }
}

#[test]
fn a_snap_gets_its_profile_in_the_folder_that_it_shares_with_us() {
    let site = Site::with_home(200, "<p>Shop");
    let mut workspace = Workspace::with_skill(&site, "expect: [{see: Shop}]", "- open: /\n");

    let script = "#!/bin/sh\n\
        # Stands in for /snap/bin/chromium\n\
        echo \"$@\" > \"$HOME/flags\"\n\
        exec chromium \"$@\"\n";
    workspace.write("launcher", script);
    let launcher = workspace.root.join("launcher");
    fs::set_permissions(&launcher, PermissionsExt::from_mode(0o755)).unwrap();

    let home = workspace.root.to_str().unwrap().to_owned();
    workspace.set_env("HOME", &home);
    workspace.set_env("SKILLKEEPER_BROWSER", launcher.to_str().unwrap());

    assert_eq!(workspace.check().json()["verdict"], "pass");
    assert_contains(
        &workspace.read("flags"),
        &format!("--user-data-dir={home}/snap/chromium/common/"),
    );
}

#[test]
fn with_no_browser_on_the_path_playwrights_is_used_or_the_error_says_how_to_get_one() {
    let site = Site::with_home(200, "<p>Sale");
    let mut workspace = Workspace::with_skill(&site, WAITS_FOR_SALE, "- open: /\n");
    let cache = workspace.scratch_path("cache");
    workspace.set_env("XDG_CACHE_HOME", cache.to_str().unwrap());
    for name in ["PATH", "PLAYWRIGHT_BROWSERS_PATH", "SKILLKEEPER_BROWSER"] {
        workspace.set_env(name, "");
    }

    let without_browser = workspace.check();
    assert_eq!(without_browser.code, 5, "{without_browser:?}");
    assert_contains(
        &format!("{without_browser:?}"),
        "npx playwright install chromium",
    );

    let download = cache.join("ms-playwright/chromium-1200");
    let program = download.join("chrome-linux64/chrome");
    let path = std::env::var("PATH").unwrap();
    fs::create_dir_all(program.parent().unwrap()).unwrap();
    fs::write(
        &program,
        format!("#!/bin/sh\nexport PATH='{path}'\nexec chromium \"$@\"\n"),
    )
    .unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    fs::write(download.join("INSTALLATION_COMPLETE"), "").unwrap();

    let with_browser = workspace.check();
    assert_eq!(with_browser.code, 0, "{with_browser:?}");
}
