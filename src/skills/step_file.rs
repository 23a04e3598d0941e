//! A step as its file has it: one verb and that verb's keys, each with its place.

use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::step::strings_in;
use super::{Action, Direction, FileKind, Gesture, Read, Request, Step};
use crate::clock::Period;
use crate::diagnostic::{Diagnostic, Located, Source};
use crate::template::Pattern;
use crate::template::{self, Template};

type Key<T = String> = Option<Located<T>>;

/// Each verb, and the keys that it takes besides [`ANY_STEP`].
const VERBS: [(&str, &[&str]); 22] = [
    ("open", &[]),
    ("go", &[]),
    ("click", &[]),
    ("double_click", &[]),
    ("hover", &[]),
    ("check", &[]),
    ("uncheck", &[]),
    ("fill", &["with"]),
    ("type", &[]),
    ("press", &[]),
    ("select", &["with"]),
    ("upload", &["with"]),
    ("drag", &["to"]),
    ("scroll", &[]),
    ("wait", &["until"]),
    ("request", &["method", "headers", "body", "read"]),
    ("read", &["as", "attribute", "pattern", "all"]),
    ("eval", &["as"]),
    ("download", &["as"]),
    ("screenshot", &["as"]),
    ("pdf", &["as"]),
    ("use", &["inputs"]),
];
const ANY_STEP: [&str; 4] = ["optional", "timeout", "irreversible", "dialog"];

/// One verb, and its keys.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Step")]
pub struct StepFile {
    /// Navigates to a URL. A relative one starts at `site`.
    open: Key<Template>,
    /// Moves through the tab's history.
    go: Key<Direction>,
    /// Clicks a target, once it is visible, still, enabled and not covered.
    click: Key,
    double_click: Key,
    hover: Key,
    /// Turns a checkbox, radio or switch on. It never toggles.
    check: Key,
    uncheck: Key,
    /// Replaces the content of a field, slider, editable region or `<select>`.
    fill: Key,
    /// Types key by key into whatever has focus.
    r#type: Key<Template>,
    /// Presses a key, such as `Enter` or `Control+a`.
    press: Key,
    /// Chooses an option by label or value.
    select: Key,
    /// Sets a file from the skill's folder.
    upload: Key,
    drag: Key,
    /// Scrolls a target into view, and a list that scrolls to its end.
    scroll: Key,
    /// Waits until a target is visible.
    wait: Key,
    /// Sends an HTTP request with the run's cookies.
    request: Key<Template>,
    /// Reads a target into an output. With `request`, maps outputs to JSON pointers.
    read: Key<ReadValue>,
    /// Runs JavaScript in the page. Inputs arrive as the object `inputs`.
    eval: Key,
    /// Clicks a target and keeps the file.
    download: Key,
    /// Keeps a picture of the page under this name.
    screenshot: Key<Template>,
    /// Keeps a print of the page under this name.
    pdf: Key<Template>,
    /// Runs another skill's route here.
    r#use: Key,
    /// The value to fill, the option to select or the file to upload.
    with: Key<Template>,
    /// Where to drag.
    to: Key,
    until: Key<Until>,
    /// The name of the output.
    r#as: Key,
    /// Reads this attribute, not the text.
    attribute: Key,
    /// Keeps the first group of this pattern, or else its match.
    pattern: Key<Pattern>,
    /// Reads every match into a list.
    all: Key<bool>,
    method: Key,
    headers: Key<IndexMap<String, Template>>,
    /// Text, or data to send as JSON.
    body: Key<Value>,
    /// For the route that is used.
    inputs: Key<IndexMap<String, Template>>,
    /// What to do with a dialog that the step opens. By default it is dismissed.
    dialog: Key<Dialog>,
    /// Done if its element is there. It never waits out the time-out.
    optional: Key<bool>,
    timeout: Key<Period>,
    /// A run stops before this step, unless it is allowed to take it.
    irreversible: Key<bool>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Until {
    Visible,
    Gone,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Dialog {
    Accept,
    Dismiss,
}

#[derive(JsonSchema)]
#[serde(untagged)]
enum ReadValue {
    Target(String),
    Pointers(IndexMap<String, Located<Template>>),
}

/// By hand, because a derived untagged enum loses the places of the pointers.
impl<'de> Deserialize<'de> for ReadValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = ReadValue;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("a target, or names with JSON pointers")
            }

