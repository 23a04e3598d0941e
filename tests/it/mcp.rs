//! `mcp`, through the official TypeScript client.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Page, Running, Site, Workspace};

const CONTRACT: &str = "goal: Find a price\nstep_timeout: 1s\nsecrets: [WORD]\ninputs: {part: Saw}\nexpect: [{output: price, min: 1}]";
const STEPS: &str = "- open: /?part={{ part }}\n- click: link \"Details\"  # on the left\n- {read: definition near \"Price\", as: price}\n";

struct Agent {
    client: Running,
    replies: Lines<BufReader<ChildStdout>>,
    tools: Value,
    /// Of progress, in the last call.
    reports: u64,
}

impl Agent {
    fn of(workspace: &Workspace, flags: &[&str]) -> Self {
        let (mut node, server) = (
            Command::new("node"),
            workspace.command(&[&["mcp"], flags].concat()),
        );
        node.arg(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/it/mcp-client.mjs"
        ))
        .arg(server.get_program())
        .args(server.get_args());
        let mut client = Running::start(
            node.envs(&workspace.env)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped()),
        );
        let mut replies = BufReader::new(client.0.stdout.take().unwrap()).lines();
        let tools = serde_json::from_str(&replies.next().unwrap().unwrap()).unwrap();
        Self {
            client,
            replies,
            tools,
            reports: 0,
        }
    }

    fn skill_tools(&self) -> Vec<&str> {
        self.tools.as_array().unwrap()[4..]
            .iter()
            .map(|tool| tool["name"].as_str().unwrap())
            .collect()
    }

    fn call(&mut self, name: &str, arguments: Value) -> Value {
        writeln!(
            self.client.0.stdin.as_ref().unwrap(),
            "{}",
            json!({"name": name, "arguments": arguments})
        )
        .unwrap();
        let result;
        (result, self.reports) =
            serde_json::from_str(&self.replies.next().unwrap().unwrap()).unwrap();
        result
    }
}

fn shop(link: &str) -> [(String, Page); 2] {
    let front = format!(
        "<a href='/part?part={{{{ part }}}}'>{link}</a> <form action=/sort method=post><button>Tidy</button></form>"
    );
    let part = "<h1>{{ part }}</h1><dl><dt>Price<dd>${{ part | length }}<dt>Shipping<dd>$9</dl>";
    [
        ("/".to_owned(), Page::Html(front)),
        ("/part".to_owned(), Page::Html(part.into())),
    ]
}

#[test]
fn an_agent_runs_a_skill_and_mends_it_only_through_the_proof() {
    let site = Site::new(shop("Details"));
    let mut workspace = Workspace::with_skill(&site, CONTRACT, STEPS);
    workspace.env.insert("WORD".into(), "walnut-77".into());
    let (mut agent, job) = (Agent::of(&workspace, &["--apply"]), json!({"skill": "job"}));
    assert_eq!(agent.skill_tools(), ["run_job"]);
    assert_eq!(
        agent.tools[4]["inputSchema"]["properties"]["part"]["type"],
        "string"
    );
    assert_eq!(
        agent.call("run_job", json!({"part": "Chisel"}))["structuredContent"]["outputs"],
        json!({"price": "$6"})
    );
    assert_eq!(agent.call("run_job", json!({"prat": "x"}))["isError"], true);
    assert_eq!(
        agent.call("check_skill", job.clone())["structuredContent"]["verdict"],
        "pass"
    );
    assert_eq!(
        agent.call("list_skills", json!({"words": "price"}))["structuredContent"]["skills"][0]["state"],
        "up"
    );

    site.change(shop("More"));
    assert_eq!(
        agent.call("run_job", json!({}))["structuredContent"]["cause"],
        "drift"
    );
    let evidence = agent.call("read_failure", job);
    assert!(
        evidence["structuredContent"]["outline"]
            .as_str()
            .unwrap()
            .contains("link \"More\"")
    );
    assert_eq!(evidence["content"][1]["mimeType"], "image/png");

    let (old, right) = (
        workspace.read("skills/job/route.yaml"),
        format!(
            "steps:\n{}",
            STEPS.replace("\"Details\"  # on the left", "\"More\"")
        ),
    );
    for (wrong, why) in [
        (right.replace("\"Price\"", "\"Shipping\""), "another thing"),
        (
            "steps:\n- open: /?part={{ part }}\n- {read: link, as: price}\n- click: link \"More\""
                .into(),
            "another thing",
        ),
        (
            right.replace("click: link \"More\"", "open: /part?part=Saw"),
            "value of the input",
        ),
        (
            right.replace("link \"More\"", "button \"Tidy\""),
            "POST /sort",
        ),
        (
            right.replace("/?part", "/?w={{ secret.WORD }}&part"),
            "secret",
        ),
        (right.replace("- click", "- eval: 1\n- click"), "script"),
        (right.replace("click", "clik"), "route.yaml:3"),
    ] {
        let reply = agent.call("submit_route", json!({"skill": "job", "route": wrong}));
        assert!(
            reply["isError"] == true && reply["content"][0]["text"].as_str().unwrap().contains(why),
            "{why}: {reply}"
        );
    }
    assert_eq!(
        (
            workspace.read("skills/job/route.yaml"),
            site.count("^POST|walnut")
        ),
        (old.clone(), 0)
    );

    let proven =
        &agent.call("submit_route", json!({"skill": "job", "route": right}))["structuredContent"];
    assert_eq!(
        json!([proven["result"], proven["by"], proven["proof"]["passed"]]),
        json!(["repaired", "model", 3])
    );
    assert!(
        agent.reports > 0,
        "each proof waits out three time-outs of a second"
    );
    assert_eq!(
        workspace.read("skills/job/route.yaml"),
        old.replace("Details", "More")
    );
    assert_eq!(agent.call("run_job", json!({}))["isError"], false);
}

