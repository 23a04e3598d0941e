//! Skills as their files define them.
//!
//! A skill is a folder. Its `check.yaml` is the `contract`, its `route.yaml` is the `route`, which
//! is a list of `step`s, and its `SKILL.md` is the `guide`. [`Files`] holds these files, each
//! parsed by itself. `linking` then resolves `use` steps and checks names, which gives a [`Skill`]
//! that can run. `authoring` writes the files of a new skill.

mod authoring;
mod contract;
mod files;
mod folder;
mod guide;
mod linking;
mod lint;
mod route;
mod skill;
mod step;
mod yaml_text;

pub use authoring::{OutputCheck, Sketch, Transcript, slug};
pub use contract::{
    Case, Contract, Expectation, Irreversible, Mode, OutputRule, Viewport, is_session_name,
};
pub use files::{Files, SkillIndex};
pub use folder::Bundle;
pub use guide::{FrontMatter, guide_body, guide_name, is_guide_too_long};
pub use linking::Planned;
pub use route::{Respliced, Route};
pub use skill::Skill;
pub use step::{Action, Direction, FileKind, Gesture, Read, Request, Step, dangers_of_action};
