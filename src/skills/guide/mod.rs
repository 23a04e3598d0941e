//! `SKILL.md`, the guide: instructions for a model, in the Agent Skills format.

mod format;
mod front_matter;
mod warnings;

pub use format::{guide_body, guide_name, is_guide_too_long};
pub use front_matter::FrontMatter;
pub(super) use warnings::guide_warnings;
