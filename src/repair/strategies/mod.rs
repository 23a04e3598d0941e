//! The strategies by which search repairs a route. Each recognises one kind of change to a site.
//!
//! To add one, write a file here that implements [`strategy::Strategy`], and list it in
//! `registry.rs`.

mod advance;
mod choose;
mod confirm;
mod extract;
mod fields;
mod gesture;
mod moved_field;
mod moved_url;
mod registry;
mod remove;
mod reorder;
mod required;
mod reread;
mod retarget;
mod reveal;
mod snapshot;
mod strategy;
mod uncover;
mod value_holders;

pub use registry::propose_edits;
pub use snapshot::FailureSnapshot;
