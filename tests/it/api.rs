//! `/api/v1`, and who may use it.

use std::os::unix::fs::PermissionsExt;

use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use crate::support::mailbox::Mailbox;
use crate::support::model::Model;
use crate::support::{Page, Running, Site, Workspace, eventually, fetch, fetch_with_token};

const TOKENS: [&str; 2] = ["the-token-that-may-act", "the-token-that-may-read"];

struct Api {
    port: u16,
    token: String,
    _daemon: Running,
}

impl Api {
    fn of(workspace: &Workspace) -> Self {
        let (daemon, port) = workspace.serve();
        eventually("the daemon's start", || {
            fetch(port, "GET /healthz", "").is_some()
        });
        Self {
            port,
            token: workspace.token(),
            _daemon: daemon,
        }
    }

    /// A request of the owner's. `line` is a method and a path.
    fn request(&self, line: &str) -> RequestBuilder {
        self.anonymous(line).bearer_auth(&self.token)
    }

    fn anonymous(&self, line: &str) -> RequestBuilder {
        let (method, path) = line.split_once(' ').unwrap();
        Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .unwrap()
            .request(
                method.parse().unwrap(),
                format!("http://127.0.0.1:{}{path}", self.port),
            )
    }

    fn get(&self, path: &str) -> Value {
        self.request(&format!("GET /api/v1/{path}")).call().json
    }

    fn post(&self, path: &str, body: Value) -> (u16, Value) {
        let reply = self
            .request(&format!("POST /api/v1/{path}"))
            .json(&body)
            .call();
        (reply.status, reply.json)
    }
}

struct Answer {
    status: u16,
    headers: reqwest::header::HeaderMap,
    json: Value,
}

trait Call {
    fn call(self) -> Answer;
}

impl Call for RequestBuilder {
    fn call(self) -> Answer {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap()
            .block_on(async {
                let reply = self.send().await.unwrap();
                Answer {
                    status: reply.status().as_u16(),
                    headers: reply.headers().clone(),
                    json: reply.json().await.unwrap_or_default(),
                }
            })
    }
}

fn status(request: RequestBuilder) -> u16 {
    request.call().status
}

