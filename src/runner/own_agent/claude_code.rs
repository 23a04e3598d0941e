//! Reads the events of `claude --print --output-format stream-json`.

use std::collections::HashMap;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use super::transcript::{AgentStop, Entry, Transcript};
use crate::outcome::Spend;

/// The events that matter. Any other line is passed over.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    Assistant { message: Message },
    User { message: Message },
    Result(Ending),
}

#[derive(Deserialize)]
struct Message {
    content: Vec<Block>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    Text {
        text: String,
    },
    ToolUse {
        id: String,
        name: String,
        input: Value,
    },
    ToolResult {
        tool_use_id: String,
        #[serde(default)]
        content: Value,
    },
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Ending {
    subtype: String,
    is_error: bool,
    result: String,
    num_turns: u64,
    total_cost_usd: Option<f64>,
    usage: Usage,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input_tokens: u64,
    cache_creation_input_tokens: u64,
    cache_read_input_tokens: u64,
    output_tokens: u64,
}

pub fn read_transcript(stdout: &str) -> Transcript {
    let mut transcript = Transcript::default();
    let mut open_calls: HashMap<String, String> = HashMap::new();

    for line in stdout.lines() {
        match serde_json::from_str(line) {
            Ok(Event::Assistant { message }) => {
                for block in message.content {
                    match block {
                        Block::Text { text } => transcript.entries.push(Entry::Said(text)),
                        Block::ToolUse { id, name, input } => {
                            open_calls.insert(id, describe_call(&name, &input));
                        }
                        Block::ToolResult { .. } | Block::Other => {}
                    }
                }
            }
            Ok(Event::User { message }) => {
                for block in message.content {
                    if let Block::ToolResult {
                        tool_use_id,
                        content,
                    } = block
                    {
                        transcript.entries.push(Entry::ToolCall {
                            call: open_calls.remove(&tool_use_id).unwrap_or_default(),
                            result: text_of_result(&content),
                        });
                    }
                }
            }
            Ok(Event::Result(ending)) => add_ending(&mut transcript, ending),
            Err(_) => {}
        }
    }
    transcript
}

fn describe_call(tool: &str, input: &Value) -> String {
    match input["command"].as_str() {
        Some(command) => command.to_owned(),
        None => format!("{tool} {input}"),
    }
}

/// A result is a text, or a list of texts and pictures.
fn text_of_result(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts
            .iter()
            .filter_map(|part| part["text"].as_str())
            .join("\n"),
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}

fn add_ending(transcript: &mut Transcript, ending: Ending) {
    let usage = &ending.usage;
    transcript.spend = Some(Spend {
        calls: ending.num_turns,
        input_tokens: usage.input_tokens
            + usage.cache_creation_input_tokens
            + usage.cache_read_input_tokens,
        cached_tokens: usage.cache_read_input_tokens,
        output_tokens: usage.output_tokens,
        usd: ending.total_cost_usd,
    });

    if ending.subtype.starts_with("error_max_") {
        transcript.stop = Some(AgentStop::OverLimit);
    } else if ending.is_error {
        transcript.stop = Some(AgentStop::Error(ending.result));
    } else {
        transcript.answer = ending.result;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_are_paired_with_their_results() {
        let transcript = read_transcript(
            r#"{"type":"system","subtype":"init"}
{"type":"assistant","message":{"content":[{"type":"thinking"},{"type":"tool_use","id":"a","name":"Bash","input":{"command":"ls"}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":[{"type":"text","text":"SKILL.md"}]}]}}
{"type":"result","subtype":"success","result":"{}","num_turns":2,"total_cost_usd":0.5,"usage":{"input_tokens":1,"cache_read_input_tokens":8}}"#,
        );
        assert_eq!(transcript.to_text(100), "$ ls\nSKILL.md");
        assert_eq!(transcript.answer, "{}");
        assert_eq!(
            transcript.spend.unwrap().to_string(),
            "2 calls, 9 tokens in and 0 out, cost $0.500"
        );
    }

    #[test]
    fn a_limit_is_told_from_a_breakdown() {
        let stop = |event| read_transcript(event).stop.unwrap();
        assert_eq!(
            stop(r#"{"type":"result","subtype":"error_max_turns","is_error":true}"#),
            AgentStop::OverLimit
        );
        assert_eq!(
            stop(
                r#"{"type":"result","subtype":"success","is_error":true,"result":"Not logged in"}"#
            ),
            AgentStop::Error("Not logged in".into())
        );
    }
}
