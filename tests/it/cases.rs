//! Runs the tables in `tests/cases/`. Each entry is a site, a skill called `job`, and what must come of them.
//!
//! Set `CASE` to part of a name to run only the entries that have it.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::support::{Page, Reply, Site, Workspace};

const SECRET: &str = "heron4Quarry-91";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    pages: BTreeMap<String, Page>,
    route: String,
    check: String,
    files: BTreeMap<String, String>,
    /// By default `check job`, or `heal job --apply` in a case with `later`.
    command: Option<String>,
    /// The pages that change after a first check has passed.
    later: Option<BTreeMap<String, Page>>,
    no_baseline: bool,
    /// Fields of the JSON line. By default it must pass, or be repaired.
    gives: Map<String, Value>,
    /// In the message or the reason.
    says: Vec<String>,
    /// The steps after the repair. Without this they must stay as they were.
    becomes: Option<String>,
    files_become: BTreeMap<String, String>,
    /// Patterns that some request matches, that exactly one does, and that none does.
    requests: Vec<String>,
    once: Vec<String>,
    never: Vec<String>,
}

fn play(case: Case) -> Result<(), String> {
    let site = Site::new(case.pages.clone());
    let mut workspace = Workspace::on(&site, &case.check, &case.route);
    workspace.env.insert("WORD".into(), SECRET.into());
    case.files.iter().for_each(|(name, text)| workspace.write(name, text));
    if let Some(later) = &case.later {
        let first = if case.no_baseline { None } else { Some(workspace.run(&["check"])) };
        first.iter().try_for_each(|first| {
            require(first.code == 0, || format!("it fails before the change: {first:?}"))
        })?;
        site.change(later.clone());
    }
    let (contract, earlier) = (workspace.read("skills/job/check.yaml"), site.requests().len());
    let command = case.command.as_deref().unwrap_or(if case.later.is_some() {
        "heal job --apply"
    } else {
        "check job"
    });
    let reply = workspace.run(&command.split(' ').collect::<Vec<_>>());
    judge_reply(&case, &reply)?;

    let route = format!("steps:\n{}", case.becomes.as_ref().unwrap_or(&case.route));
    let own = [("skills/job/route.yaml", &route), ("skills/job/check.yaml", &contract)];
    for (name, text) in
        own.into_iter().chain(case.files_become.iter().map(|(name, text)| (name.as_str(), text)))
    {
        require(workspace.read(name) == *text, || format!("{name} is\n{}", workspace.read(name)))?;
    }
    let requests = &site.requests()[earlier..];
    for (patterns, wanted) in [(&case.requests, 1..=usize::MAX), (&case.once, 1..=1), (&case.never, 0..=0)] {
        for pattern in patterns.iter().map(|pattern| regex::Regex::new(&format!("(?s){pattern}")).unwrap()) {
            let count = requests.iter().filter(|request| pattern.is_match(request)).count();
            require(wanted.contains(&count), || format!("{count} requests match {pattern}"))?;
        }
    }
    let exposed = workspace.state_files_with(SECRET);
    require(exposed.is_empty() && !format!("{reply:?}").contains(SECRET), || {
        format!("the secret is in {exposed:?} or {reply:?}")
    })
}

fn judge_reply(case: &Case, reply: &Reply) -> Result<(), String> {
    let line = reply.json();
    let is_repaired = case.becomes.is_some() || !case.files_become.is_empty();
    let (key, usual) = match (&case.later, case.gives.contains_key("cause")) {
        (Some(_), _) if line.get("result").is_some() => {
            ("result", if is_repaired { "repaired" } else { "not_repaired" })
        }
        (_, true) => ("cause", ""),
        (_, false) => ("verdict", "pass"),
    };
    let mut wanted = Map::from_iter([(key.to_owned(), usual.into())]);
    wanted.extend(case.gives.clone());
    let words =
        format!("{} {}", line["message"].as_str().unwrap_or(""), line["reason"].as_str().unwrap_or(""));
    let holds = wanted.iter().all(|(key, value)| line[key] == *value)
        && case.says.iter().all(|text| words.contains(text));
    require(holds, || format!("it gave {line}"))
}

fn require(holds: bool, otherwise: impl Fn() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise()) }
}

fn play_all(table: &str) {
    let cases: IndexMap<String, Case> =
        serde_saphyr::from_str(table).unwrap_or_else(|error| panic!("{error}"));
    let only = std::env::var("CASE").unwrap_or_default();
    let chosen = cases.into_iter().filter(|(name, _)| name.contains(&only));
    let failures: Vec<String> =
        chosen.filter_map(|(name, case)| play(case).err().map(|why| format!("{name}: {why}"))).collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n\n"));
}

macro_rules! tables {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            play_all(include_str!(concat!("../cases/", stringify!($name), ".yaml")));
        }
    )*};
}

tables!(steps targets contracts causes programs repairs_of_elements repairs_of_flows repairs_declined);
