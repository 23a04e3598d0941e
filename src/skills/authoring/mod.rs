//! Writes the files of a new skill, from what a person typed, recorded or imported.

mod builder;
mod contract_draft;
mod naming;

pub use builder::SkillBuilder;
pub use contract_draft::{ContractDraft, OutputCheck};
pub use naming::slug;
