//! Turns other tools' files into skills. Nothing that is imported is run.
//!
//! An [`Origin`] is the file, folder or repository to import from. [`find`] recognises the formats
//! in it, and passes each to the module of that format, which returns an [`Import`].
//!
//! To add a format, write a module like `devtools`, and recognise its files in `discover`.

mod agent_skill;
mod autobrowse;
mod devtools;
mod discover;
mod files;
mod imported;
mod irreversible;
mod origin;
mod prompt_task;
mod safety;
mod selenium;
mod steps;

pub use discover::find;
pub use imported::Import;
pub use origin::Origin;
