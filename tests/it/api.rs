//! `/api/v1`, and who may use it.

use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use crate::support::mailbox::Mailbox;
use crate::support::model::Model;
use crate::support::{Page, Running, Site, Workspace, eventually, fetch};

const TOKENS: [&str; 2] = ["the-token-that-may-act", "the-token-that-may-read"];

struct Api {
    port: u16,
    _daemon: Running,
}

impl Api {
    fn of(workspace: &Workspace) -> Self {
        let (daemon, port) = workspace.serve();
        eventually("the daemon's start", || fetch(port, "GET /healthz", "").is_some());
        Self { port, _daemon: daemon }
    }

    /// `line` is a method and a path.
    fn request(&self, line: &str) -> RequestBuilder {
        let (method, path) = line.split_once(' ').unwrap();
        Client::builder()
            .no_proxy()
            .build()
            .unwrap()
            .request(method.parse().unwrap(), format!("http://127.0.0.1:{}{path}", self.port))
    }

    fn get(&self, path: &str) -> Value {
        self.request(&format!("GET /api/v1/{path}")).call().json
    }

    fn post(&self, path: &str, body: Value) -> (u16, Value) {
        let reply = self.request(&format!("POST /api/v1/{path}")).json(&body).call();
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
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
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
    let workspace = Workspace::on(&site, "inputs: {part: Saw}\nexpect: [{output: n}]", steps);
    workspace.add_skill("shop/stock", "inputs: {part: Saw}\ntags: [money]\nexpect: [{output: n}]", steps);
    workspace.write("schedules/rare.yaml", "cron: 0 0 29 2 *");
    (site, workspace)
}

#[test]
fn a_callers_failure_starts_a_repair_and_every_reply_fits_the_openapi_document() {
    let ((site, workspace), mailbox) = (shop(), Mailbox::closed().open());
    workspace.write("skillkeeper.yaml", "confirm_after: 0s\nserver: {public_url: 'https://keeper.test'}");
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    let api = Api::of(&workspace);
    eventually("the first checks", || api.get("skills?state=up").as_array().unwrap().len() == 2);
    let (code, done) = api.post("skills/shop/stock/run", json!({"inputs": {"part": 12345}}));
    assert_eq!((code, &done["outputs"]), (200, &json!({"n": 5})));

    site.change(Page::front(200, r#"{"count": {{ part | length }} }"#));
    let (_, failed) = api.post("skills/shop%2Fstock/run", json!({}));
    assert_eq!((&failed["cause"], &failed["fallback"]["step"]), (&json!("drift"), &json!(1)));
    eventually("the message", || !mailbox.mail().is_empty());
    let (skill, repairs) = (api.get("skills/shop/stock"), api.get("skills/shop/stock/repairs"));
    assert!(
        repairs[0]["diff"].as_str().unwrap().contains("/count")
            && repairs[0]["proposal"] == skill["proposal"],
        "{repairs}"
    );
    let run = skill["last_run_id"].as_str().unwrap();
    assert!(mailbox.mail()[0].text.contains(&format!("https://keeper.test/runs/{run}")));
    assert_eq!(api.get(&format!("runs/{run}")), workspace.run(&["show", run]).json());

    let document = api.get("openapi.json");
    for (path, operations) in
        document["paths"].as_object().unwrap().iter().filter(|(path, _)| !path.contains("evidence"))
    {
        let address = path
            .replace("{id}", "shop/stock")
            .replace("{run}", run)
            .replace("{repair}", repairs[0]["id"].as_str().unwrap());
        let method = if operations.get("get").is_some() { "get" } else { "post" };
        let reply = api.request(&format!("{} {address}", method.to_uppercase())).call();
        let mut schema = operations[method]["responses"][reply.status.to_string()]["content"]["application/json"]["schema"].clone();
        assert!(schema.is_object(), "{path} gave {}", reply.status);
        schema["components"] = document["components"].clone();
        jsonschema::validate(&schema, &reply.json).unwrap_or_else(|error| panic!("{path}: {error}"));
    }
}

#[test]
fn lists_are_filtered_and_paged() {
    let (_site, workspace) = shop();
    let api = Api::of(&workspace);
    eventually("the first checks", || api.get("runs").as_array().unwrap().len() == 2);
    api.post("skills/job/check", json!({}));
    for (list, key, count) in [("skills", "skill", 2), ("runs", "run", 3), ("skills/job/runs", "run", 2)] {
        let (mut next, mut seen) = (Some("?limit=1".to_owned()), std::collections::BTreeSet::new());
        while let Some(query) = next {
            let reply = api.request(&format!("GET /api/v1/{list}{query}")).call();
            next = reply
                .headers
                .get("link")
                .map(|link| link.to_str().unwrap().split(['<', '>']).nth(1).unwrap().to_owned());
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
    workspace.write(".skillkeeper/evidence/run/page.html", "<script>alert(1)</script>");
    std::os::unix::fs::symlink(
        workspace.root.join("skills/job/check.yaml"),
        workspace.root.join(".skillkeeper/evidence/run/link.txt"),
    )
    .unwrap();
    let api = Api::of(&workspace);
    let refused = [
        ("skills/none/run", json!({}), 404, "no skill"),
        ("skills/job/run", json!({"input": {}}), 422, "unknown field"),
        ("skills/job/run", json!({"inputs": {"part": "x".repeat(300_000)}}), 413, "limit"),
        ("skills/job/pause", json!({"for": "soon"}), 422, "not a length of time"),
        ("skills", json!({"goal": "Count", "site": "file:///etc"}), 422, "not a web address"),
        ("skills", json!({"goal": "Count", "site": "http://127.0.0.1:9"}), 422, "needs a model"),
    ];
    for (path, body, code, words) in refused {
        let reply = api.post(path, body);
        assert!(reply.0 == code && reply.1["message"].as_str().unwrap().contains(words), "{reply:?}");
    }
    assert_eq!(status(api.request("GET /api/v1/skills/job/run")), 405);
    assert_eq!(
        status(api.request("POST /api/v1/skills/job/pause").header("origin", "https://other.test")),
        403
    );
    assert_eq!(status(api.request("GET /").header("host", "rebound.test")), 403);

    let file = api.request("GET /api/v1/evidence/run/page.html").call();
    assert_eq!(
        [&file.headers["content-type"], &file.headers["content-disposition"]],
        ["application/octet-stream", "attachment"]
    );
    for path in ["run/link.txt", "run/..%2F..%2F.gitignore", "..%2F/.gitignore"] {
        assert_eq!(status(api.request(&format!("GET /api/v1/evidence/{path}"))), 404, "{path}");
    }
    eventually("the limit on the rate", || (0..100).any(|_| fetch(api.port, "GET /healthz", "").is_none()));
}

#[test]
fn another_address_needs_a_token_and_a_read_token_cannot_act() {
    let (_site, mut workspace) = shop();
    let refusal = workspace.type_in(&["serve", "--listen", "0.0.0.0:0"]);
    assert!(refusal.code == 2 && refusal.stderr.contains("no token is set"), "{refusal:?}");

    workspace.env.extend([("ACT".into(), TOKENS[0].into()), ("READ".into(), TOKENS[1].into())]);
    workspace
        .write("skillkeeper.yaml", "server: {token: '{{ secret.ACT }}', read_token: '{{ secret.READ }}'}");
    let api = Api::of(&workspace);
    let codes =
        |line| [TOKENS[0], TOKENS[1], "wrong"].map(|token| status(api.request(line).bearer_auth(token)));
    assert_eq!(
        ["GET /metrics", "GET /skills/job/badge.svg", "POST /api/v1/skills/job/pause"].map(codes),
        [[200, 200, 401], [200, 200, 401], [200, 403, 401]]
    );
}

#[test]
fn a_skill_that_is_asked_for_arrives_as_a_proposal_and_a_message() {
    let (site, mailbox) =
        (Site::new(Page::front(200, "<dl><dt>In stock<dd>4</dl>")), Mailbox::closed().open());
    let (workspace, model) =
        (Workspace::new(), Model::scripted(r#"doer: [[read: {target: '@"4"', as: units}, finish: {}]]"#));
    workspace.write("healing/policy.yaml", &model.policy());
    workspace.write("alerts/channels.yaml", &mailbox.channels());
    let api = Api::of(&workspace);
    assert_eq!(
        api.post("skills", json!({"goal": "Count the stock!", "site": site.url})),
        (202, json!({"skill": "count-the-stock"}))
    );
    eventually("the message", || mailbox.subjects() == ["count-the-stock has a new route to review"]);
    workspace.git(
        &workspace.root,
        &["apply", api.get("workspace")["requests"][0]["proposal"]["location"].as_str().unwrap()],
    );
    assert_eq!(workspace.run(&["check", "count-the-stock"]).json()["outputs"]["units"], "4");
}
