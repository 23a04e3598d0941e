//! The JSON that Chrome DevTools Recorder exports, as far as it is read.

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use crate::http::is_web;

/// Other tools have `steps` too. A recording has one of these kinds, or a step with `selectors`.
const TELLING_KINDS: [&str; 2] = ["navigate", "setViewport"];

pub fn is_recording(json: &Value) -> bool {
    let mut steps = json["steps"].as_array().into_iter().flatten();
    steps.any(|step| {
        let kind = step["type"].as_str().unwrap_or_default();
        TELLING_KINDS.contains(&kind) || step["selectors"].is_array()
    })
}

/// A whole recording, which the Recorder calls a user flow.
#[derive(Deserialize)]
pub struct Flow {
    #[serde(default)]
    pub title: String,

    pub steps: Vec<FlowStep>,
}

/// One step of a recording. Which fields it has depends on its kind.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FlowStep {
    #[serde(rename = "type")]
    pub kind: String,

    /// Alternative ways to find the step's element.
    pub selectors: Vec<Selector>,

    pub url: String,
    pub value: String,
    pub key: String,
    pub button: Option<String>,
    pub width: f64,
    pub height: f64,

    /// The step's timeout in milliseconds.
    pub timeout: Option<u64>,

    asserted_events: Vec<Navigation>,

    // These are the conditions of `waitForElement`.
    pub visible: Option<bool>,
    pub count: Option<u64>,
    pub operator: Option<String>,
    pub properties: Option<Value>,
    pub attributes: Option<Value>,
}

/// One way to find an element.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Selector {
    Single(String),

    /// A path to the element through its ancestors and shadow roots.
    Path(Vec<String>),
}

/// A navigation that a step caused when it was recorded.
#[derive(Deserialize)]
struct Navigation {
    url: Option<String>,
}

impl FlowStep {
    /// Returns the part of each selector that describes the element itself.
    pub fn element_selectors(&self) -> impl Iterator<Item = &str> {
        self.selectors
            .iter()
            .filter_map(|selector| selector.parts().last())
            .map(String::as_str)
    }

    /// Returns the URL of the web page that the step led to, if it led to one.
    pub fn destination(&self) -> Option<Url> {
        let urls = self
            .asserted_events
            .iter()
            .filter_map(|event| event.url.as_deref());
        let last = urls.rev().find_map(|url| Url::parse(url).ok())?;
        is_web(&last).then_some(last)
    }
}

impl Selector {
    /// Returns the selector's parts, the outermost first.
    pub fn parts(&self) -> &[String] {
        match self {
            Self::Single(part) => std::slice::from_ref(part),
            Self::Path(parts) => parts,
        }
    }
}
