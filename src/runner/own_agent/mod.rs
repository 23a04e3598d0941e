//! Runs a skill through the user's own agent, such as Claude Code or Codex.
//!
//! `run` gives the agent a `prompt` and a copy of the skill in a `scratch` folder. What the agent
//! prints becomes a `transcript`, whose answer the contract judges.

mod claude_code;
mod codex;
mod prompt;
mod run;
mod scratch;
mod transcript;

pub use run::{AgentJob, run_agent};
