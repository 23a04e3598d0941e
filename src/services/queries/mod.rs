//! Answers questions about the skills and the workspace. Nothing here changes a record.

pub(super) mod housekeeping;
mod search;
pub(super) mod status;

pub use housekeeping::Housekeeping;
pub use search::{SkillListing, search_skills};
pub use status::Status;
