//! The commands, as a new user meets them.

use serde_json::json;

use crate::support::{Page, Site, Workspace, eventually, processes_in};

fn shop(body: &str) -> [(String, Page); 1] {
    [("/".to_owned(), Page::Html(body.to_owned()))]
}

#[test]
fn the_demo_tells_its_whole_story_and_leaves_nothing_behind() {
    let workspace = Workspace::new();
    let reply = workspace.run_text(&["demo", "--once"]);
    let story = [
        "pass: demo/find-price",
        "the site changed",
        "+  - click: button \"Show results\"",
        "passed 6 of 6",
        "Subject: Down, repair ready",
        "Subject: Re: Down, repair ready",
        "passes again",
    ];
    let told = story.iter().try_fold(reply.stdout.as_str(), |rest, part| {
        rest.split_once(part).map(|(_, rest)| rest)
    });
    assert!(
        reply.code == 0 && told.is_some() && !reply.stderr.contains("WARN"),
        "{reply:?}"
    );
    assert_eq!(
        std::fs::read_dir(workspace.scratch.path()).unwrap().count(),
        1,
        "a temporary folder was left"
    );
}

#[test]
fn init_writes_an_example_that_runs_and_replaces_nothing() {
    let workspace = Workspace::new();
    assert!(
        workspace
            .run_text(&["check"])
            .stderr
            .contains("skillkeeper init")
    );
    assert!(
        workspace
            .run_text(&["init"])
            .stdout
            .contains("skillkeeper check")
    );
    assert_eq!(
        workspace.run_json(&["validate"]).json(),
        json!({"skills": 1, "errors": 0, "warnings": 0})
    );
    assert_eq!(workspace.run_json(&["status"]).json()["state"], "new");
    assert!(
        workspace
            .run_json(&["doctor"])
            .lines()
            .iter()
            .all(|line| line["ok"] == true)
    );

    let run = workspace.run_json(&["check"]).json();
    assert_eq!(run["outputs"], json!({"price": "$49.00"}));
    assert_eq!(workspace.run_json(&["history"]).json(), run);
    assert_eq!(
        workspace
            .run_json(&["show", run["run"].as_str().unwrap()])
            .json()["steps"]
            .as_array()
            .unwrap()
            .len(),
        5
    );
    assert_eq!(workspace.run_json(&["status"]).json()["state"], "up");
    assert_eq!(
        workspace
            .run_json(&["schedule", "--from", "2031-03-07T10:00:00Z", "--count", "1"])
            .json()["at"],
        "2031-03-08T09:00:00Z"
    );

    workspace.write("skills/demo/find-price/route.yaml", "mine");
    assert_eq!(workspace.run_json(&["init"]).json(), json!({"written": []}));
    assert_eq!(workspace.read("skills/demo/find-price/route.yaml"), "mine");
}

#[test]
fn a_failure_shows_the_users_own_line_and_keeps_evidence_without_secrets() {
    let page = r#"<input aria-label=Word oninput="echo.textContent = document.cookie + value; console.error(btoa(value))"><p id=echo></p><button>Log in</button><img src=/gone>"#;
    let headers = [("set-cookie".to_owned(), "visit=7f3a9c1e5b2d8046".to_owned())].into();
    let site = Site::new([(
        "/".to_owned(),
        Page::Full {
            body: page.into(),
            status: None,
            headers,
            delay_ms: 0,
        },
    )]);
    let steps = "  - open: /\n  - fill: label \"Word\"\n    with: \"{{ secret.WORD }}\"\n  - click: button \"Sign in\"\n    timeout: 1s\n";
    let mut workspace =
        Workspace::with_skill(&site, "secrets: [WORD]\nexpect: [{see: Welcome}]", steps);
    workspace
        .env
        .insert("WORD".into(), "kestrel-Mill-55".into());
    let reply = workspace.run_text(&["check", "--debug", "--junit", "out/report.xml"]);
    let run = workspace.run_json(&["history"]).json();
    let id = run["run"].as_str().unwrap();
    assert_eq!(reply.code, 3);
    insta::assert_snapshot!(reply.stdout.replace(id, "RUN"));

    let shown = workspace.run_text(&["show", id]).stdout;
    for part in [
        "(failed)",
        "Console errors\n  [secret]",
        "/gone answered 404",
        "failure.png",
        "page.txt",
        "frame-002-fill.png",
    ] {
        assert!(shown.contains(part), "{part} is not in {shown}");
    }
    assert!(
        workspace
            .read(&format!(".skillkeeper/evidence/{id}/page.txt"))
            .contains("- button \"Log in\"")
    );
    assert!(
        ["kestrel", "7f3a9c1e5b2d8046"]
            .iter()
            .all(|secret| workspace.state_files_with(secret).is_empty())
    );
    assert!(
        std::fs::read_to_string(workspace.scratch.path().join("out/report.xml"))
            .unwrap()
            .contains("type=\"drift\"")
    );
}

