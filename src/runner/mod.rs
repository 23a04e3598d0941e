//! Runs a skill and reports what happened: the verdict, the cause of a failure and the evidence.
//!
//! Start reading at [`run()`], which runs each case of a skill and confirms a failure with a second
//! attempt. Each attempt is an [`Execution`], which coordinates these parts:
//!
//! | Part | Job |
//! |---|---|
//! | `site_client`, `waiting` | The browser page, its traffic, and waiting for it |
//! | `steps` | Takes one step |
//! | `programs` | Starts a command or a test, and keeps what it prints |
//! | `own_agent`, `decay` | Runs the user's own agent, and tells when a guide is out of date |
//! | `test_check`, `test_trial` | Checks a Playwright test, and runs one call by call in a repair's trial |
//! | `http` | Sends the requests of `request` steps |
//! | `mailbox` | Reads the emails that `mail` steps wait for |
//! | `auth` | Saved sessions, one-time codes, and whether a sign-in was refused |
//! | `writes` | What the execution has sent to the site |
//! | `assertions` | Judges the contract |
//! | `triage` | Finds the cause of a failure, and writes its report |
//! | `cleanup` | Removes the record that a check made, and no other |
//! | `effects`, `signature` | What each step has sent, in a form that a repair can compare |
//! | `evidence`, `trace`, `step_pictures`, `har`, `baseline` | What an execution leaves behind |

mod assertions;
mod auth;
mod baseline;
mod cleanup;
mod confirmed_drifts;
mod decay;
mod effects;
mod evidence;
mod exchanges;
mod execution;
mod execution_mode;
mod fault;
mod har;
mod html;
mod http;
mod inputs;
mod json_numbers;
pub mod json_pointer;
mod mailbox;
mod own_agent;
mod phrases;
mod policy;
mod programs;
mod query;
mod run;
mod run_context;
mod signature;
mod site;
mod site_client;
mod step_pictures;
mod steps;
mod test_calls;
mod test_check;
mod test_connection;
mod test_trial;
mod trace;
mod triage;
mod waiting;
mod writes;

pub use assertions::contract::ContractTally;
pub use auth::cipher::SessionCipher;
pub use auth::interrupted::save_interrupted_sessions;
pub use auth::sessions::{EncryptedSession, Sessions};
pub use auth::totp::SpentCode;
pub use baseline::reply_field::is_shown_as;
pub use baseline::snapshots::{RUN_ID_PLACEHOLDER, SnapshotPolicy, StoredSnapshot};
pub use baseline::{Baseline, CaseRecording, StepObservation};
pub use cleanup::{CleanupFailure, IrreversibleSteps, RouteEnding};
pub use decay::{Decay, Effort, GuideUse};
pub use execution::Execution;
pub use execution_mode::ExecutionMode;
pub use fault::Fault;
pub use http::client::{http_client, parse_proxy};
pub use http::request::guess_content_type;
pub use http::response::without_credentials;
pub use inputs::job_case;
pub use mailbox::{MailAccount, MailboxSettings, missing_mailbox};
pub use own_agent::{AgentJob, run_agent};
pub use policy::NotRepairable;
pub use programs::start::{code_folder, program_environment};
pub use run::attempt_options::Driver;
pub use run::cases::{RunOptions, RunPurpose, run};
pub use run::summary::FinishedRun;
pub use run_context::RunContext;
pub use signature::{Parameter, RunValues, Signature, SignatureBuilder, ValueKind};
pub use site::Site;
pub use steps::options::{StepOptions, StepOutcome, StepRefusal};
pub use test_trial::StepPlace;
