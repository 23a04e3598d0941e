//! The health of each skill, and what must happen when one fails.
//!
//! Every decision here is a pure function of stored records and the time. Nothing is queued: an
//! [`Incident`] records what is true and what has been done, and derives its next action from that.

mod check_policy;
mod common_cause;
mod hold;
mod improvement;
mod incident;
mod notice;
mod notice_conditions;
mod notification_history;
mod page;
mod proposal_state;
mod quorum;
mod repair_attempt;
mod skill_health;
mod summary;
pub mod threads;
mod uptime;

pub use check_policy::CheckPolicy;
pub use common_cause::{CauseDetail, CommonCause};
pub use hold::Hold;
pub use improvement::Improvement;
pub use incident::{Incident, IncidentAction, PastIncident, UpdateKind};
pub use notice::{Event, Notice};
pub use page::Page;
pub use proposal_state::ProposalState;
pub use quorum::combine_locations;
pub use repair_attempt::FixOrigin;
pub use skill_health::{Health, HealthState, Pause};
pub use summary::{DownSkill, summarize_failures};
pub use uptime::Uptime;

#[cfg(test)]
mod tests;