#[test]
fn a_screenshot_is_the_same_whatever_the_secret() {
    let site = Site::new(shop(
        r#"<input aria-label=Word oninput="echo.textContent = value; blur()"><p id=echo></p>"#,
    ));
    let steps = "- open: /\n- {fill: label \"Word\", with: \"{{ secret.WORD }}\"}\n- {screenshot: page, as: picture}\n";
    let mut workspace =
        Workspace::with_skill(&site, "secrets: [WORD]\nexpect: [{output: picture}]", steps);
    let [first, second] = ["kestrel-Mill-55", "osprey-Weir-702"].map(|secret| {
        workspace.env.insert("WORD".into(), secret.into());
        std::fs::read(
            workspace.run_json(&["check"]).json()["outputs"]["picture"]
                .as_str()
                .unwrap(),
        )
        .unwrap()
    });
    assert!(first == second, "a secret shows");
}

#[test]
fn bad_input_names_its_file_and_line_and_exits_as_documented() {
    let site = Site::new(shop("<p>Shop"));
    for (file, text, code, wanted) in [
        (
            "skills/job/route.yaml",
            "steps:\n  - open: /\n  - clik: button\n",
            2,
            "route.yaml:3: unknown key `clik`; did you mean `click`?",
        ),
        (
            "skills/job/route.yaml",
            "steps:\n  - open: /\n  - click: [\n",
            2,
            "route.yaml:3",
        ),
        (
            "skills/job/route.yaml",
            "steps:\n  - click: buton \"Go\"\n",
            2,
            "route.yaml:2: `buton` is neither a role",
        ),
        (
            "skills/job/check.yaml",
            "site: http://shop.test\nsecrets: [UNSET]\nexpect: [{see: a}]",
            2,
            "check.yaml:2: the secret UNSET is not set; export UNSET",
        ),
        (
            "skills/job/check.yaml",
            &"#".repeat(2 << 20),
            2,
            "larger than the limit",
        ),
        (
            "skillkeeper.yaml",
            "concurency: 2\n",
            2,
            "skillkeeper.yaml:1: unknown key `concurency`",
        ),
        (
            "skillkeeper.yaml",
            "browser: /no/such/browser\n",
            5,
            "there is no browser at /no/such/browser; install Chromium",
        ),
    ] {
        let mut workspace = Workspace::with_skill(&site, "expect: [{see: Shop}]", "- open: /\n");
        workspace
            .env
            .insert("SKILLKEEPER_BROWSER".into(), String::new());
        workspace.write(file, text);
        let reply = workspace.run_json(&["check"]);
        assert!(
            reply.code == code && reply.json()["message"].as_str().unwrap().contains(wanted),
            "{reply:?}"
        );
    }
}

#[test]
fn a_draft_runs_only_when_it_is_named() {
    let site = Site::new(shop("ok"));
    let workspace = Workspace::with_skill(&site, "expect: [{see: ok}]", "- request: /\n");
    workspace.add_skill("idea", "", "- request: /\n");
    assert!(
        workspace
            .run_text(&["validate"])
            .stderr
            .contains("has no `expect`")
    );
    assert_eq!(workspace.run_json(&["check"]).json()["skill"], "job");
    assert_eq!(
        workspace.run_json(&["check", "skills/idea/"]).json()["verdict"],
        "pass"
    );
    assert_eq!(workspace.run_json(&["status"]).lines()[0]["state"], "draft");
    assert_eq!(workspace.run_json(&["check", "../idea"]).code, 2);
}

