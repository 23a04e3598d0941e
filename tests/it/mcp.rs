//! `mcp`, through the official TypeScript client.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{ChildGuard, Page, Site, Workspace, assert_contains, string};

const CLIENT_SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/mcp-client.mjs");

/// The server lists this many general tools before those of the skills.
const GENERAL_TOOLS: usize = 4;

/// JSON-RPC's error code for invalid parameters, which includes an unknown tool.
const INVALID_PARAMS: i32 = -32602;

const CONTRACT: &str = "goal: Find a price\n\
    step_timeout: 1s\n\
    secrets: [WORD]\n\
    inputs: {part: Saw}\n\
    expect: [{output: price, min: 1}]";

const STEPS: &str = "- open: /?part={{ part }}\n\
    - click: link \"Details\"  # on the left\n\
    - {read: definition near \"Price\", as: price}\n";

/// The client's process, which starts `skillkeeper mcp` and makes one call for each input line.
struct McpClient {
    process: ChildGuard,
    responses: Lines<BufReader<ChildStdout>>,
    tools: Vec<Value>,

    /// The number of progress notifications during the last call.
    progress_reports: u64,
}

impl McpClient {
    fn start(workspace: &Workspace, server_arguments: &[&str]) -> Self {
        let server = workspace.command(&[&["mcp"], server_arguments].concat());
        let mut process = ChildGuard::spawn(
            Command::new("node")
                .arg(CLIENT_SCRIPT)
                .arg(server.get_program())
                .args(server.get_args())
                .envs(&workspace.env)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped()),
        );

        let mut responses = BufReader::new(process.child.stdout.take().unwrap()).lines();
        let tools = serde_json::from_str(&responses.next().unwrap().unwrap()).unwrap();
        Self {
            process,
            responses,
            tools,
            progress_reports: 0,
        }
    }

    fn skill_tool_names(&self) -> Vec<&str> {
        self.tools[GENERAL_TOOLS..]
            .iter()
            .map(|tool| string(&tool["name"]))
            .collect()
    }

    /// Calls a tool, and returns its whole result.
    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let request = json!({"name": tool, "arguments": arguments});
        writeln!(self.process.child.stdin.as_ref().unwrap(), "{request}").unwrap();

        let line = self.responses.next().unwrap().unwrap();
        let (result, progress_reports) = serde_json::from_str(&line).unwrap();
        self.progress_reports = progress_reports;
        result
    }

    /// Calls a tool, and returns the structured content of its result.
    fn content_of(&mut self, tool: &str, arguments: Value) -> Value {
        self.call(tool, arguments)["structuredContent"].clone()
    }

    fn submit_steps(&mut self, skill: &str, steps: &str) -> Value {
        let route = format!("steps:\n{steps}");
        self.content_of("submit_route", json!({"skill": skill, "route": route}))
    }
}