            fn visit_str<E>(self, text: &str) -> Result<ReadValue, E> {
                Ok(ReadValue::Target(text.to_owned()))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<ReadValue, A::Error> {
                Deserialize::deserialize(de::value::MapAccessDeserializer::new(map))
                    .map(ReadValue::Pointers)
            }
        }
        deserializer.deserialize_any(Either)
    }
}

impl StepFile {
    /// Where the value of each key stands. A request's pointers go by `/` and their output's name.
    pub fn spans(&self) -> IndexMap<String, Range<usize>> {
        macro_rules! spans {
            ($($key:ident)*) => { [$((stringify!($key), self.$key.as_ref().map(|value| value.span.clone()))),*] };
        }
        let keys = spans!(
            open go click double_click hover check uncheck fill r#type press select upload drag scroll wait request
            read eval download screenshot pdf r#use with to until r#as attribute pattern all method headers body
            inputs dialog optional timeout irreversible
        );
        let keys = keys
            .into_iter()
            .filter_map(|(key, span)| Some((key.trim_start_matches("r#").to_owned(), span?)));
        keys.chain(
            self.pointers()
                .map(|(name, pointer)| (format!("/{name}"), pointer.span.clone())),
        )
        .collect()
    }

    fn pointers(&self) -> impl Iterator<Item = (&String, &Located<Template>)> {
        self.read
            .iter()
            .flat_map(|read| match &read.value {
                ReadValue::Pointers(pointers) => Some(pointers),
                ReadValue::Target(_) => None,
            })
            .flatten()
    }

    /// An error with no place of its own belongs at the step.
    pub fn to_step(&self, source: &Arc<Source>) -> Result<Step, Diagnostic> {
        let spans = self.spans();
        let &(verb, takes) = VERBS
            .iter()
            .find(|(verb, _)| spans.contains_key(*verb))
            .ok_or_else(|| {
                Diagnostic::new("this step has no verb with a value")
                    .suggest("", VERBS.map(|(verb, _)| verb))
            })?;
        let belongs = |key: &str| {
            key == verb || key.starts_with('/') || takes.contains(&key) || ANY_STEP.contains(&key)
        };
        if let Some((stray, span)) = spans.iter().find(|(key, _)| !belongs(key)) {
            let remedy = match VERBS.iter().any(|(verb, _)| verb == stray) {
                true => "start each step with its own `- `".to_owned(),
                false => format!("`{verb}` takes {}", [takes, &ANY_STEP].concat().join(", ")),
            };
            return Err(source
                .at(span)
                .error(format!("`{stray}` does not go with `{verb}`"))
                .help(remedy));
        }
        Ok(Step {
            action: self
                .action(verb, source)
                .map_err(|error| error.or_at(&source.at(&spans[verb])))?,
            optional: is_set(&self.optional),
            timeout: self.timeout.as_deref().copied(),
            irreversible: is_set(&self.irreversible),
            accept_dialog: self.dialog.as_deref() == Some(&Dialog::Accept),
        })
    }

