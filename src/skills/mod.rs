//! Skills as their files define them.
//!
//! A skill is a folder. Its `check.yaml` is the `contract`, its `route.yaml` is the `route`, which
//! is a list of `step`s, and its `SKILL.md` is the `guide`. [`SkillSources`] holds these files, each
//! parsed by itself. `linking` then resolves `use` steps and checks names, which gives a [`Skill`]
//! that can run. `authoring` writes the files of a new skill.

mod agent;
mod authoring;
mod contract;
mod files;
mod folder;
mod guide;
pub mod guide_sections;
mod linking;
mod lint;
mod route;
mod skill;
mod step;
mod suite_test;
mod yaml_text;

pub use agent::{AgentSettings, OwnAgent, TranscriptFormat};
pub use authoring::{ContractDraft, OutputCheck, SkillBuilder, slug};
pub use contract::{
    Case, Contract, ExitCodes, Expectation, Irreversible, Mode, OutputRule, PlaywrightSettings,
    Viewport, is_session_name,
};
pub use files::{SkillIndex, SkillSources};
pub use folder::FolderContents;
pub use guide::{
    FrontMatter, GuideTexts, Resources, Visit, guide_body, guide_name, is_guide_too_long,
    is_script, paths_in,
};
pub use linking::PlannedStep;
pub use route::{Route, SplicedStep, StepList};
pub use skill::Skill;
pub use step::{
    Action, CaptureKind, Direction, Gesture, ListOptions, MailAction, ReadAction, RequestAction,
    Step, TabChoice, dangers_of_action, has_unsent_entry, may_open_or_send, sends_form, strings_in,
};
pub use suite_test::{ListedTest, SuiteTest};