fn shop_pages(link: &str) -> [(&'static str, Page); 2] {
    let home = format!(
        "<a href='/part?part={{{{ part }}}}'>{link}</a> \
         <form action=/sort method=post><button>Tidy</button></form>"
    );
    let part = "<h1>{{ part }}</h1><dl><dt>Price<dd>${{ part | length }}<dt>Shipping<dd>$9</dl>";
    [("/", Page::ok(&home)), ("/part", Page::ok(part))]
}

#[test]
fn an_agent_runs_a_skill_and_repairs_it_only_through_the_proof() {
    let site = Site::new(shop_pages("Details"));
    let mut workspace = Workspace::with_skill(&site, CONTRACT, STEPS);
    workspace.set_env("WORD", "walnut-77");
    let mut client = McpClient::start(&workspace, &["--apply"]);
    assert_eq!(client.skill_tool_names(), ["run_job"]);
    let input_schema = &client.tools[GENERAL_TOOLS]["inputSchema"];
    assert_eq!(input_schema["properties"]["part"]["type"], "string");

    // The skill works.
    let run = client.content_of("run_job", json!({"part": "Chisel"}));
    assert_eq!(run["outputs"], json!({"price": "$6"}));
    let misspelt = client.call("run_job", json!({"prat": "x"}));
    assert_eq!(misspelt["isError"], true);
    let check = client.content_of("check_skill", json!({"skill": "job"}));
    assert_eq!(check["verdict"], "pass");
    let listing = client.content_of("list_skills", json!({"words": "price"}));
    assert_eq!(listing["skills"][0]["state"], "up");

    // The site changes, and the agent can see how.
    site.set_pages(shop_pages("More"));
    assert_eq!(client.content_of("run_job", json!({}))["cause"], "drift");
    let evidence = client.call("read_failure", json!({"skill": "job"}));
    assert_contains(
        string(&evidence["structuredContent"]["outline"]),
        "link \"More\"",
    );
    assert_eq!(evidence["content"][1]["mimeType"], "image/png");

    // Wrong repairs change nothing.
    let old_route = workspace.read("skills/job/route.yaml");
    let right_steps = STEPS.replace("\"Details\"  # on the left", "\"More\"");
    assert_wrong_routes_are_rejected(&mut client, &format!("steps:\n{right_steps}"));
    assert_eq!(workspace.read("skills/job/route.yaml"), old_route);
    assert_eq!(site.count_requests("^POST|walnut"), 0);

    // The right one is proven and applied, and the route keeps its comment.
    let repair = client.submit_steps("job", &right_steps);
    assert_eq!(repair["result"], "repaired");
    assert_eq!(repair["by"], "model");
    assert_eq!(repair["proof"]["passed"], 3);
    assert!(
        client.progress_reports > 0,
        "each proof waits out three timeouts of a second"
    );
    assert_eq!(
        workspace.read("skills/job/route.yaml"),
        old_route.replace("Details", "More")
    );
    assert_eq!(client.call("run_job", json!({}))["isError"], false);
}

fn assert_wrong_routes_are_rejected(client: &mut McpClient, right_route: &str) {
    let reads_the_link = "steps:\n\
        - open: /?part={{ part }}\n\
        - {read: link, as: price}\n\
        - click: link \"More\"";
    let edited = |from: &str, to: &str| right_route.replace(from, to);

    let routes_and_reasons = [
        (edited("\"Price\"", "\"Shipping\""), "was ruled out"),
        (reads_the_link.to_owned(), "was ruled out"),
        (
            edited("click: link \"More\"", "open: /part?part=Saw"),
            "value of the input",
        ),
        (edited("link \"More\"", "button \"Tidy\""), "POST /sort"),
        (edited("/?part", "/?w={{ secret.WORD }}&part"), "secret"),
        (edited("- click", "- eval: 1\n- click"), "script"),
        (edited("click", "clik"), "route.yaml:3"),
    ];
    for (route, reason) in routes_and_reasons {
        let result = client.call("submit_route", json!({"skill": "job", "route": route}));
        assert_eq!(result["isError"], true, "{reason}: {result}");
        assert_contains(string(&result["content"][0]["text"]), reason);
    }
}

#[test]
fn only_allowed_skills_are_offered_and_nothing_is_committed_unless_the_owner_says() {
    let site = Site::new([("/pay", Page::ok("Paid"))]);
    let steps = "- {request: /pay, method: POST, irreversible: true}\n";
    let workspace = Workspace::with_skill(&site, "expect: [{see: Paid}]", steps);
    workspace.add_skill(
        "shop/pay",
        "irreversible: allow\ninputs: {sum: 1}\nexpect: [{see: Paid}]",
        steps,
    );

    let mut client = McpClient::start(&workspace, &["shop"]);
    assert_eq!(client.skill_tool_names(), ["run_shop_pay"]);
    let run = client.content_of("run_shop_pay", json!({}));
    assert_eq!(run["committed"], false);
    let check = client.content_of("check_skill", json!({"skill": "shop/pay"}));
    assert_eq!(check["committed"], false);

    let not_offered = client.call("check_skill", json!({"skill": "job"}));
    assert_eq!(not_offered["isError"], true);
    for tool in ["run_job", "commit_shop_pay"] {
        assert_eq!(
            client.call(tool, json!({})),
            json!({"code": INVALID_PARAMS})
        );
    }
    assert_eq!(site.requests().len(), 0);

    let mut trusted = McpClient::start(&workspace, &["shop/*", "--allow-commits"]);
    assert_eq!(
        trusted.skill_tool_names(),
        ["run_shop_pay", "commit_shop_pay"]
    );
    let without_input = trusted.call("commit_shop_pay", json!({}));
    assert_eq!(without_input["isError"], true, "an example is never paid");
    let payment = trusted.content_of("commit_shop_pay", json!({"sum": 5}));
    assert_eq!(payment["committed"], true);
    assert_eq!(site.count_requests("^POST /pay"), 1);
}

#[test]
fn a_submitted_route_cannot_redirect_a_cleanup_an_irreversible_step_or_another_skill() {
    let home = |link: &str, button: &str| {
        Page::ok(&format!(
            "<a href=/test>{link}</a><a href=/real>Real</a><button>{button}</button>"
        ))
    };
    let note = |name: &str| {
        Page::ok(&format!(
            "<p>A {name} note<form method=post action=/{name}/gone><button>Remove</button></form>"
        ))
    };
    let site = Site::new([
        ("/", home("Test", "Confirm")),
        ("/test", note("test")),
        ("/real", note("real")),
    ]);

    let contract = "step_timeout: 1s\nexpect: [{see: test note}]";
    let order_steps = "- open: /\n- {click: button \"Confirm\", irreversible: true}\n";
    let workspace = Workspace::with_skill(&site, contract, "- open: /\n- click: link \"Test\"\n");
    workspace.add_skill(
        "shop/tidy",
        contract,
        "- open: /\n- click: link \"Test\"\ncleanup:\n- click: button \"Remove\"\n",
    );
    workspace.add_skill("shop/user", contract, "- use: job\n");
    workspace.add_skill(
        "shop/order",
        "step_timeout: 1s\nirreversible: allow\nexpect: [{see: Thanks}]",
        order_steps,
    );

    site.set_page("/", home("Trial", "Upgrade"));
    let mut client = McpClient::start(&workspace, &["shop", "--apply"]);

    let repair = client.submit_steps("shop/tidy", "- open: /\n- click: link \"Trial\"\n");
    assert_contains(string(&repair["reason"]), "no cleanup");

    // After this route, the cleanup would remove the real note.
    let repair = client.submit_steps(
        "shop/tidy",
        "- open: /\n- click: link \"Real\"\ncleanup:\n- click: button \"Remove\"\n",
    );
    assert_eq!(repair["result"], "not_repaired");
    assert!(site.count_requests("^GET /real") > 0, "{repair}");
    assert_eq!(site.count_requests("^POST"), 0);

    // This one would edit `job`, which the agent was not offered.
    let repair = client.submit_steps("shop/user", "- open: /\n- click: link \"Trial\"\n");
    assert_contains(string(&repair["reason"]), "not offered");

    // A new target for an irreversible step is proposed, and never applied.
    let repair = client.submit_steps("shop/order", &order_steps.replace("Confirm", "Upgrade"));
    assert_eq!(repair["applied"], false, "{repair}");
    assert_eq!(repair["proposal"]["kind"], "patch", "{repair}");
    assert_contains(&workspace.read("skills/shop/order/route.yaml"), "Confirm");
}

#[test]
fn a_submitted_route_cannot_type_another_value() {
    let form = |label: &str| {
        format!(
            "<form method=post action=/done><input name=amount aria-label={label}><button>Save</button></form>"
        )
    };
    let site = Site::with_home(200, &form("Amount"));
    site.set_page("/done", Page::ok("<h1>Saved</h1>"));
    let steps = |label: &str, value: &str| {
        format!(
            "- open: /\n- {{fill: label \"{label}\", with: '{value}'}}\n- click: button \"Save\"\n"
        )
    };
    let contract = "step_timeout: 1s\nexpect: [{see: Saved}]";
    let workspace = Workspace::with_skill(&site, contract, &steps("Amount", "15"));
    assert_eq!(workspace.check().code, 0);

    site.set_home(200, &form("Sum"));
    let mut client = McpClient::start(&workspace, &["--apply"]);
    let repair = client.submit_steps("job", &steps("Sum", "950"));
    assert_eq!(repair["result"], "not_repaired");
    assert_eq!(site.count_requests("950"), 0);
}
