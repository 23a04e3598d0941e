//! `agent:`, the user's own agent program, through which a skill's `SKILL.md` is checked.

mod judging;
mod program;
mod settings;

pub use program::OwnAgent;
pub use settings::{AgentSettings, TranscriptFormat};
