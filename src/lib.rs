//! skillkeeper runs browser automations on a schedule, and repairs them when the site changes.
//!
//! The product is the `skillkeeper` program, and [`main`] is the library's whole public interface.
//! `docs/architecture.md` has a map of the modules.

mod agent;
mod alerts;
mod browser;
mod cli;
mod clock;
mod daemon;
mod demo;
mod diagnostic;
mod formats;
mod git;
mod github;
mod health;
mod http;
mod locator;
mod mcp;
mod model;
mod outcome;
mod playwright;
mod process;
mod recorder;
mod records;
mod repair;
mod responses;
mod runner;
mod schedules;
mod secret;
mod services;
mod skills;
mod store;
mod template;
mod web;
mod workspace;

pub use cli::main;

/// For this repository's own examples. It may change in any release.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub use crate::browser::Element;
    pub use crate::diagnostic::Source;
    pub use crate::formats::import::{Origin, find};
    pub use crate::formats::playwright::editor;
    pub use crate::locator::syntax::{Target, TargetPart};
    pub use crate::playwright::{RecordedCall, SourceFile, SourceFiles, translate};
    pub use crate::repair::{Side, matcher};
    pub use crate::schedules::Schedule;
    pub use crate::skills::{
        Action, Contract, FrontMatter, Gesture, Route, SkillIndex, SplicedStep, Step, StepList,
    };
    pub use crate::template::{DecimalMark, Formula, Template, number_in};
}
