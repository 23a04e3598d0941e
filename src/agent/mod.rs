//! The doer: a model that does a job in the browser, one route step at a time.
//!
//! Each action is a route step, taken by the route runner under a [`ActionPolicy`], so an [`Attempt`] leaves steps that can
//! be replayed. What the model says is never a result. Whatever it learns passes [`review`] before it is kept.

mod agent_context;
mod approval;
mod attempt;
mod brief;
mod conduct;
mod doer;
mod driver;
mod errand;
mod forms;
mod hands;
mod journal;
pub mod lessons;
mod looks;
mod open_guard;
mod phrasing;
mod replies;
pub mod review;
mod search;
mod snapshot;
mod trail;

pub use agent_context::AgentContext;
pub use approval::{Answer, Approvals, Approve, Person};
pub use attempt::{Attempt, Ending, Turn};
pub use brief::{Purpose, Task};
pub use conduct::{ActionPolicy, Clearance, Intent};
pub use doer::attempt;
pub use errand::{Errand, Skills, run_errand};
pub use forms::Profile;
pub use journal::Journal;
pub use open_guard::OpenGuard;
pub use search::{SearchSettings, WebSearch};
pub use trail::{RecordedStep, routes_in};
