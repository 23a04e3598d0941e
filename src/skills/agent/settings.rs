//! The keys of `agent:`. The doc comments on the types here are the JSON Schema's text.

use std::collections::HashMap;
use std::sync::LazyLock;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::diagnostic::{Located, Scalar};
use crate::template::{Expr, Template, TemplatePart};

static PRESET_COMMANDS: LazyLock<HashMap<Preset, AgentFile>> = LazyLock::new(|| {
    serde_saphyr::from_str(include_str!("presets.yaml")).expect("the built-in presets parse")
});

// Its JSON Schema is that of `AgentFile`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "AgentFile")]
#[schemars(with = "AgentFile")]
pub struct AgentSettings {
    /// The program and its arguments. It is empty for the built-in doer.
    pub command: Vec<String>,

    pub format: TranscriptFormat,
    pub env: IndexMap<String, Located<Template>>,
}

/// The agent program that follows `SKILL.md`. Give one of `preset` and `command`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Agent")]
struct AgentFile {
    preset: Option<Preset>,

    /// A program and its arguments, one of which is `{{ prompt }}`.
    #[schemars(with = "Vec<Scalar>")]
    command: Vec<String>,

    /// What the command prints. The default is `text`.
    format: Option<TranscriptFormat>,

    /// Further variables for the program, such as `{{ secret.NAME }}` for its API key.
    env: IndexMap<String, Located<Template>>,
}

/// An agent whose command is built in.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Preset {
    ClaudeCode,
    Codex,

    /// The built-in doer, for a skill that the policy's agent should not run.
    Doer,
}

/// What an agent prints.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TranscriptFormat {
    /// Any text, with the outputs as its last line of JSON.
    #[default]
    Text,

    /// The events of `claude --output-format stream-json`.
    ClaudeCode,

    /// The events of `codex exec --json`.
    Codex,
}

/// Why the keys of `agent:` name no agent.
#[derive(Debug, thiserror::Error)]
pub enum AgentError {
    #[error("write one of `preset` and `command` under `agent`")]
    NotExactlyOneKind,

    #[error("a preset has its own `format`: leave that key out")]
    FormatOfPreset,

    #[error(
        "the command must have \"{{{{ prompt }}}}\" as an argument by itself, as in \
         [claude, -p, \"{{{{ prompt }}}}\"]"
    )]
    NoPrompt,

    #[error("`{0}` would reach the program as it is written: give other values under `env`")]
    OtherTemplate(String),
}

impl TryFrom<AgentFile> for AgentSettings {
    type Error = AgentError;

    fn try_from(file: AgentFile) -> Result<Self, AgentError> {
        let Some(preset) = file.preset else {
            check_command(&file.command)?;
            return Ok(Self {
                command: file.command,
                format: file.format.unwrap_or_default(),
                env: file.env,
            });
        };

        if !file.command.is_empty() {
            return Err(AgentError::NotExactlyOneKind);
        }
        if file.format.is_some() {
            return Err(AgentError::FormatOfPreset);
        }
        let built_in = PRESET_COMMANDS.get(&preset);
        Ok(Self {
            command: built_in.map_or_else(Vec::new, |built_in| built_in.command.clone()),
            format: built_in
                .and_then(|built_in| built_in.format)
                .unwrap_or_default(),
            env: file.env,
        })
    }
}

/// Requires the prompt to be a whole argument. Inside a longer one, a shell might run its text.
fn check_command(command: &[String]) -> Result<(), AgentError> {
    let Some((_program, arguments)) = command.split_first() else {
        return Err(AgentError::NotExactlyOneKind);
    };
    if !arguments.iter().any(|argument| is_prompt(argument)) {
        return Err(AgentError::NoPrompt);
    }

    for word in command.iter().filter(|word| !is_prompt(word)) {
        if Template::parse(word).is_ok_and(|template| !template.is_literal()) {
            return Err(AgentError::OtherTemplate(word.clone()));
        }
    }
    Ok(())
}

/// Returns whether an argument is `{{ prompt }}`.
pub(super) fn is_prompt(argument: &str) -> bool {
    Template::parse(argument).is_ok_and(|template| {
        matches!(template.parts(), [TemplatePart::Value(Expr::Name(name))] if name == "prompt")
    })
}
