//! Runs the tables in `tests/cases/`. Each entry is a site, a skill called `job`, and what must come of them.
//!
//! Set `CASE` to part of a name to run only the entries that have it.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use indexmap::IndexMap;
use regex::Regex;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::support::model::{KEY, Model, Wire};
use crate::support::{Page, Reply, Site, Workspace};

const SECRET: &str = "heron4Quarry-91";
const SOME: RangeInclusive<usize> = 1..=usize::MAX;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    pages: BTreeMap<String, Page>,
    route: String,
    check: String,
    files: BTreeMap<String, String>,
    /// A script, in which `SITE` and `OTHER_HOST` stand for the site's two addresses.
    model: Option<Value>,
    /// The rest of the policy, beside that model.
    policy: String,
    /// By default `check job`, or `heal job --apply` in a case with `later`.
    command: Option<Words>,
    before: Vec<Words>,
    /// On standard input.
    types: String,
    /// The pages that change after a first check has passed.
    later: Option<BTreeMap<String, Page>>,
    no_baseline: bool,
    /// Fields of the JSON line, or pointers into it. By default it must pass, or be repaired.
    gives: Map<String, Value>,
    exits: Option<i32>,
    /// In the message or the reason.
    says: Vec<String>,
    /// Patterns in the JSON line.
    shows: Vec<String>,
    /// The steps after the repair. Without this they must stay as they were.
    becomes: Option<String>,
    files_become: BTreeMap<String, String>,
    /// Patterns that some request to the site matches, that exactly one does, and that none does.
    requests: Vec<String>,
    once: Vec<String>,
    never: Vec<String>,
    /// Texts that no file under `.skillkeeper/` may hold, and patterns that some file's name there matches.
    unstored: Vec<String>,
    keeps: Vec<String>,
    /// Patterns that some request to the model matches, and that none does.
    heard: Vec<String>,
    unheard: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Words {
    Line(String),
    List(Vec<String>),
}

impl Words {
    fn run_in(&self, workspace: &Workspace) -> Reply {
        match self {
            Self::Line(line) => workspace.run(&line.split(' ').collect::<Vec<_>>()),
            Self::List(words) => {
                workspace.run(&words.iter().map(String::as_str).collect::<Vec<_>>())
            }
        }
    }
}

fn play(case: &Case, wire: Wire) -> Result<(), String> {
    let site = Site::new(case.pages.clone());
    let mut workspace = Workspace::on(&site, &case.check, &case.route);
    workspace.env.insert("WORD".into(), SECRET.into());
    workspace.will_type(&case.types);
    case.files
        .iter()
        .for_each(|(name, text)| workspace.write(name, text));
    let model = case.model.as_ref().map(|script| {
        let script = script
            .to_string()
            .replace("SITE", &site.url)
            .replace("OTHER_HOST", &site.url.replace("127.0.0.1", "localhost"));
        Model::new(wire, serde_json::from_str(&script).unwrap())
    });
    model
        .iter()
        .for_each(|model| workspace.write("healing/policy.yaml", &(model.policy() + &case.policy)));
    if let Some(later) = &case.later {
        let first = if case.no_baseline {
            None
        } else {
            Some(workspace.run(&["check"]))
        };
        first.iter().try_for_each(|first| {
            require(first.code == 0, || {
                format!("it fails before the change: {first:?}")
            })
        })?;
        site.change(later.clone());
    }
    case.before
        .iter()
        .for_each(|words| drop(words.run_in(&workspace)));
    let (contract, earlier) = (
        workspace.read("skills/job/check.yaml"),
        site.requests().len(),
    );
    let usual = Words::Line(
        if case.later.is_some() {
            "heal job --apply"
        } else {
            "check job"
        }
        .into(),
    );
    let reply = case.command.as_ref().unwrap_or(&usual).run_in(&workspace);
    let heard = model.map(|model| model.heard()).unwrap_or_default();
    let judged = judge_reply(case, &reply).and_then(|()| judge_files(case, &workspace, &contract));
    judged
        .and_then(|()| count(&case.heard, &heard, SOME))
        .map_err(|why| format!("{why}\n{}", gist(&heard)))?;
    count(&case.unheard, &heard, 0..=0)?;
    for (patterns, wanted) in [
        (&case.requests, SOME),
        (&case.once, 1..=1),
        (&case.never, 0..=0),
    ] {
        count(patterns, &site.requests()[earlier..], wanted)?;
    }
    for text in &case.unstored {
        let exposed = workspace.state_files_with(text);
        require(exposed.is_empty(), || format!("{text} is in {exposed:?}"))?;
    }
    let kept: Vec<String> = workspace
        .state_files_with("")
        .iter()
        .map(|it| it.display().to_string())
        .collect();
    count(&case.keeps, &kept, SOME)?;
    [SECRET, KEY].into_iter().try_for_each(|secret| {
        let exposed = workspace.state_files_with(secret);
        let is_shown = format!("{reply:?} {heard:?}").contains(secret);
        require(exposed.is_empty() && !is_shown, || {
            format!("a secret is in {exposed:?}, {reply:?} or a prompt")
        })
    })
}

