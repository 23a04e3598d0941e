//! `SKILL.md`, the guide: instructions for a model, in the Agent Skills format.

mod format;
mod front_matter;
mod resources;
mod texts;
mod warnings;

pub use format::{guide_body, guide_name, is_guide_too_long};
pub use front_matter::FrontMatter;
pub(super) use resources::read_resources;
pub use resources::{Resources, is_script};
pub use texts::{GuideTexts, Visit, paths_in};
pub(super) use warnings::guide_warnings;
