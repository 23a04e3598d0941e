//! What runs and repairs come to. These are the shapes that are stored and printed as JSON.

mod change;
mod repair;
mod run;
mod study;
mod verdict;

pub use change::Change;
pub use repair::{
    Gain, Proof, Proposal, ProposalKind, Reading, Repair, RepairOutcome, RepairReport, StepChange,
};
pub use run::{Evidence, Finding, Outputs, Run, Trace, TracedStep, Warning, new_run_id, random_id};
pub use study::{Aim, Iteration, Objective, Spend, Study};
pub use verdict::{Cause, Verdict, exit_code};
