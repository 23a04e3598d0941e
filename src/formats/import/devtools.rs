//! A recording from Chrome DevTools Recorder.

use indexmap::IndexSet;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::import::Skipped;
use super::{Import, irreversible};
use crate::clock::Period;
use crate::diagnostic::{Diagnostic, one_line};
use crate::http::is_web;
use crate::locator::meaning::{dangers_at, is_irreversible, names_a_password};
use crate::locator::syntax::Target;
use crate::locator::syntax::{Part, Words};
use crate::skills::{Action, Gesture, Step, Transcript, Viewport, slug};
use crate::template::{Template, escape};

const MODIFIERS: [&str; 4] = ["Alt", "Control", "Meta", "Shift"];
/// The Recorder keeps the shortest start of a text that is unique, from 12 characters, and then trims it.
const SHORTEST_CUT_TEXT: usize = 11;

#[derive(Deserialize)]
pub struct Flow {
    #[serde(default)]
    title: String,
    steps: Vec<Recorded>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Recorded {
    r#type: String,
    selectors: Vec<Selector>,
    url: String,
    value: String,
    key: String,
    button: Option<String>,
    width: f64,
    height: f64,
    timeout: Option<u64>,
    asserted_events: Vec<Arrival>,
    visible: Option<bool>,
    count: Option<u64>,
    operator: Option<String>,
    properties: Option<Value>,
    attributes: Option<Value>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Selector {
    One(String),
    /// Through ancestors and shadow roots.
    Descent(Vec<String>),
}

#[derive(Deserialize)]
struct Arrival {
    url: Option<String>,
}

#[derive(Default)]
struct Reader {
    transcript: Transcript,
    held: IndexSet<String>,
}

pub fn import(flow: &Flow, file_stem: &str) -> Result<Import, Diagnostic> {
    let (mut reader, mut skipped) = (Reader::default(), Vec::new());
    for (recorded, step) in flow.steps.iter().zip(1..) {
        skipped.extend(reader.take(recorded).err().map(|why| Skipped { step, why }));
    }
    let title = if slug(&flow.title).is_empty() {
        file_stem
    } else {
        &flow.title
    };
    if reader.transcript.steps.is_empty() {
        return Err(
            Diagnostic::new(format!("{file_stem} has no step that a route can take"))
                .help("record it again"),
        );
    }
    reader.transcript.sketch.goal = title.to_owned();
    Ok(Import::of_route(slug(title), &reader.transcript, skipped))
}

impl Reader {
    fn take(&mut self, recorded: &Recorded) -> Result<(), String> {
        let before = self.transcript.steps.len();
        let action = self.action(recorded)?;
        let transcript = &mut self.transcript;
        let timeout = recorded
            .timeout
            .filter(|&ms| ms > 0)
            .map(|ms| Period(std::time::Duration::from_millis(ms)));
        if let Some(action) = action {
            let selectors = recorded
                .selectors
                .iter()
                .filter_map(|selector| selector.parts().last());
            let irreversible =
                action.may_write() && irreversible::is_named_by(selectors.map(String::as_str));
            transcript.steps.push(Step {
                timeout,
                irreversible,
                ..action.into()
            });
        }
        let arrived = recorded
            .asserted_events
            .iter()
            .rev()
            .find_map(|event| Url::parse(event.url.as_ref()?).ok());
        let arrived = arrived.filter(is_web);
        arrived.iter().for_each(|url| transcript.visit(url));
        // A key has no name to go by, only where its form led.
        if let (Some(url), [step]) = (&arrived, &mut transcript.steps[before..])
            && matches!(step.action, Action::Press(_))
        {
            step.irreversible |= is_irreversible(&dangers_at(url.path()));
        }
        if arrived.is_some()
            || transcript.steps[before..]
                .iter()
                .any(|step| step.action.acts())
        {
            // Every address contains `/`.
            let wanted = |url: Url| {
                Some(transcript.local(&url))
                    .filter(|path| path != "/")
                    .unwrap_or(url.into())
            };
            transcript.sketch.url = arrived.map(wanted);
        }
        Ok(())
    }

    fn action(&mut self, recorded: &Recorded) -> Result<Option<Action>, String> {
        let is_modifier = MODIFIERS.contains(&recorded.key.as_str());
        match recorded.r#type.as_str() {
            "setViewport" => self.set_viewport(format!(
                "{}x{}",
                recorded.width.round(),
                recorded.height.round()
            ))?,
            "navigate" => self.transcript.open(
                &recorded
                    .url
                    .parse()
                    .map_err(|_| "it is not a web address")?,
            )?,
            "keyUp" => drop(self.held.shift_remove(&recorded.key)),
            "keyDown" if is_modifier => drop(self.held.insert(recorded.key.clone())),
            _ => return self.step(recorded).map(Some),
        }
        Ok(None)
    }

    fn step(&mut self, recorded: &Recorded) -> Result<Action, String> {
        let point = |gesture| Ok(Action::Point(gesture, recorded.target()?));
        match recorded.r#type.as_str() {
            "click" | "doubleClick"
                if recorded
                    .button
                    .as_ref()
                    .is_some_and(|button| button != "primary") =>
            {
                Err("a route presses the primary button alone".into())
            }
            "click" => point(Gesture::Click),
            "doubleClick" => point(Gesture::DoubleClick),
            "hover" => point(Gesture::Hover),
            "change" => {
                let mut ends = recorded
                    .selectors
                    .iter()
                    .filter_map(|selector| selector.parts().last());
                let value =
                    match !recorded.value.is_empty() && ends.any(|end| names_a_password(end)) {
                        true => self.transcript.password(&recorded.value).into(),
                        false => Template::literal(&recorded.value),
                    };
                Ok(Action::Fill(recorded.target()?, value))
            }
            "keyDown" => {
                let keys: Vec<&str> = self
                    .held
                    .iter()
                    .chain([&recorded.key])
                    .map(String::as_str)
                    .collect();
                keys.join("+")
                    .parse()
                    .map(Action::Press)
                    .map_err(|error| error.title)
            }
            "waitForElement" => recorded.wait(),
            "waitForExpression" => Err("a route waits for an element, and not for a script".into()),
            "scroll" => Err("each step scrolls to its own element".into()),
            other => Err(format!("a route has no step like `{}`", one_line(other))),
        }
    }

