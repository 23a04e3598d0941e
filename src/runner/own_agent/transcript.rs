//! What an agent did and said, whichever program it is.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::diagnostic::shortened;
use crate::outcome::Spend;
use crate::secret::scrub;
use crate::skills::{GuideTexts, Visit, paths_in};

/// Matches the ways in which curl, Python, Node and servers report a missing address.
static NOT_FOUND: LazyLock<Regex> = LazyLock::new(|| {
    let status = r"\b(HTTP\S*|status|code|error)\W{1,4}(404|410)\b|\b404\W{1,3}not found";
    let whole_line = r"^\W*(404|not found)\W*$|\bCannot (GET|POST) /";
    Regex::new(&format!("(?im){status}|{whole_line}")).expect("a fixed pattern")
});

/// Matches the start of an address in a command, which may also have the paths of files.
static URL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(https?://|\$\{?SKILLKEEPER_SITE)\S+").expect("a fixed pattern"));

/// Captures the name in the line with which the prompt has the agent report something stale.
static STALE_LINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^\W*STALE:\**(.+)$").expect("a fixed pattern"));

/// A shorter name is in any guide by chance.
const MIN_NAME_CHARS: usize = 3;

/// The record of one run of an agent.
#[derive(Debug, Default)]
pub struct Transcript {
    pub entries: Vec<Entry>,

    /// The agent's last message, which has the outputs.
    pub answer: String,

    /// What the run cost, with a call for each turn.
    pub spend: Option<Spend>,

    /// Why the agent stopped short of an answer, if it says so.
    pub stop: Option<AgentStop>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Entry {
    Said(String),
    ToolCall { call: String, result: String },
}

#[derive(Debug, PartialEq, Eq)]
pub enum AgentStop {
    /// It reached its own limit of turns or of money.
    OverLimit,

    /// It could not work, for example because its model was out of reach.
    Error(String),
}

impl Transcript {
    /// Reads the output of a program that prints plain text.
    pub fn from_text(stdout: &str) -> Self {
        Self {
            entries: vec![Entry::Said(stdout.to_owned())],
            answer: stdout.to_owned(),
            ..Self::default()
        }
    }

    /// Writes the transcript for a reader, scrubbed, with each tool's result cut to `max_result_chars`.
    pub fn to_text(&self, max_result_chars: usize) -> String {
        let mut paragraphs = Vec::new();
        for entry in &self.entries {
            paragraphs.push(match entry {
                Entry::Said(text) => scrub(text.trim()).into_inner(),
                Entry::ToolCall { call, result } => {
                    let result = shortened(scrub(result).trim(), max_result_chars);
                    format!("$ {}\n{result}", scrub(call))
                }
            });
        }
        paragraphs.join("\n\n")
    }

    /// Returns the addresses and controls of the guide that the agent has found to be gone.
    pub fn dead_names(&self, texts: GuideTexts) -> Vec<String> {
        let mut dead = texts.dead_addresses(&self.visits());

        for captures in STALE_LINE.captures_iter(&self.answer) {
            let reported = captures[1].trim_matches([' ', '\r', '`', '"', '\'', '*', '.']);
            let name = paths_in(reported).next().unwrap_or(reported);
            let is_denial = name.eq_ignore_ascii_case("none");
            if name.chars().count() >= MIN_NAME_CHARS && !is_denial && texts.names(name) {
                dead.push(name.to_owned());
            }
        }
        dead.into_iter().unique().collect()
    }

    /// Returns a visit for each call that asks for just one address. With more, nothing says which
    /// of them has failed.
    pub fn visits(&self) -> Vec<Visit> {
        let mut visits = Vec::new();
        for entry in &self.entries {
            let Entry::ToolCall { call, result } = entry else {
                continue;
            };
            let paths = URL.find_iter(call).flat_map(|url| paths_in(url.as_str()));
            if let Ok(path) = paths.unique().exactly_one() {
                visits.push(Visit {
                    path: path.to_owned(),
                    is_gone: NOT_FOUND.is_match(result),
                });
            }
        }
        visits
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::skills::Resources;

    const GUIDE: &str = "Call `GET /api/price?item=N`, or press \"Look up\". None is free.";

    fn dead_after(call: &str, result: &str, answer: &str) -> Vec<String> {
        let transcript = Transcript {
            entries: vec![Entry::ToolCall {
                call: call.to_owned(),
                result: result.to_owned(),
            }],
            answer: answer.to_owned(),
            ..Transcript::default()
        };
        transcript.dead_names(GuideTexts {
            guide: Some(GUIDE),
            resources: &Resources::new(),
        })
    }

    #[test]
    fn a_call_shows_that_an_address_is_gone() {
        let call = "curl -s \"$SKILLKEEPER_SITE/api/price?item=3\" 2>/dev/null";
        for (result, is_gone) in [
            ("HTTP/1.1 404 Not Found\r\nServer: x", true),
            ("curl: (22) The requested URL returned error: 404", true),
            ("Not found", true),
            ("<pre>Cannot GET /api/price</pre>", true),
            ("{\"price\": 404}", false),
            ("bash: jq: command not found", false),
        ] {
            assert_eq!(
                !dead_after(call, result, "").is_empty(),
                is_gone,
                "{result}"
            );
        }

        let two = "curl http://a.test/api/price; curl http://a.test/guess";
        assert!(dead_after(two, "Not found", "").is_empty());
    }

    #[test]
    fn an_agents_report_counts_only_if_the_guide_has_the_name() {
        assert_eq!(
            dead_after("", "", "**STALE:** \"Look up\"\n{}"),
            ["Look up"]
        );
        assert_eq!(
            dead_after("", "", "STALE: `GET /api/price?item=N`"),
            ["/api/price"]
        );
        assert!(dead_after("", "", "STALE: Checkout\nSTALE: none").is_empty());
    }
}
