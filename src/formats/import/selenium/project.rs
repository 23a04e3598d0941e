//! The file, and its tests laid out flat: each `run` replaced by the test that it calls.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Deserializer};

use super::reader;
use crate::diagnostic::Diagnostic;
use crate::formats::import::Import;
use crate::skills::slug;

const MOST_COMMANDS: usize = 5000;
const DEEPEST_RUN: usize = 16;
const BLOCKS: [&str; 5] = ["if", "while", "times", "forEach", "do"];

#[derive(Deserialize)]
pub struct Project {
    name: Option<String>,
    url: Option<String>,
    tests: Vec<Test>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Test {
    name: String,
    commands: Vec<Command>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Command {
    pub command: String,
    #[serde(deserialize_with = "text_or_null")]
    pub target: String,
    #[serde(deserialize_with = "text_or_null")]
    pub value: String,
    targets: Vec<Vec<String>>,
    fallback_targets: Vec<Vec<String>>,
    pub opens_window: bool,
}

fn text_or_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

/// A command in the order that it would run.
pub struct Line<'a> {
    /// In the test itself, from 1. The commands of a `run` share its number.
    pub number: usize,
    pub command: &'a Command,
    /// It opens, closes or stands in a condition or a loop.
    pub is_in_block: bool,
}

impl Command {
    /// The other locators that were recorded for its element.
    pub fn alternatives(&self) -> impl Iterator<Item = &str> {
        self.targets
            .iter()
            .chain(&self.fallback_targets)
            .filter_map(|pair| Some(pair.first()?.as_str()))
    }
}

pub fn import(project: &Project, file_stem: &str) -> Vec<Result<Import, Diagnostic>> {
    let slug_or = |name: &str, other: &str| {
        Some(slug(name))
            .filter(|slug| !slug.is_empty())
            .unwrap_or(other.to_owned())
    };
    let folder = slug_or(
        project.name.as_deref().unwrap_or(""),
        &slug_or(file_stem, "selenium"),
    );
    let (site, mut taken) = (
        project.url.as_ref().and_then(|url| url.trim().parse().ok()),
        HashSet::new(),
    );
    let import = |test: &Test| {
        let stem = format!("{folder}/{}", slug_or(&test.name, "test"));
        let mut ids =
            std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
        let id = ids
            .find(|id| taken.insert(id.clone()))
            .expect("there is always another number");
        let mut flat = Flat {
            project,
            lines: Vec::new(),
            stored: HashMap::new(),
            room: MOST_COMMANDS,
        };
        flat.add(test, None, &[]).ok_or_else(|| {
            Diagnostic::new(format!(
                "the test {} is past the limit of {MOST_COMMANDS} commands",
                test.name
            ))
            .help("split it")
        })?;
        Ok(reader::import(id, &test.name, site.as_ref(), &flat.lines))
    };
    project
        .tests
        .iter()
        .filter(|test| !test.commands.is_empty())
        .map(import)
        .collect()
}

struct Flat<'a> {
    project: &'a Project,
    lines: Vec<Line<'a>>,
    /// A `run` may name its test through a variable.
    stored: HashMap<String, &'a str>,
    room: usize,
}

impl<'a> Flat<'a> {
    /// It gives nothing past the limit.
    fn add(&mut self, test: &'a Test, number: Option<usize>, callers: &[&str]) -> Option<()> {
        let (mut depth, callers) = (0usize, [callers, &[&test.name]].concat());
        for (command, own) in test.commands.iter().zip(1..) {
            self.room = self.room.checked_sub(1)?;
            let (kind, number) = (command.command.as_str(), number.unwrap_or(own));
            depth += usize::from(BLOCKS.contains(&kind));
            if kind == "store" {
                self.stored
                    .insert(format!("${{{}}}", command.value), &command.target);
            }
            let name = self
                .stored
                .get(&command.target)
                .copied()
                .unwrap_or(&command.target);
            let may_call = kind == "run"
                && depth == 0
                && !callers.contains(&name)
                && callers.len() < DEEPEST_RUN;
            match self
                .project
                .tests
                .iter()
                .filter(|_| may_call)
                .find(|other| other.name == name)
            {
                Some(called) => self.add(called, Some(number), &callers)?,
                None if kind.is_empty() || kind.starts_with("//") => {}
                None => self.lines.push(Line {
                    number,
                    command,
                    is_in_block: depth > 0,
                }),
            }
            depth = depth.saturating_sub(matches!(kind, "end" | "repeatIf").into());
        }
        Some(())
    }
}