#[test]
fn run_gives_a_caller_a_plan_on_drift_and_changes_no_state() {
    let site = Site::new(shop("{}"));
    let workspace = Workspace::with_skill(
        &site,
        "goal: Count\ninputs: {item: a}\nexpect: [{output: n}]",
        "- {request: /, read: {n: /n}}\n",
    );
    workspace.write("skills/job/SKILL.md", "Ask twice.");
    let reply = workspace.run_text(&["run", "job", "--input", "item=b=c"]);
    let plan = &reply.json()["fallback"];
    assert_eq!(
        (
            reply.code,
            &plan["goal"],
            &plan["inputs"],
            &plan["step"],
            &plan["notes"]
        ),
        (
            3,
            &json!("Count"),
            &json!({"item": "b=c"}),
            &json!(1),
            &json!("Ask twice.")
        )
    );
    assert_eq!(workspace.run_json(&["status"]).json()["state"], "new");
    assert_eq!(
        workspace
            .run_json(&["show", reply.json()["run"].as_str().unwrap()])
            .code,
        0
    );
}

#[test]
fn one_job_at_a_time_writes_to_a_site() {
    let slow = Page::Full {
        body: "ok".into(),
        status: None,
        headers: [].into(),
        delay_ms: 600_000,
    };
    let site = Site::new([("/pay".to_owned(), slow)]);
    let steps = "- {request: /pay, method: POST, irreversible: true, timeout: 9m}\n";
    let workspace = Workspace::with_skill(
        &site,
        "timeout: 9m\nirreversible: allow\nexpect: [{see: ok}]",
        steps,
    );
    workspace.add_skill(
        "hasty",
        "timeout: 1s\nirreversible: allow\nexpect: [{see: ok}]",
        steps,
    );
    let _first = workspace.start(&["run", "job", "--commit"]);
    eventually("the first payment", || site.count("^POST") == 1);
    let second = workspace.run_json(&["run", "hasty", "--commit"]);
    assert_eq!(
        (second.code, &second.json()["cause"], site.count("^POST")),
        (6, &json!("busy"), 1)
    );
    assert_eq!(
        workspace.run_json(&["run", "hasty"]).code,
        0,
        "a preview waited for the lock"
    );
}

#[test]
fn a_commands_whole_group_ends_at_its_deadline_and_when_we_are_killed() {
    let site = Site::new([]);
    let command = "command: [sh, -c, 'sleep 600 & sleep 600']\nexpect: [{output: a}]\n";
    let workspace =
        Workspace::with_skill(&site, &format!("timeout: 300ms\n{command}"), "- open: /\n");
    let sleepers = || {
        processes_in(workspace.scratch.path())
            .iter()
            .filter(|(_, name)| name == "sleep")
            .count()
    };
    assert_eq!(workspace.run_json(&["check"]).json()["cause"], "site_down");
    eventually("the end of the group", || sleepers() == 0);

    workspace.add_skill("job", command, "- open: /\n");
    let check = workspace.start(&["check"]);
    eventually("the start of the group", || sleepers() == 2);
    drop(check);
    eventually("the end of the group", || sleepers() == 0);
}

#[test]
fn a_session_keeps_cookies_and_local_storage_and_other_runs_share_nothing() {
    let site = Site::new(shop(
        "<h1 id=h></h1><script>localStorage.n = +(localStorage.n ?? 0) + 1; h.append(localStorage.n, document.cookie); document.cookie = 'a=b'</script>",
    ));
    let steps = "- open: /\n- {read: heading, as: seen}\n";
    let workspace = Workspace::with_skill(&site, "session: shop\nexpect: [{output: seen}]", steps);
    workspace.add_skill("alone", "expect: [{output: seen}]", steps);
    let seen =
        |skill: &str| workspace.run_json(&["check", skill]).json()["outputs"]["seen"].clone();
    assert_eq!(
        ["job", "job", "alone", "alone"].map(seen),
        ["1", "2a=b", "1", "1"]
    );
    let mode = std::os::unix::fs::MetadataExt::mode(
        &workspace
            .root
            .join(".skillkeeper/sessions/shop.json")
            .metadata()
            .unwrap(),
    );
    assert_eq!(
        (
            mode & 0o777,
            workspace.run_json(&["sessions"]).json()["session"].as_str()
        ),
        (0o600, Some("shop"))
    );

    assert_eq!(
        workspace
            .run_json(&["sessions", "export", "shop", "state.json"])
            .code,
        0
    );
    assert_eq!(workspace.run_json(&["sessions", "delete", "shop"]).code, 0);
    assert_eq!(seen("job"), "1");
    assert_eq!(
        workspace
            .run_json(&["sessions", "import", "shop", "state.json"])
            .code,
        0
    );
    assert_eq!(seen("job"), "3a=b");
}