fn shop() -> (Site, Workspace) {
    let site = Site::new(Page::front(200, r#"{"units": {{ part | length }} }"#));
    let steps = "- {request: '/?part={{ part }}', read: {n: /units}}\n";
    let workspace =
        Workspace::with_skill(&site, "inputs: {part: Saw}\nexpect: [{output: n}]", steps);
    workspace.add_skill(
        "shop/stock",
        "inputs: {part: Saw}\ntags: [money]\nexpect: [{output: n}]",
        steps,
    );
    workspace.write("schedules/rare.yaml", "cron: 0 0 29 2 *");
    (site, workspace)
}

#[test]
fn a_callers_failure_starts_a_repair_and_every_reply_fits_the_openapi_document() {
    let ((site, workspace), mailbox) = (shop(), Mailbox::closed().open());
    workspace.configure("server: {public_url: 'https://keeper.test'}");
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    let api = Api::of(&workspace);
    eventually("the first checks", || {
        api.get("skills?state=up").as_array().unwrap().len() == 2
    });
    let (code, done) = api.post("skills/shop/stock/run", json!({"inputs": {"part": 12345}}));
    assert_eq!((code, &done["outputs"]), (200, &json!({"n": 5})));

    site.change(Page::front(200, r#"{"count": {{ part | length }} }"#));
    let (_, failed) = api.post("skills/shop%2Fstock/run", json!({}));
    assert_eq!(
        (&failed["cause"], &failed["fallback"]["step"]),
        (&json!("drift"), &json!(1))
    );
    eventually("the message", || !mailbox.mail().is_empty());
    let (skill, repairs) = (
        api.get("skills/shop/stock"),
        api.get("skills/shop/stock/repairs"),
    );
    assert!(
        repairs[0]["diff"].as_str().unwrap().contains("/count")
            && repairs[0]["proposal"] == skill["proposal"],
        "{repairs}"
    );
    let run = skill["last_run_id"].as_str().unwrap();
    assert!(
        mailbox.mail()[0]
            .text
            .contains(&format!("https://keeper.test/runs/{run}"))
    );
    assert_eq!(
        api.get(&format!("runs/{run}")),
        workspace.run_json(&["show", run]).json()
    );

    let document = api.get("openapi.json");
    for (path, operations) in document["paths"]
        .as_object()
        .unwrap()
        .iter()
        .filter(|(path, _)| !path.contains("evidence"))
    {
        let address = path
            .replace("{id}", "shop/stock")
            .replace("{run}", run)
            .replace("{repair}", repairs[0]["id"].as_str().unwrap());
        let method = if operations.get("get").is_some() {
            "get"
        } else {
            "post"
        };
        let reply = api
            .request(&format!("{} {address}", method.to_uppercase()))
            .call();
        let mut schema = operations[method]["responses"][reply.status.to_string()]["content"]["application/json"]["schema"].clone();
        assert!(schema.is_object(), "{path} gave {}", reply.status);
        schema["components"] = document["components"].clone();
        jsonschema::validate(&schema, &reply.json)
            .unwrap_or_else(|error| panic!("{path}: {error}"));
    }
}

#[test]
fn lists_are_filtered_and_paged() {
    let (_site, workspace) = shop();
    let api = Api::of(&workspace);
    eventually("the first checks", || {
        api.get("runs").as_array().unwrap().len() == 2
    });
    api.post("skills/job/check", json!({}));
    for (list, key, count) in [
        ("skills", "skill", 2),
        ("runs", "run", 3),
        ("skills/job/runs", "run", 2),
    ] {
        let (mut next, mut seen) = (
            Some("?limit=1".to_owned()),
            std::collections::BTreeSet::new(),
        );
        while let Some(query) = next {
            let reply = api.request(&format!("GET /api/v1/{list}{query}")).call();
            next = reply.headers.get("link").map(|link| {
                link.to_str()
                    .unwrap()
                    .split(['<', '>'])
                    .nth(1)
                    .unwrap()
                    .to_owned()
            });
            assert!(seen.insert(reply.json[0][key].to_string()));
        }
        assert_eq!(seen.len(), count, "{list}");
    }
    assert_eq!(
        ["tag=money", "q=SHOP+sto", "state=down"].map(|query| api
            .get(&format!("skills?{query}"))
            .as_array()
            .unwrap()
            .len()),
        [1, 1, 0]
    );
}

#[test]
fn bad_requests_are_refused_with_a_reason() {
    let (_site, workspace) = shop();
    workspace.write(
        ".skillkeeper/evidence/run/page.html",
        "<script>alert(1)</script>",
    );
    std::os::unix::fs::symlink(
        workspace.root.join("skills/job/check.yaml"),
        workspace.root.join(".skillkeeper/evidence/run/link.txt"),
    )
    .unwrap();
    let api = Api::of(&workspace);
    let refused = [
        ("skills/none/run", json!({}), 404, "no skill"),
        ("skills/job/run", json!({"input": {}}), 422, "unknown field"),
        (
            "skills/job/run",
            json!({"inputs": {"part": "x".repeat(300_000)}}),
            413,
            "limit",
        ),
        (
            "skills/job/pause",
            json!({"for": "soon"}),
            422,
            "not a length of time",
        ),
        (
            "skills",
            json!({"goal": "Count", "site": "file:///etc"}),
            422,
            "not a web address",
        ),
        (
            "skills",
            json!({"goal": "Count", "site": "http://127.0.0.1:9"}),
            422,
            "needs a model",
        ),
    ];
    for (path, body, code, words) in refused {
        let reply = api.post(path, body);
        assert!(
            reply.0 == code && reply.1["message"].as_str().unwrap().contains(words),
            "{reply:?}"
        );
    }
    assert_eq!(status(api.request("GET /api/v1/skills/job/run")), 405);
    assert_eq!(
        status(
            api.request("POST /api/v1/skills/job/pause")
                .header("origin", "https://other.test")
        ),
        403
    );
    assert_eq!(
        status(api.request("GET /").header("host", "rebound.test")),
        403
    );

    let file = api.request("GET /api/v1/evidence/run/page.html").call();
    assert_eq!(
        [
            &file.headers["content-type"],
            &file.headers["content-disposition"]
        ],
        ["application/octet-stream", "attachment"]
    );
    for path in [
        "run/link.txt",
        "run/..%2F..%2F.gitignore",
        "..%2F/.gitignore",
    ] {
        assert_eq!(
            status(api.request(&format!("GET /api/v1/evidence/{path}"))),
            404,
            "{path}"
        );
    }
    eventually("the limit on the rate", || {
        (0..100).any(|_| fetch(api.port, "GET /healthz", "").is_none())
    });
}

#[test]
fn another_address_needs_a_token_and_a_read_token_cannot_act() {
    let (_site, mut workspace) = shop();
    let refusal = workspace.run_text(&["serve", "--listen", "0.0.0.0:0"]);
    assert!(
        refusal.code == 2 && refusal.stderr.contains("no token is set"),
        "{refusal:?}"
    );

    workspace.env.extend([
        ("ACT".into(), TOKENS[0].into()),
        ("READ".into(), TOKENS[1].into()),
    ]);
    workspace.write(
        "skillkeeper.yaml",
        "server: {token: '{{ secret.ACT }}', read_token: '{{ secret.READ }}'}",
    );
    let api = Api::of(&workspace);
    let codes = |line| {
        [TOKENS[0], TOKENS[1], "wrong"].map(|token| status(api.anonymous(line).bearer_auth(token)))
    };
    assert_eq!(
        [
            "GET /metrics",
            "GET /skills/job/badge.svg",
            "POST /api/v1/skills/job/pause"
        ]
        .map(codes),
        [[200, 200, 401], [200, 200, 401], [200, 403, 401]]
    );
}

#[test]
fn a_skill_that_is_asked_for_arrives_as_a_proposal_and_a_message() {
    let (site, mailbox) = (
        Site::new(Page::front(200, "<dl><dt>In stock<dd>4</dl>")),
        Mailbox::closed().open(),
    );
    let (workspace, model) = (
        Workspace::new(),
        Model::scripted(r#"doer: [[read: {target: '@"4"', as: units}, finish: {}]]"#),
    );
    workspace.write("healing/policy.yaml", &model.policy());
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    let api = Api::of(&workspace);
    assert_eq!(
        api.post(
            "skills",
            json!({"goal": "Count the stock!", "site": site.url})
        ),
        (202, json!({"skill": "count-the-stock"}))
    );
    eventually("the message", || {
        mailbox.subjects() == ["count-the-stock has a new route to review"]
    });
    workspace.git(
        &workspace.root,
        &[
            "apply",
            api.get("workspace")["requests"][0]["proposal"]["location"]
                .as_str()
                .unwrap(),
        ],
    );
    assert_eq!(
        workspace.run_json(&["check", "count-the-stock"]).json()["outputs"]["units"],
        "4"
    );
}

#[test]
fn by_default_only_the_owner_gets_in_and_signing_out_ends_the_session() {
    let (_site, workspace) = shop();
    let api = Api::of(&workspace);
    let lines = [
        "GET /",
        "GET /api/v1/runs",
        "POST /api/v1/skills/job/run",
        "GET /healthz",
        "GET /metrics",
    ];
    assert_eq!(
        lines.map(|line| status(api.anonymous(line))),
        [401, 401, 401, 200, 200]
    );
    let token_file = std::fs::metadata(workspace.root.join(".skillkeeper/api-token")).unwrap();
    assert_eq!(token_file.permissions().mode() & 0o777, 0o600);

    let log = std::fs::read_to_string(workspace.scratch.path().join("log")).unwrap();
    assert!(!log.contains(&api.token), "{log}");
    let link = regex::Regex::new(r"/sign-in\?code=\S+")
        .unwrap()
        .find(&log)
        .unwrap()
        .as_str();
    let sign_in = || {
        let reply = api.anonymous(&format!("GET {link}")).call();
        reply.headers["set-cookie"]
            .to_str()
            .unwrap()
            .split(';')
            .next()
            .unwrap()
            .to_owned()
    };
    let cookies = [sign_in(), sign_in()];
    let statuses = || {
        cookies
            .each_ref()
            .map(|it| status(api.anonymous("GET /api/v1/runs").header("cookie", it)))
    };
    assert_eq!(statuses(), [200, 200]);
    api.anonymous("POST /sign-out")
        .header("cookie", &cookies[0])
        .call();
    assert_eq!(statuses(), [401, 200]);
}

#[test]
fn run_now_starts_no_second_run_of_a_skill_that_is_running() {
    let site = Site::new([("/pay".to_owned(), Page::answer(200, "Paid", 600_000))]);
    let steps = "- {request: /pay, method: POST, irreversible: true, timeout: 100s}\n";
    let workspace =
        Workspace::with_skill(&site, "irreversible: allow\nexpect: [{see: Paid}]", steps);
    let api = Api::of(&workspace);
    eventually("the first check", || site.count("^POST") == 1);

    assert_eq!(
        ["check", "heal"].map(|verb| api.post(&format!("skills/job/{verb}"), json!({})).0),
        [409, 409]
    );
    let page = fetch_with_token(api.port, &api.token, "GET /skills/job", "").unwrap();
    assert!(
        page.contains("data-confirm"),
        "the button must ask before a run that commits"
    );
    assert_eq!(site.count("^POST"), 1);
}

#[test]
fn a_commit_through_the_api_needs_every_input() {
    let site = Site::new([("/pay".to_owned(), Page::answer(200, "Paid", 0))]);
    let steps =
        "- {request: '/pay?to={{ payee }}&sum={{ sum }}', method: POST, irreversible: true}\n";
    let workspace = Workspace::with_skill(
        &site,
        "draft: true\ninputs: {payee: Example, sum: 1}",
        steps,
    );
    let api = Api::of(&workspace);
    let commit = |inputs| {
        api.post("skills/job/run", json!({"commit": true, "inputs": inputs}))
            .1
    };

    let refusal = commit(json!({"sum": 40}));
    assert!(
        refusal["message"]
            .as_str()
            .unwrap()
            .contains("`payee` is missing"),
        "{refusal}"
    );
    assert_eq!(
        commit(json!({"sum": 40, "payee": "Ada"}))["committed"],
        true
    );
    assert_eq!(
        [site.count("^POST"), site.count("^POST /pay.to=Ada&sum=40")],
        [1, 1]
    );
}

#[test]
fn run_now_starts_nothing_beside_a_callers_job() {
    let site = Site::new([("/pay".to_owned(), Page::answer(200, "Paid", 600_000))]);
    let workspace = Workspace::with_skill(
        &site,
        "draft: true",
        "- {request: /pay, method: POST, timeout: 100s}\n",
    );
    let api = Api::of(&workspace);
    let _job = workspace.start(&["run", "job"]);
    eventually("the job", || site.count("^POST") == 1);
    assert_eq!(api.post("skills/job/check", json!({})).0, 409);
}
