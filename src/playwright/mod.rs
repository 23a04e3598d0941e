//! People's own Playwright tests and scripts: how they are listed, run, watched and read.
//!
//! | Part | Job |
//! |---|---|
//! | `discovery`, `project`, `sources` | Finds a project, its runner and its source files, and copies them for a proof |
//! | `listing`, `names` | Lists the tests, and gives each a skill's name |
//! | `hooks/`, `hook_server`, `protocol` | The scripts that are loaded into the runner, and their messages |
//! | `launch`, `batch` | Runs the runner once, for all the tests that are due together |
//! | `syntax`, `texts` | Reads the user's source with tree-sitter |
//! | `calls`, `translate` | Turns a test's call into a step |
//! | `commands` | Turns a step into calls |
//! | `trace` | Takes the secrets out of Playwright's trace |
//!
//! `runner::test_check` uses these to check a test, `runner::test_trial` to try a repair of it, and
//! `formats::playwright` to edit it.

mod batch;
mod calls;
mod commands;
mod discovery;
mod hook_server;
mod language;
mod launch;
mod listing;
mod names;
mod project;
mod protocol;
mod sources;
mod syntax;
mod texts;
mod trace;
mod translate;

pub use batch::{Batches, Observation, TestOutcome, TestRequest};
pub use calls::{CallKind, CodeSite, RecordedCall, Variable, steps_of_calls};
pub use commands::{Argument, Invocation, Receiver, action_invocation, links_of, render_links};
pub use discovery::find_projects;
pub use hook_server::{HookMode, HookServer};
pub use language::Language;
pub use launch::{Launch, LaunchEvent, RunnerFailure};
pub use listing::{Listing, cache_path, list_tests};
pub use names::skill_names;
pub use project::Project;
pub use protocol::{
    Call, Command, Connection, Done, Mode, Position, ReporterEvent, TestError, TestMessage,
    TestResult, TestStatus,
};
pub use sources::{
    ProjectCopy, fingerprint, link_packages, project_files, source_files, uses_playwright,
    variables_read_in, was_edited_since,
};
pub use syntax::{MethodCall, SourceFile, SourceFiles, enclosing_function};
pub use texts::followed_constant;
pub use trace::scrub_trace;
pub use translate::translate;
