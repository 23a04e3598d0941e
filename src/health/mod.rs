//! The state of each skill, and what is owed when it fails. Every decision here is a pure function of records and the time.
//!
//! Nothing is queued. An [`Incident`] says what is true and what has been done, and names its own next action.

mod hold;
mod improvement;
mod incident;
mod notice;
mod quorum;
mod standing;
mod uptime;

pub use hold::Hold;
pub use improvement::Improvement;
pub use incident::{Incident, News, PastIncident, ProposalState, WAIT_FOR_REPAIR, Work};
pub use notice::{Event, Notice};
pub use quorum::weigh;
pub use standing::{CheckTerms, Health, Pause, State};
pub use uptime::Uptime;

#[cfg(test)]
mod tests;
