//! The JSON that the commands, the API and the MCP server have in common.

mod change;
mod job;
mod run;
mod skill;

pub use change::ChangeResponse;
pub use job::{JobResponse, inputs_as_text};
pub use run::RunDetail;
pub use skill::{SkillDetail, SkillFiles};
