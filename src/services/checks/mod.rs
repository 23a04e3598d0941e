//! Runs skills, and records what happened.
//!
//! A *check* tests a skill against its contract, and changes the skill's health. A *job* does the
//! skill's work for a caller, and changes no health.

mod agent_budget;
pub(super) mod check;
mod common_cause;
pub(super) mod job;
pub(super) mod locks;
pub(super) mod results;
pub(super) mod skill_runner;

pub use check::{Commits, Trigger};
pub use job::{JobMode, JobResult};
pub use locks::{SkillLock, SkillLocks, max_check_duration};
pub use results::{CheckResults, count_in_metrics, skill_labels};
pub use skill_runner::{Fallback, Screenshots, SkillRunner, config_error_run};
