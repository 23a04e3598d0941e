//! The doer: a model that does a job in the browser, one route step at a time.
//!
//! Every action of the doer is a route step, which the route runner takes under an
//! [`ActionPolicy`]. An attempt therefore leaves steps that can be replayed. What the model
//! says never counts as a result, and whatever it learns must pass [`review`] before it is kept.
//!
//! Start reading at `doer`, the conversation loop, and then at `tools`, which runs the model's
//! calls. `driver` and `task` are the entry points for a skill's run and for a one-off task.

mod approval;
mod assignment;
mod attempt;
mod brief;
mod context;
mod doer;
mod driver;
mod forms;
mod gotchas;
mod journal;
mod lasting;
mod offered_tools;
mod policy;
mod public_hosts;
mod recorded_steps;
mod repetition;
pub mod review;
mod routes;
mod search;
mod task;
mod tools;
mod view;

pub use approval::{ApprovalAnswer, ApprovalMode, Approvals, Approver};
pub use assignment::{Assignment, HeadStart, KnownStep, Purpose, RunnableSkills};
pub use attempt::{Ending, Turn};
pub use context::AgentContext;
pub use doer::run_attempt;
pub use forms::Profile;
pub use journal::Journal;
pub use lasting::{KnownDates, output_in_target};
pub use policy::{ActionPolicy, Authorization, DefaultGuard, Intent};
pub use recorded_steps::RecordedStep;
pub use routes::candidate_routes;
pub use search::{SearchSettings, WebSearch};
pub use task::{TaskReport, run_task};