#[test]
fn only_allowed_skills_are_offered_and_nothing_is_committed_unless_the_owner_says() {
    let site = Site::new([("/pay".to_owned(), Page::answer(200, "Paid", 0))]);
    let steps = "- {request: /pay, method: POST, irreversible: true}\n";
    let workspace = Workspace::with_skill(&site, "expect: [{see: Paid}]", steps);
    workspace.add_skill(
        "shop/pay",
        "irreversible: allow\ninputs: {sum: 1}\nexpect: [{see: Paid}]",
        steps,
    );

    let mut agent = Agent::of(&workspace, &["shop"]);
    assert_eq!(agent.skill_tools(), ["run_shop_pay"]);
    assert_eq!(
        agent.call("run_shop_pay", json!({}))["structuredContent"]["committed"],
        false
    );
    assert_eq!(
        agent.call("check_skill", json!({"skill": "shop/pay"}))["structuredContent"]["committed"],
        false
    );
    assert_eq!(
        agent.call("check_skill", json!({"skill": "job"}))["isError"],
        true
    );
    assert_eq!(
        [
            agent.call("run_job", json!({})),
            agent.call("commit_shop_pay", json!({}))
        ],
        [json!({"code": -32602}), json!({"code": -32602})]
    );
    assert_eq!(site.requests().len(), 0);

    let mut trusted = Agent::of(&workspace, &["shop/*", "--allow-commits"]);
    assert_eq!(trusted.skill_tools(), ["run_shop_pay", "commit_shop_pay"]);
    assert_eq!(
        trusted.call("commit_shop_pay", json!({}))["isError"],
        true,
        "an example is never paid"
    );
    assert_eq!(
        trusted.call("commit_shop_pay", json!({"sum": 5}))["structuredContent"]["committed"],
        true
    );
    assert_eq!(site.count("^POST /pay"), 1);
}

#[test]
fn a_submitted_route_cannot_misaim_a_cleanup_an_irreversible_step_or_another_skill() {
    let front = |link: &str, button: &str| {
        let body =
            format!("<a href=/test>{link}</a><a href=/real>Real</a><button>{button}</button>");
        [("/".to_owned(), Page::Html(body))]
    };
    let site = Site::new(front("Test", "Confirm"));
    let note = |name: &str| {
        (
            format!("/{name}"),
            Page::Html(format!(
                "<p>A {name} note<form method=post action=/{name}/gone><button>Remove</button></form>"
            )),
        )
    };
    site.change([note("test"), note("real")]);
    let contract = "step_timeout: 1s\nexpect: [{see: test note}]";
    let workspace = Workspace::with_skill(&site, contract, "- open: /\n- click: link \"Test\"\n");
    workspace.add_skill(
        "shop/tidy",
        contract,
        "- open: /\n- click: link \"Test\"\ncleanup:\n- click: button \"Remove\"\n",
    );
    workspace.add_skill("shop/user", contract, "- use: job\n");
    let order = "- open: /\n- {click: button \"Confirm\", irreversible: true}\n";
    workspace.add_skill(
        "shop/order",
        "step_timeout: 1s\nirreversible: allow\nexpect: [{see: Thanks}]",
        order,
    );
    site.change(front("Trial", "Upgrade"));

    let mut agent = Agent::of(&workspace, &["shop", "--apply"]);
    let mut submit = |skill: &str, steps: &str| {
        agent.call(
            "submit_route",
            json!({"skill": skill, "route": format!("steps:\n{steps}")}),
        )["structuredContent"]
            .clone()
    };
    assert_eq!(
        submit("shop/tidy", "- open: /\n- click: link \"Real\"\n")["result"],
        "not_repaired"
    );
    assert_eq!(
        (site.count("^GET /real") > 0, site.count("^POST")),
        (true, 0)
    );
    assert!(
        submit("shop/user", "- open: /\n- click: link \"Trial\"\n")["reason"]
            .as_str()
            .unwrap()
            .contains("not offered")
    );
    let reaimed = submit("shop/order", &order.replace("Confirm", "Upgrade"));
    assert_eq!(
        json!([reaimed["applied"], reaimed["proposal"]["kind"]]),
        json!([false, "patch"]),
        "{reaimed}"
    );
    assert!(
        workspace
            .read("skills/shop/order/route.yaml")
            .contains("Confirm")
    );
}
