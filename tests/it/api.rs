//! `/api/v1`, and who may use it.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use regex::Regex;
use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use crate::support::mailbox::Mailbox;
use crate::support::model::Model;
use crate::support::{
    ChildGuard, Page, Site, Workspace, assert_contains, assert_lacks, eventually, fetch,
    fetch_with_token, string,
};

/// A running daemon, and a client for it.
struct Api {
    port: u16,
    token: String,
    _daemon: ChildGuard,
}

#[derive(Debug)]
struct Response {
    status: u16,
    headers: HeaderMap,

    /// The body, or null if it is not JSON.
    json: Value,
}

impl Api {
    fn start(workspace: &Workspace) -> Self {
        let (daemon, port) = workspace.start_daemon();
        eventually("the daemon's start", || {
            fetch(port, "GET /healthz", "").is_some()
        });
        Self {
            port,
            token: workspace.api_token(),
            _daemon: daemon,
        }
    }

    /// Builds a request such as `GET /metrics`, with no credentials.
    fn anonymous(&self, request: &str) -> RequestBuilder {
        let (method, path) = request.split_once(' ').unwrap();
        let url = format!("http://127.0.0.1:{}{path}", self.port);
        let client = Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .unwrap();
        client.request(method.parse().unwrap(), url)
    }

    /// Builds a request with the owner's token.
    fn as_owner(&self, request: &str) -> RequestBuilder {
        self.anonymous(request).bearer_auth(&self.token)
    }

    fn get(&self, path: &str) -> Value {
        send(self.as_owner(&format!("GET /api/v1/{path}"))).json
    }

    /// Returns the length of the list at `path`.
    fn count(&self, path: &str) -> usize {
        self.get(path).as_array().unwrap().len()
    }

    fn post(&self, path: &str, body: Value) -> Response {
        send(self.as_owner(&format!("POST /api/v1/{path}")).json(&body))
    }
}

fn send(request: RequestBuilder) -> Response {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    runtime.block_on(async {
        let response = request.send().await.unwrap();
        Response {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            json: response.json().await.unwrap_or_default(),
        }
    })
}

fn status_of(request: RequestBuilder) -> u16 {
    send(request).status
}

