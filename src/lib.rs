//! skillkeeper runs browser automations on a schedule, and repairs them when the site changes.
//!
//! The product is the `skillkeeper` program, and [`main`] is the library's whole public interface.
//! `docs/architecture.md` has a map of the modules.

mod agent;
mod alerts;
mod browser;
mod checkout;
mod cli;
mod clock;
mod daemon;
mod demo;
mod diagnostic;
mod exports;
mod healing;
mod health;
mod http;
mod imports;
mod language;
mod mcp;
mod model;
mod naming;
mod outcome;
mod pipeline;
mod proposals;
mod recorder;
mod runner;
mod schedules;
mod secret;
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
    pub use crate::healing::ranker;
    pub use crate::imports::{Origin, find};
    pub use crate::skills::{Action, Gesture, Respliced, Route, Shelf, Step, Target};
}