fn judge_reply(case: &Case, reply: &Reply) -> Result<(), String> {
    let line = reply.json();
    let is_repaired = case.becomes.is_some() || !case.files_become.is_empty();
    let usual = [
        (
            "result",
            if is_repaired {
                "repaired"
            } else {
                "not_repaired"
            },
        ),
        ("verdict", "pass"),
    ];
    let usual = usual
        .into_iter()
        .find(|(key, _)| line.get(key).is_some() && !case.gives.contains_key("cause"));
    let mut wanted = Map::from_iter(usual.map(|(key, value)| (key.to_owned(), value.into())));
    wanted.extend(case.gives.clone());
    let words = format!(
        "{} {}",
        line["message"].as_str().unwrap_or(""),
        line["reason"].as_str().unwrap_or("")
    );
    let holds = wanted
        .iter()
        .all(|(key, value)| line.pointer(key).unwrap_or(&line[key]) == value)
        && case.says.iter().all(|text| words.contains(text))
        && case.exits.is_none_or(|code| code == reply.code)
        && count(&case.shows, &[line.to_string()], SOME).is_ok();
    require(holds, || {
        format!("it gave {line}, and exit code {}", reply.code)
    })
}

fn judge_files(case: &Case, workspace: &Workspace, contract: &str) -> Result<(), String> {
    let route = format!("steps:\n{}", case.becomes.as_ref().unwrap_or(&case.route));
    let own = [("skills/job/check.yaml", contract)]
        .into_iter()
        .chain((!case.route.is_empty()).then_some(("skills/job/route.yaml", &*route)));
    let mut files = own.chain(
        case.files_become
            .iter()
            .map(|(name, text)| (name.as_str(), text.as_str())),
    );
    files.try_for_each(|(name, text)| {
        require(workspace.read(name) == text, || {
            format!("{name} is\n{}", workspace.read(name))
        })
    })
}

fn count(
    patterns: &[String],
    texts: &[String],
    wanted: RangeInclusive<usize>,
) -> Result<(), String> {
    patterns
        .iter()
        .map(|pattern| Regex::new(&format!("(?s){pattern}")).unwrap())
        .try_for_each(|pattern| {
            let count = texts.iter().filter(|text| pattern.is_match(text)).count();
            require(wanted.contains(&count), || {
                format!("{count} match {pattern}")
            })
        })
}

/// What the doer was last told, from its brief on.
fn gist(heard: &[String]) -> String {
    let told = heard
        .iter()
        .rfind(|request| request.starts_with("doer"))
        .and_then(|request| request.split_once("\nGoal: "));
    told.map_or("", |(_, rest)| {
        rest.split("\nopen\nGoes to").next().unwrap_or(rest)
    })
    .to_owned()
}

fn require(holds: bool, otherwise: impl Fn() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise()) }
}

fn play_all(table: &str, wire: Wire) {
    let cases: IndexMap<String, Case> =
        serde_saphyr::from_str(table).unwrap_or_else(|error| panic!("{error}"));
    let only = std::env::var("CASE").unwrap_or_default();
    let chosen = cases.iter().filter(|(name, _)| name.contains(&only));
    let failures: Vec<String> = chosen
        .filter_map(|(name, case)| play(case, wire).err().map(|why| format!("{name}: {why}")))
        .collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n\n"));
}

macro_rules! tables {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            play_all(include_str!(concat!("../cases/", stringify!($name), ".yaml")), Wire::default());
        }
    )*};
}

tables!(steps targets contracts cleanup commits tokens redirects typed_text causes programs repairs_of_elements repairs_of_flows repairs_declined jobs_of_a_model);

macro_rules! wires {
    ($($name:ident $wire:ident)*) => {$(
        #[test]
        fn $name() {
            play_all(include_str!("../cases/learning.yaml"), Wire::$wire);
        }
    )*};
}

wires!(learning_with_anthropic Anthropic learning_with_openai Openai learning_with_responses Responses learning_with_gemini Gemini learning_with_ollama Ollama);