/// Creates two skills, `job` and `shop/stock`, whose output is the length of their input.
fn shop() -> (Site, Workspace) {
    let site = Site::with_home(200, r#"{"units": {{ part | length }} }"#);
    let steps = "- {request: '/?part={{ part }}', read: {n: /units}}\n";
    let workspace =
        Workspace::with_skill(&site, "inputs: {part: Saw}\nexpect: [{output: n}]", steps);
    workspace.add_skill(
        "shop/stock",
        "inputs: {part: Saw}\ntags: [money]\nexpect: [{output: n}]",
        steps,
    );
    workspace.schedule_rarely();
    (site, workspace)
}

#[test]
fn a_callers_failure_starts_a_repair_and_every_response_fits_the_openapi_document() {
    let (site, workspace) = shop();
    let mailbox = Mailbox::started();
    workspace.configure("server: {public_url: 'https://keeper.test'}");
    workspace.write_channels(&mailbox.channels());
    let api = Api::start(&workspace);
    eventually("the first checks", || api.count("skills?state=up") == 2);

    let passed = api.post("skills/shop/stock/run", json!({"inputs": {"part": 12345}}));
    assert_eq!(passed.status, 200);
    assert_eq!(passed.json["outputs"], json!({"n": 5}));

    site.set_home(200, r#"{"count": {{ part | length }} }"#);
    let failed = api.post("skills/shop%2Fstock/run", json!({})).json;
    assert_eq!(failed["cause"], "drift");
    assert_eq!(failed["fallback"]["step"], 1);

    eventually("the message", || mailbox.has_mail());
    let skill = api.get("skills/shop/stock");
    let repair = &api.get("skills/shop/stock/repairs")[0];
    assert_contains(string(&repair["diff"]), "/count");
    assert_eq!(repair["proposal"], skill["proposal"]);

    let run_id = string(&skill["last_run_id"]);
    assert_contains(
        &mailbox.mail()[0].text,
        &format!("https://keeper.test/runs/{run_id}"),
    );
    assert_eq!(
        api.get(&format!("runs/{run_id}")),
        workspace.run_json(&["show", run_id]).json()
    );

    assert_responses_fit_openapi_document(&api, run_id, string(&repair["id"]));
}

/// Calls each documented path but those of files, and validates the response.
fn assert_responses_fit_openapi_document(api: &Api, run_id: &str, repair_id: &str) {
    let document = api.get("openapi.json");
    for (template, operations) in document["paths"].as_object().unwrap() {
        if template.ends_with("/{name}") {
            continue;
        }

        let path = template
            .replace("{id}", "shop/stock")
            .replace("{run}", run_id)
            .replace("{repair}", repair_id);
        let method = if operations.get("get").is_some() {
            "get"
        } else {
            "post"
        };
        let response = send(api.as_owner(&format!("{} {path}", method.to_uppercase())));

        // Nobody has requested this skill, so those paths answer with the form of an error.
        let status = if template.starts_with("/api/v1/requests/") {
            assert_eq!(response.status, 404);
            "default".to_owned()
        } else {
            response.status.to_string()
        };
        let documented = &operations[method]["responses"][status];
        let mut schema = documented["content"]["application/json"]["schema"].clone();
        assert!(schema.is_object(), "{template} gave {}", response.status);

        schema["components"] = document["components"].clone();
        if let Err(error) = jsonschema::validate(&schema, &response.json) {
            panic!("{template}: {error}");
        }
    }
}

#[test]
fn lists_are_filtered_and_paged() {
    let (_site, workspace) = shop();
    let api = Api::start(&workspace);
    eventually("the first checks", || api.count("runs") == 2);
    api.post("skills/job/check", json!({}));

    assert_eq!(count_by_paging(&api, "skills", "skill"), 2);
    assert_eq!(count_by_paging(&api, "runs", "run"), 3);
    assert_eq!(count_by_paging(&api, "skills/job/runs", "run"), 2);

    assert_eq!(api.count("skills?tag=money"), 1);
    assert_eq!(api.count("skills?q=SHOP+sto"), 1);
    assert_eq!(api.count("skills?state=down"), 0);
}

/// Follows a list's `Link` headers, one item a page, and fails if an id comes twice.
fn count_by_paging(api: &Api, list: &str, id_field: &str) -> usize {
    let mut ids = BTreeSet::new();
    let mut query = "?limit=1".to_owned();
    loop {
        let response = send(api.as_owner(&format!("GET /api/v1/{list}{query}")));
        let id = response.json[0][id_field].to_string();
        assert!(ids.insert(id), "{list} repeats an item");

        let Some(link) = response.headers.get("link") else {
            return ids.len();
        };
        query = link
            .to_str()
            .unwrap()
            .split(['<', '>'])
            .nth(1)
            .unwrap()
            .to_owned();
    }
}

#[test]
fn bad_requests_are_refused_with_a_reason() {
    let (_site, workspace) = shop();
    workspace.write(
        ".skillkeeper/evidence/run/page.html",
        "<script>alert(1)</script>",
    );
    let outside_evidence = workspace.root.join("skills/job/check.yaml");
    let link = workspace.root.join(".skillkeeper/evidence/run/link.txt");
    symlink(outside_evidence, link).unwrap();
    let api = Api::start(&workspace);

    let assert_refused = |path: &str, body: Value, status: u16, reason: &str| {
        let response = api.post(path, body);
        assert_eq!(response.status, status, "{response:?}");
        assert_contains(string(&response.json["message"]), reason);
    };
    let huge_input = json!({"inputs": {"part": "x".repeat(300_000)}});
    let file_site = json!({"goal": "Count", "site": "file:///etc"});
    let web_site = json!({"goal": "Count", "site": "http://127.0.0.1:9"});
    assert_refused("skills/none/run", json!({}), 404, "no skill");
    assert_refused("skills/job/run", json!({"input": {}}), 422, "unknown field");
    assert_refused("skills/job/run", huge_input, 413, "limit");
    assert_refused(
        "skills/job/pause",
        json!({"for": "soon"}),
        422,
        "not a length of time",
    );
    assert_refused("skills", file_site, 422, "not a web address");
    assert_refused("skills", web_site, 422, "needs a model");

    let wrong_method = api.as_owner("GET /api/v1/skills/job/run");
    assert_eq!(status_of(wrong_method), 405);
    let cross_origin = api
        .as_owner("POST /api/v1/skills/job/pause")
        .header("origin", "https://other.test");
    assert_eq!(status_of(cross_origin), 403);
    let wrong_host = api.as_owner("GET /").header("host", "rebound.test");
    assert_eq!(status_of(wrong_host), 403);

    let page = send(api.as_owner("GET /api/v1/evidence/run/page.html"));
    assert_eq!(page.headers["content-type"], "application/octet-stream");
    assert_eq!(page.headers["content-disposition"], "attachment");
    for path in [
        "run/link.txt",
        "run/..%2F..%2F.gitignore",
        "..%2F/.gitignore",
    ] {
        let request = api.as_owner(&format!("GET /api/v1/evidence/{path}"));
        assert_eq!(status_of(request), 404, "{path}");
    }

    eventually("the rate limit", || {
        (0..100).any(|_| fetch(api.port, "GET /healthz", "").is_none())
    });
}

#[test]
fn listening_beyond_loopback_needs_a_token_and_a_read_token_cannot_act() {
    const FULL_TOKEN: &str = "the-token-that-may-act";
    const READ_TOKEN: &str = "the-token-that-may-read";

    let (_site, mut workspace) = shop();
    let refusal = workspace.run_text(&["serve", "--listen", "0.0.0.0:0"]);
    refusal.assert_fails_with(2, "no token is set");
    refusal.assert_fails_with(2, "{{ secret.SKILLKEEPER_TOKEN }}");

    workspace.set_env("ACT", FULL_TOKEN);
    workspace.set_env("READ", READ_TOKEN);
    workspace.write(
        "skillkeeper.yaml",
        "server: {token: '{{ secret.ACT }}', read_token: '{{ secret.READ }}'}",
    );
    let api = Api::start(&workspace);

    let statuses = |request: &str| {
        [FULL_TOKEN, READ_TOKEN, "wrong"]
            .map(|token| status_of(api.anonymous(request).bearer_auth(token)))
    };
    assert_eq!(statuses("GET /metrics"), [200, 200, 401]);
    assert_eq!(statuses("GET /skills/job/badge.svg"), [200, 200, 401]);
    assert_eq!(statuses("POST /api/v1/skills/job/pause"), [200, 403, 401]);
}

#[test]
fn a_skill_that_is_asked_for_arrives_as_a_proposal_and_a_message() {
    let site = Site::with_home(200, "<dl><dt>In stock<dd>4</dl>");
    let mailbox = Mailbox::started();
    let workspace = Workspace::new();
    let model = Model::scripted(r#"doer: [[read: {target: '@"4"', as: units}, finish: {}]]"#);
    workspace.write_policy(&model.policy());
    workspace.write_channels(&mailbox.channels());
    let api = Api::start(&workspace);

    let accepted = api.post(
        "skills",
        json!({"goal": "Count the stock!", "site": site.url}),
    );
    assert_eq!(accepted.status, 202);
    assert_eq!(accepted.json, json!({"skill": "count-the-stock"}));
    eventually("the message", || {
        mailbox.subjects() == ["count-the-stock has a new route to review"]
    });

    let proposal = &api.get("workspace")["requests"][0]["proposal"];
    workspace.git(&["apply", string(&proposal["location"])]);
    let run = workspace.run_json(&["check", "count-the-stock"]).json();
    assert_eq!(run["outputs"]["units"], "4");
}

#[test]
fn by_default_only_the_owner_gets_in_and_signing_out_ends_the_session() {
    let (_site, workspace) = shop();
    let api = Api::start(&workspace);
    assert_eq!(status_of(api.anonymous("GET /")), 401);
    assert_eq!(status_of(api.anonymous("GET /api/v1/runs")), 401);
    assert_eq!(status_of(api.anonymous("POST /api/v1/skills/job/run")), 401);
    assert_eq!(status_of(api.anonymous("GET /healthz")), 200);
    assert_eq!(status_of(api.anonymous("GET /metrics")), 200);

    let token_file = fs::metadata(workspace.root.join(".skillkeeper/api-token")).unwrap();
    assert_eq!(token_file.permissions().mode() & 0o777, 0o600);
    let log = fs::read_to_string(workspace.scratch_path("log")).unwrap();
    assert_lacks(&log, &api.token);

    let link_pattern = Regex::new(r"/sign-in\?code=\S+").unwrap();
    let link = link_pattern.find(&log).unwrap().as_str();
    let sign_in = || {
        let response = send(api.anonymous(&format!("GET {link}")));
        let set_cookie = response.headers["set-cookie"].to_str().unwrap();
        set_cookie.split(';').next().unwrap().to_owned()
    };
    let status_with =
        |cookie: &str| status_of(api.anonymous("GET /api/v1/runs").header("cookie", cookie));

    let first_cookie = sign_in();
    let second_cookie = sign_in();
    assert_eq!(status_with(&first_cookie), 200);
    assert_eq!(status_with(&second_cookie), 200);

    // Only root can act as another user.
    if rustix::process::geteuid().is_root() {
        let status_for_user = |user: u32| {
            let curl = Command::new("curl")
                .args(["--silent", "--noproxy", "*", "--output", "/dev/null"])
                .args(["--write-out", "%{http_code}", "--cookie", &first_cookie])
                .arg(format!("http://127.0.0.1:{}/api/v1/runs", api.port))
                .uid(user)
                .output();
            String::from_utf8(curl.unwrap().stdout).unwrap()
        };
        assert_eq!(status_for_user(0), "200");
        assert_eq!(status_for_user(65534), "401", "the cookie is not theirs");
    }

    send(
        api.anonymous("POST /sign-out")
            .header("cookie", &first_cookie),
    );
    assert_eq!(status_with(&first_cookie), 401);
    assert_eq!(status_with(&second_cookie), 200);
}

#[test]
fn run_now_starts_no_second_run_of_a_skill_that_is_running() {
    let site = Site::new([("/pay", Page::ok("Paid").hanging())]);
    let steps = "- {request: /pay, method: POST, irreversible: true, timeout: 100s}\n";
    let workspace =
        Workspace::with_skill(&site, "irreversible: allow\nexpect: [{see: Paid}]", steps);
    let api = Api::start(&workspace);
    eventually("the first check", || site.count_requests("^POST") == 1);

    assert_eq!(api.post("skills/job/check", json!({})).status, 409);
    assert_eq!(api.post("skills/job/heal", json!({})).status, 409);

    let page = fetch_with_token(api.port, &api.token, "GET /skills/job", "").unwrap();
    assert!(
        page.contains("data-confirm"),
        "the button must ask before a run that commits"
    );
    assert_eq!(site.count_requests("^POST"), 1);
}

#[test]
fn a_commit_through_the_api_needs_every_input() {
    let site = Site::new([("/pay", Page::ok("Paid"))]);
    let steps =
        "- {request: '/pay?to={{ payee }}&sum={{ sum }}', method: POST, irreversible: true}\n";
    let workspace = Workspace::with_skill(
        &site,
        "draft: true\ninputs: {payee: Example, sum: 1}",
        steps,
    );
    let api = Api::start(&workspace);
    let commit = |inputs: Value| {
        api.post("skills/job/run", json!({"commit": true, "inputs": inputs}))
            .json
    };

    let refusal = commit(json!({"sum": 40}));
    assert_contains(string(&refusal["message"]), "`payee` is missing");

    let run = commit(json!({"sum": 40, "payee": "Ada"}));
    assert_eq!(run["committed"], true);
    assert_eq!(site.count_requests("^POST"), 1);
    assert_eq!(site.count_requests("^POST /pay.to=Ada&sum=40"), 1);
}

#[test]
fn run_now_starts_nothing_beside_a_callers_job() {
    let site = Site::new([("/pay", Page::ok("Paid").hanging())]);
    let steps = "- {request: /pay, method: POST, timeout: 100s}\n";
    let workspace = Workspace::with_skill(&site, "draft: true", steps);
    let api = Api::start(&workspace);

    let _job = workspace.start(&["run", "job"]);
    eventually("the job", || site.count_requests("^POST") == 1);
    assert_eq!(api.post("skills/job/check", json!({})).status, 409);
}

#[test]
fn a_caller_gets_the_tokens_in_its_download_and_the_evidence_does_not() {
    let keys = Page::ok(r#"{"access_token": "qm7Lx2Vd9Rt4Bw8"}"#)
        .with_header("content-disposition", "attachment; filename=keys.json");
    let site = Site::new([("/", Page::ok("<a href=/keys>Keys</a>")), ("/keys", keys)]);
    let steps = "- open: /\n- {download: link \"Keys\", as: file}\n";
    let workspace = Workspace::with_skill(&site, "expect: [{output: file}]", steps);
    let api = Api::start(&workspace);

    let job = api.post("skills/job/run", json!({})).json;
    let run = string(&job["run"]);

    let download = api.get(&format!("downloads/{run}/keys.json"));
    assert_eq!(download["access_token"], "qm7Lx2Vd9Rt4Bw8");
    let evidence = api.get(&format!("evidence/{run}/keys.json"));
    assert_eq!(evidence["access_token"], "[secret]");
    assert_eq!(
        workspace.state_files_with("qm7Lx2Vd9Rt4Bw8"),
        [Path::new(string(&job["outputs"]["file"]))]
    );
}
