//! The tools that the doer calls.
//!
//! To add a tool, define it in `healing/prompts/tools.yaml`, offer it in the brief, and give it an
//! arm in [`Toolbox::run`]. A tool that is simply a route step needs no arm.

mod actions;
mod condition;
mod error;
mod executor;
mod fill_form;
mod guide_tools;
mod head_start;
mod inspect;
mod json_calls;
mod kept_script;
mod literal_inputs;
mod pointers;
mod read_check;
mod session;
mod shortcut;
mod task_tools;
mod to_step;
mod toolbox;
mod truncate;

pub(super) use error::{FailureKind, ToolError, ToolResult};
pub(super) use toolbox::Toolbox;
