//! Skills as their files say them: the contract, the route, and the snapshot that joins the two.

mod bundle;
mod contract;
mod dangers;
mod expectation;
mod files;
mod front_matter;
mod guide;
mod keys;
mod lint;
mod names;
mod plan;
mod prose;
mod route;
mod sketch;
mod skill;
mod splice;
mod step;
mod step_file;
mod transcript;

pub use bundle::Bundle;
pub use contract::{Case, Contract, Irreversible, Mode, Viewport, is_session_name};
pub use dangers::dangers_of_action;
pub use expectation::{Expectation, OutputRule};
pub use files::Files;
pub use front_matter::FrontMatter;
pub use guide::{guide_body, guide_name, is_guide_too_long};
pub use keys::Chord;
pub use plan::Planned;
pub use route::Route;
pub use sketch::{OutputCheck, Sketch};
pub use skill::{Skill, SkillIndex};
pub use splice::{Respliced, scalar_text};
pub use step::{Action, Direction, FileKind, Gesture, Read, Request, Step};
pub use transcript::{Transcript, slug};
