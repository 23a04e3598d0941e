//! Runs a skill and says what happened: its route or command, its contract, the cause of a failure, the evidence.
//!
//! An [`Execution`] takes steps in one fresh context. [`run`] drives one for each case, and confirms a failure.

mod actions;
mod attempt;
mod baseline;
mod cleanup;
mod client;
mod command;
mod evidence;
mod execution;
mod failure;
mod fault;
mod freeze;
mod http;
mod jar;
mod job_inputs;
mod judge;
mod outputs;
mod own_record;
mod perform;
pub mod pointer;
mod query;
mod redirects;
mod run;
mod run_context;
mod seal;
mod sessions;
mod settle;
mod sign_in;
mod site;
mod totp;
mod triage;
mod typed_text;
mod writes;

pub use attempt::Driver;
pub use baseline::{Baseline, CaseRecording, StepObservation};
pub use cleanup::{CleanupFailure, RouteEnding};
pub use client::{client, parse_proxy};
pub use execution::{Chooser, Execution, StepOptions, Taken};
pub use fault::Fault;
pub use http::{kind_of_text, without_credentials};
pub use judge::Tally;
pub use run::{Finished, Purpose, RunOptions, run};
pub use run_context::RunContext;
pub use seal::Seal;
pub use sessions::{Sealed, Sessions};
pub use site::Site;
pub use totp::Spent;