    fn set_viewport(&mut self, size: String) -> Result<(), String> {
        Viewport::try_from(size.clone())?;
        let first = self
            .transcript
            .sketch
            .viewport
            .get_or_insert_with(|| size.clone());
        if *first == size {
            Ok(())
        } else {
            Err(format!("a skill has one viewport, which is {first}"))
        }
    }
}

impl Recorded {
    /// The alternative that a redesign is least likely to break.
    fn target(&self) -> Result<Target, String> {
        let rank = |target: &Target| match (target.last().kind.as_str(), &target.last().name) {
            // The text of a field is what was typed into it.
            ("text", _) if self.r#type == "change" => 5,
            ("text", _) => 1,
            ("css", _) => 2,
            (_, None) => 3,
            ("xpath", _) => 4,
            _ => 0,
        };
        let targets = self.selectors.iter().filter_map(|selector| {
            let parts = selector
                .parts()
                .iter()
                .map(|text| part(text))
                .collect::<Option<Vec<_>>>()?;
            (!parts.is_empty()).then_some(Target { parts })
        });
        targets
            .min_by_key(rank)
            .ok_or_else(|| "it has no selector that a target can say".into())
    }

    fn wait(&self) -> Result<Action, String> {
        let asks_for_one =
            self.count.is_none_or(|count| count == 1) && self.operator.as_deref() != Some("<=");
        if !asks_for_one || self.properties.is_some() || self.attributes.is_some() {
            return Err("`wait` takes no count, properties or attributes".into());
        }
        let mut target = self.target()?;
        target
            .parts
            .last_mut()
            .into_iter()
            .for_each(|part| part.nth = Some(1));
        Ok(Action::Wait {
            target,
            gone: self.visible == Some(false),
        })
    }
}

impl Selector {
    fn parts(&self) -> &[String] {
        match self {
            Self::One(only) => std::slice::from_ref(only),
            Self::Descent(parts) => parts,
        }
    }
}

fn part(selector: &str) -> Option<Part> {
    let named = |kind: &str, text: &str| {
        (!text.trim().is_empty()).then(|| Part::named(kind, Template::literal(text)))
    };
    match selector.split_once('/') {
        Some(("aria", rest)) => aria(rest),
        Some(("text", text)) if text.chars().count() >= SHORTEST_CUT_TEXT => {
            let source = Template::literal(&escape::pattern("", &one_line(text)));
            Some(Part {
                name: Some(Words::Pattern {
                    source,
                    ignore_case: false,
                }),
                ..Part::bare("text")
            })
        }
        Some(("text", text)) => named("text", &one_line(text)),
        Some(("xpath", path)) => named("xpath", path),
        Some(("pierce", css)) => named("css", css),
        _ => named("css", selector),
    }
}

/// Such as `Search[role="button"]`.
fn aria(selector: &str) -> Option<Part> {
    let attribute = Regex::new(r#"\[\s*(role|name)\s*=\s*(?:"([^"]*)"|'([^']*)')\s*\]"#)
        .expect("a fixed pattern");
    let value = |key: &str| {
        attribute
            .captures_iter(selector)
            .map(|found| found.extract().1)
            .find(|[name, _]| *name == key)
    };
    let name = one_line(&value("name").map_or_else(
        || attribute.replace_all(selector, ""),
        |[_, name]| name.into(),
    ));
    // An icon font's glyph is no name that a person reads.
    let name = name
        .contains(char::is_alphanumeric)
        .then(|| Template::literal(&name));
    match (value("role").map(|[_, role]| role), name) {
        (Some(role), _) if !Part::knows_role(role) => None,
        (role, Some(name)) => Some(Part::named(role.unwrap_or("name"), name)),
        (role, None) => role.map(Part::bare),
    }
}
