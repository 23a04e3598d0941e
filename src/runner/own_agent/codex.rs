//! Reads the events of `codex exec --json`.

use serde::Deserialize;
use serde_json::Value;

use super::transcript::{AgentStop, Entry, Transcript};
use crate::outcome::Spend;

/// The events that matter. Any other line is passed over.
#[derive(Deserialize)]
#[serde(tag = "type")]
enum Event {
    #[serde(rename = "item.completed")]
    Completed { item: Item },

    /// For Codex, a turn is the whole answer to a prompt.
    #[serde(rename = "turn.completed")]
    Ended { usage: Usage },

    #[serde(rename = "turn.failed")]
    Failed { error: Failure },
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item {
    AgentMessage {
        text: String,
    },
    CommandExecution {
        command: String,
        aggregated_output: String,
    },
    McpToolCall {
        tool: String,
        #[serde(default)]
        arguments: Value,
        #[serde(default)]
        result: Value,
    },
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input_tokens: u64,
    cached_input_tokens: u64,
    output_tokens: u64,
}

#[derive(Deserialize)]
struct Failure {
    message: String,
}

pub fn read_transcript(stdout: &str) -> Transcript {
    let mut transcript = Transcript::default();
    for line in stdout.lines() {
        match serde_json::from_str(line) {
            Ok(Event::Completed { item }) => add_item(&mut transcript, item),
            Ok(Event::Ended { usage }) => transcript.spend = Some(spend_of(&transcript, &usage)),
            Ok(Event::Failed { error }) => transcript.stop = Some(AgentStop::Error(error.message)),
            Err(_) => {}
        }
    }
    transcript
}

fn add_item(transcript: &mut Transcript, item: Item) {
    let entry = match item {
        Item::AgentMessage { text } => {
            transcript.answer.clone_from(&text);
            Entry::Said(text)
        }
        Item::CommandExecution {
            command,
            aggregated_output,
        } => Entry::ToolCall {
            call: command,
            result: aggregated_output,
        },
        Item::McpToolCall {
            tool,
            arguments,
            result,
        } => Entry::ToolCall {
            call: format!("{tool} {arguments}"),
            result: result.to_string(),
        },
    };
    transcript.entries.push(entry);
}

/// Codex reports neither its model's calls nor a price. Each tool call and the answer count as a turn.
fn spend_of(transcript: &Transcript, usage: &Usage) -> Spend {
    let entries = transcript.entries.iter();
    let tool_calls = entries.filter(|entry| matches!(entry, Entry::ToolCall { .. }));
    Spend {
        calls: tool_calls.count() as u64 + 1,
        input_tokens: usage.input_tokens,
        cached_tokens: usage.cached_input_tokens,
        output_tokens: usage.output_tokens,
        usd: None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_message_is_the_answer() {
        let transcript = read_transcript(
            r#"{"type":"item.completed","item":{"id":"1","type":"agent_message","text":"Looking."}}
{"type":"item.started","item":{"id":"2","type":"command_execution","command":"ls","aggregated_output":""}}
{"type":"item.completed","item":{"id":"2","type":"command_execution","command":"ls","aggregated_output":"SKILL.md"}}
{"type":"item.completed","item":{"id":"3","type":"agent_message","text":"{}"}}
{"type":"turn.completed","usage":{"input_tokens":9,"cached_input_tokens":4,"output_tokens":1}}"#,
        );
        assert_eq!(transcript.to_text(100), "Looking.\n\n$ ls\nSKILL.md\n\n{}");
        assert_eq!(transcript.answer, "{}");
        assert_eq!(
            transcript.spend.unwrap().to_string(),
            "2 calls, 9 tokens in and 1 out, cost unknown"
        );
    }
}
