//! The answers that a test has prepared for the model to give.

use std::collections::{BTreeMap, VecDeque};

use serde::Deserialize;
use serde_json::{Value, json};

/// The answers for each role, in order.
///
/// Once its answers run out, the chooser chooses nothing, the doer gives up, the teacher stops and
/// the reviewer approves.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Script {
    chooser: VecDeque<Turn>,
    doer: VecDeque<Turn>,
    teacher: VecDeque<Turn>,
    reviewer: VecDeque<Turn>,
}

/// One answer.
#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub enum Turn {
    /// Text with no tool call.
    Text(String),

    /// Tool calls, each as its tool's name and its arguments. See [`fill_in_refs`] for `@…`.
    ToolCalls(Vec<BTreeMap<String, Value>>),

    /// Text that ends at the token limit.
    CutOff { cut_off: String },

    /// An HTTP error.
    Error {
        status: u16,
        #[serde(default)]
        error: Value,
        retry_after: Option<String>,
        #[serde(default)]
        delay_ms: u64,
    },
}

/// The job that a request asks the model to do.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Chooser,
    Doer,
    Teacher,
    Reviewer,
}

impl Role {
    /// Recognises the role by the tools that a request offers, given as one string a line.
    pub fn from_tools(tools: &str) -> Self {
        let offers = |tool: &str| tools.lines().any(|line| line == tool);
        if offers("verdict") {
            Self::Reviewer
        } else if offers("revise") {
            Self::Teacher
        } else if offers("choose") {
            Self::Chooser
        } else {
            Self::Doer
        }
    }

    /// Returns the answer for a role whose script has run out.
    fn default_turn(self) -> Turn {
        let (tool, arguments) = match self {
            Self::Chooser => ("choose", json!({"number": 0})),
            Self::Doer => ("give_up", json!({"reason": "The script is over"})),
            Self::Teacher => ("stop", json!({"reason": "The script is over"})),
            Self::Reviewer => (
                "verdict",
                json!({"decision": "approve", "reason": "It is ordinary"}),
            ),
        };
        Turn::ToolCalls(vec![BTreeMap::from([(tool.to_owned(), arguments)])])
    }
}

impl Script {
    pub fn next_turn(&mut self, role: Role) -> Turn {
        let turns = match role {
            Role::Chooser => &mut self.chooser,
            Role::Doer => &mut self.doer,
            Role::Teacher => &mut self.teacher,
            Role::Reviewer => &mut self.reviewer,
        };
        turns.pop_front().unwrap_or_else(|| role.default_turn())
    }
}

/// Replaces each argument such as `@button "Go"` with the ref of that element in the prompt.
pub fn fill_in_refs(arguments: &mut Value, prompt: &str) {
    let Value::Object(arguments) = arguments else {
        return;
    };
    for value in arguments.values_mut() {
        let Some(element) = value.as_str().and_then(|text| text.strip_prefix('@')) else {
            continue;
        };
        *value = match find_ref(element, prompt) {
            Some(reference) => reference.into(),
            None => format!("{element} is not in the snapshot").into(),
        };
    }
}

/// Returns the ref on the prompt's last line that has both `element` and a ref.
fn find_ref<'a>(element: &str, prompt: &'a str) -> Option<&'a str> {
    let line = prompt
        .lines()
        .rfind(|line| line.contains(element) && line.contains("[ref="))?;
    let (_, from_ref) = line.split_once("[ref=")?;
    let (reference, _) = from_ref.split_once(']')?;
    Some(reference)
}