    fn action(&self, verb: &str, source: &Arc<Source>) -> Result<Action, Diagnostic> {
        let needs = |key: &str| {
            Diagnostic::new(format!("`{verb}` needs `{key}`"))
                .help(format!("add `{key}: …` under it"))
        };
        let text = |key: &Key<Template>| key.as_deref().cloned().ok_or_else(|| needs("with"));
        let target = |key: &Key| parse(source, key.as_ref().ok_or_else(|| needs("to"))?);
        let output = self
            .r#as
            .as_ref()
            .map(|name| output_name(name).map_err(|error| error.or_at(&source.at(&name.span))));
        let output = output.transpose()?;
        Ok(match verb {
            "open" => Action::Open(text(&self.open)?),
            "go" => Action::Go(**self.go.as_ref().ok_or_else(|| needs(verb))?),
            "click" => Action::Point(Gesture::Click, target(&self.click)?),
            "double_click" => Action::Point(Gesture::DoubleClick, target(&self.double_click)?),
            "hover" => Action::Point(Gesture::Hover, target(&self.hover)?),
            "check" => Action::Point(Gesture::Check, target(&self.check)?),
            "uncheck" => Action::Point(Gesture::Uncheck, target(&self.uncheck)?),
            "fill" => Action::Fill(target(&self.fill)?, text(&self.with)?),
            "type" => Action::Type(text(&self.r#type)?),
            "press" => Action::Press(parse(
                source,
                self.press.as_ref().ok_or_else(|| needs(verb))?,
            )?),
            "select" => Action::Select(target(&self.select)?, text(&self.with)?),
            "upload" => Action::Upload(target(&self.upload)?, text(&self.with)?),
            "drag" => Action::Drag(target(&self.drag)?, target(&self.to)?),
            "scroll" => Action::Scroll(target(&self.scroll)?),
            "wait" => Action::Wait {
                target: target(&self.wait)?,
                gone: self.until.as_deref() == Some(&Until::Gone),
            },
            "request" => Action::Request(self.request(text(&self.request)?, source)?),
            "read" => Action::Read(Read {
                target: match self.read.as_deref() {
                    Some(ReadValue::Target(target)) => target.parse()?,
                    _ => return Err(needs("request")),
                },
                output: output.ok_or_else(|| needs("as"))?,
                attribute: self.attribute.as_deref().cloned(),
                pattern: self.pattern.as_deref().cloned(),
                all: is_set(&self.all),
            }),
            "eval" => Action::Eval {
                source: self.eval.as_deref().cloned().unwrap_or_default(),
                output,
            },
            "download" => Action::Download {
                target: target(&self.download)?,
                output,
            },
            "screenshot" => Action::Capture {
                kind: FileKind::Screenshot,
                name: text(&self.screenshot)?,
                output,
            },
            "pdf" => Action::Capture {
                kind: FileKind::Pdf,
                name: text(&self.pdf)?,
                output,
            },
            _ => Action::Use {
                skill: self.r#use.as_deref().cloned().unwrap_or_default(),
                inputs: self.inputs.as_deref().cloned().unwrap_or_default(),
            },
        })
    }

    fn request(&self, url: Template, source: &Arc<Source>) -> Result<Request, Diagnostic> {
        if let Some(Located {
            value: ReadValue::Target(_),
            span,
        }) = &self.read
        {
            return Err(source
                .at(span)
                .error("a request reads JSON")
                .help("write `read: {name: /json/pointer}`"));
        }
        for (name, pointer) in self.pointers() {
            let place = source.at(&pointer.span);
            output_name(name).map_err(|error| error.or_at(&place))?;
            // `""` means the whole reply. A value that was left out does not.
            let is_whole_reply = source
                .text
                .get(pointer.span.clone())
                .is_some_and(|text| text == "\"\"" || text == "''");
            if !pointer.outline("x").starts_with('/') && !is_whole_reply {
                return Err(place
                    .error("this is not a JSON pointer")
                    .help("start it with a slash, as in /items/0/name"));
            }
        }
        if let Some(body) = &self.body {
            let mut templates = strings_in(body).into_iter().map(Template::from_str);
            templates
                .try_for_each(|template| template.map(drop))
                .map_err(|why| source.at(&body.span).error(why))?;
        }
        let usual = if self.body.is_some() { "POST" } else { "GET" };
        let method = self
            .method
            .as_ref()
            .map_or(usual.into(), |method| method.to_ascii_uppercase());
        if reqwest::Method::from_str(&method).is_err() {
            return Err(Diagnostic::new(format!("`{method}` is not an HTTP method"))
                .help("write GET, POST, PUT or DELETE"));
        }
        Ok(Request {
            url,
            method,
            headers: self.headers.as_deref().cloned().unwrap_or_default(),
            body: self.body.as_deref().cloned(),
            read: self
                .pointers()
                .map(|(name, pointer)| (name.clone(), pointer.value.clone()))
                .collect(),
        })
    }
}

fn is_set(key: &Key<bool>) -> bool {
    key.as_deref() == Some(&true)
}

fn parse<T: FromStr<Err = Diagnostic>>(
    source: &Arc<Source>,
    text: &Located<String>,
) -> Result<T, Diagnostic> {
    text.parse()
        .map_err(|error: Diagnostic| error.or_at(&source.at(&text.span)))
}

pub(super) fn output_name(name: &str) -> Result<String, Diagnostic> {
    if template::is_name(name) && !template::RESERVED.contains(&name) {
        return Ok(name.to_owned());
    }
    let error = Diagnostic::new(format!("`{name}` cannot name an input or an output"));
    Err(error.help("use letters, digits, `_` and `-`; `secret`, `env` and `run` are reserved"))
}
