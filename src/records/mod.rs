//! Typed access to what skillkeeper keeps: runs, health, incidents, repairs and evidence.
//!
//! [`Records`] hands out one table for each kind of record. This module knows how records are
//! keyed and listed. The rules for changing them are in `health` and `services`.

mod backup;
mod baselines;
mod claims;
mod dashboard_sessions;
mod evidence;
mod health;
mod incidents;
mod kinds;
mod lessons;
mod notices;
mod presence;
mod repairs;
mod reviews;
mod runs;
mod screenshots;
mod skill_requests;
mod table;
mod tables;

pub use backup::{back_up, write_backup};
pub use claims::Claim;
pub use dashboard_sessions::DashboardSession;
pub use evidence::EvidenceFiles;
pub use incidents::IncidentSummary;
pub use kinds::check_record;
pub use presence::Presence;
pub use repairs::{RepairRecord, RepairState};
pub use reviews::AnsweredReview;
pub use runs::{RunRecord, Runs};
pub use screenshots::ReferenceScreenshots;
pub use skill_requests::SkillRequest;
pub use tables::Records;

#[cfg(test)]
mod released_tests;