#[test]
fn list_finds_skills_by_their_words_with_their_health() {
    let site = Site::new(Page::front(200, "4"));
    let steps = "- {request: /, read: {n: ''}}\n";
    let workspace = Workspace::with_skill(
        &site,
        "goal: Count open invoices\nexpect: [{output: n}]",
        steps,
    );
    workspace.add_skill(
        "billing/invoice",
        "goal: Download one\ntags: [money]\nexpect: [{output: n}]",
        steps,
    );
    workspace.add_skill(
        "weather",
        "goal: Read the forecast\nexpect: [{output: n, min: 5}]",
        steps,
    );
    workspace.run_json(&["check", "job", "weather"]);
    let found = |words: &[&str]| {
        let lines = workspace.run_json(&[&["list"], words].concat()).lines();
        Vec::from_iter(
            lines
                .iter()
                .map(|line| format!("{} {}", line["skill"], line["state"]).replace('"', "")),
        )
    };
    assert_eq!(
        found(&[]),
        ["billing/invoice new", "job up", "weather down"]
    );
    assert_eq!(found(&["invoice"]), ["billing/invoice new", "job up"]);
    assert_eq!(
        found(&["open", "invoice"]),
        ["job up", "billing/invoice new"]
    );
    assert_eq!(
        (
            found(&["MONEY"]).len(),
            found(&["127.0.0.1"]).len(),
            found(&["zebra"]).len()
        ),
        (1, 3, 0)
    );
}

#[test]
fn a_preview_of_a_change_checks_the_skills_that_it_touches_and_commits_nothing() {
    let site = Site::new(Page::front(200, "4"));
    let (contract, read) = ("expect: [{output: n}]\n", "- {request: /, read: {n: ''}}\n");
    let workspace = Workspace::with_skill(&site, contract, read);
    workspace.add_skill("job-2", contract, read);
    let order = format!("- use: job\n{read}- {{request: /, method: POST, irreversible: true}}\n");
    workspace.add_skill("order", &format!("{contract}irreversible: allow"), &order);
    workspace.publish();
    let previewed = || {
        let reply = workspace.run_json(&["check", "--preview", "--changed-since", "HEAD"]);
        assert_eq!(reply.code, 0, "{reply:?}");
        let mut skills: Vec<String> = reply
            .lines()
            .iter()
            .map(|run| run["skill"].as_str().unwrap().into())
            .collect();
        skills.sort();
        skills
    };
    assert_eq!(previewed(), [""; 0]);
    workspace.add_skill("job", contract, &format!("{read}# An edit.\n"));
    assert_eq!(
        (previewed(), site.count("^POST")),
        (vec!["job".into(), "order".into()], 0)
    );
    assert_eq!(
        workspace
            .run_json(&["check", "--changed-since", "no-such-commit"])
            .code,
        2
    );
}

#[test]
fn a_baseline_is_captured_again_whenever_the_page_changes() {
    let page = |other: &str| Page::front(200, &format!("<button>Go</button><a href=/>{other}</a>"));
    let site = Site::new(page("Prices"));
    let workspace = Workspace::with_skill(
        &site,
        "expect: [{see: Go}]",
        "- open: /\n- click: button \"Go\"\n",
    );
    for other in ["Prices", "Prices", "Places"] {
        site.change(page(other));
        assert_eq!(workspace.run_json(&["check"]).code, 0);
        let backup = workspace.run_text(&["backup"]).stdout;
        assert!(
            backup.contains(&format!(r#""name":"{other}""#)) && backup.contains(r#""name":"Go""#),
            "{backup}"
        );
    }
}

#[test]
fn a_junit_file_is_well_formed_whatever_the_site_says() {
    let site = Site::new(Page::front(200, "a \u{1} \u{b} \u{ffff} ]]> <b> &amp"));
    let workspace = Workspace::with_skill(
        &site,
        "expect: [{output: n, equals: 1}]",
        "- {request: /, read: {n: ''}}\n",
    );
    assert_eq!(
        workspace.run_json(&["check", "--junit", "report.xml"]).code,
        1
    );
    let mut parser = std::process::Command::new("python3");
    parser.args([
        "-c",
        "import xml.dom.minidom as xml; xml.parse('report.xml')",
    ]);
    assert!(
        parser
            .current_dir(workspace.scratch.path())
            .status()
            .unwrap()
            .success()
    );
}
