//! The results of runs and repairs.
//!
//! These types are stored, printed as JSON and shown to templates, so their serialised names are
//! part of the product's interface.

mod change;
pub mod evidence_files;
mod id;
mod proof;
mod proposal;
mod repair;
mod run;
mod spend;
mod step_change;
mod study;
mod suggestion;
mod trace;
mod verdict;

pub use change::FileChange;
pub use id::{new_run_id, new_run_id_after, random_id};
pub use proof::{Gain, OutputComparison, Proof};
pub use proposal::{Proposal, ProposalKind};
pub use repair::{Aim, Objective, Repair, RepairOutcome, RepairReport};
pub use run::{Evidence, LocationResult, Outputs, Run, Warning};
pub use spend::Spend;
pub use step_change::StepChange;
pub use study::{Iteration, Study};
pub use suggestion::{Picture, SuggestedElement, Suggestion};
pub use trace::{StepDetails, Trace, TracedStep};
pub use verdict::{Cause, Verdict, exit_code};
