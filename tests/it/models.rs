//! The daemon with a model.

use crate::support::model::Model;
use crate::support::{Page, Site, Workspace};

fn stock(html: &str) -> [(String, Page); 1] {
    [("/".to_owned(), Page::Html(html.into()))]
}

fn mail(workspace: &Workspace) -> Vec<String> {
    let files = std::fs::read_dir(workspace.root.join(".skillkeeper/mail"))
        .unwrap()
        .flatten();
    let text = |raw: Vec<u8>| {
        mail_parser::MessageParser::default()
            .parse(&raw)
            .unwrap()
            .body_text(0)
            .unwrap()
            .into_owned()
    };
    files
        .map(|file| text(std::fs::read(file.path()).unwrap()))
        .collect()
}

#[test]
fn the_alert_goes_out_while_the_model_is_down() {
    let (site, model) = (
        Site::new(stock(r#"{"units": 3}"#)),
        Model::scripted("doer: [{status: 402}]"),
    );
    let workspace = Workspace::with_skill(
        &site,
        "expect: [{output: n}]",
        "- {request: /, read: {n: /units}}\n",
    );
    workspace.write("healing/policy.yaml", &model.policy());
    workspace.run_json(&["check"]);
    site.change(stock("{}"));
    assert_eq!(workspace.run_json(&["serve", "--once", "--all"]).code, 0);
    let [message] = &mail(&workspace)[..] else {
        panic!("{:?}", mail(&workspace))
    };
    assert!(message.contains("out of quota"), "{message}");
    assert!(workspace.run_json(&["status"]).json()["proposal"].is_null());
}

#[test]
fn a_skill_in_agent_mode_that_has_passed_twice_gets_one_proposal_for_its_route() {
    let turn = r#"[read: {target: '@"4"', as: units}, finish: {}]"#;
    let model = Model::scripted(&format!("doer: [{}]", [turn; 4].join(", ")));
    let site = Site::new(stock("<dl><dt>In stock<dd>4</dl>"));
    let workspace = Workspace::with_skill(
        &site,
        "goal: Count the stock\nexpect: [{output: units}]",
        "",
    );
    workspace.write("healing/policy.yaml", &model.policy());
    let round = || {
        assert_eq!(
            workspace.run_json(&["serve", "--once", "--all"]).json()["verdict"],
            "pass"
        );
        (
            model.requests().len(),
            workspace.run_json(&["status"]).json()["proposal"]["location"]
                .as_str()
                .map(String::from),
        )
    };
    assert_eq!(round(), (1, None));
    let (calls, patch) = round();
    assert_eq!((calls, round()), (4, (5, patch.clone())));
    workspace.git(&workspace.root, &["apply", &patch.unwrap()]);
    assert_eq!(round(), (5, None));
    assert_eq!(workspace.run_json(&["validate"]).json()["warnings"], 0);
}

#[test]
fn lessons_are_listed_and_forgotten() {
    let model = Model::scripted(
        r#"doer: [[click: {target: button "Rooms"}], [click: {target: link "Rooms"}]]"#,
    );
    let site = Site::new(stock("<a href=/>Rooms</a>"));
    let workspace = Workspace::with_skill(&site, "expect: [{output: n}]", "");
    workspace.write("healing/policy.yaml", &model.policy());
    workspace.run_json(&["learn", "job"]);
    let learned = || {
        workspace
            .run_json(&["lessons"])
            .lines()
            .into_iter()
            .filter(|lesson| lesson["built_in"] == false)
            .count()
    };
    assert_eq!(
        (
            learned(),
            workspace
                .run_json(&["lessons", "forget", "other.test"])
                .code
        ),
        (1, 2)
    );
    assert_eq!(
        (
            workspace.run_json(&["lessons", "forget", "127.0.0.1"]).code,
            learned()
        ),
        (0, 0)
    );
}

#[test]
fn a_reply_that_was_cut_off_names_the_setting() {
    let (site, model) = (
        Site::new(stock("<p>Shop")),
        Model::scripted("doer: [{cut_off: Let me}, {cut_off: Let me}]"),
    );
    let workspace = Workspace::with_skill(&site, "expect: [{output: n}]", "");
    workspace.write("healing/policy.yaml", &model.policy());
    let reason = workspace.run_json(&["learn", "job"]).json()["reason"].to_string();
    assert!(reason.contains("raise `max_tokens` from 120"), "{reason}");
}

#[test]
fn a_limit_in_dollars_is_refused_for_a_model_with_no_price() {
    let (site, model) = (Site::new(stock("<p>Shop")), Model::scripted("{}"));
    let workspace = Workspace::with_skill(&site, "expect: [{output: n}]", "");
    let unpriced = model
        .policy()
        .replace(", price: {input: 0, output: 1000}", "");
    workspace.write(
        "healing/policy.yaml",
        &format!("{unpriced}budget: {{usd: 2}}"),
    );
    for words in [&["validate"][..], &["learn", "job"]] {
        let reply = workspace.run_text(words);
        let said = reply.stdout + &reply.stderr;
        assert!(
            reply.code == 2
                && said.contains("healing/policy.yaml:2")
                && said.contains("no `price`"),
            "{said}"
        );
    }
    assert_eq!(model.requests().len(), 0);
}
