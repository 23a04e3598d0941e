//! `check.yaml`, the contract: what must be true when the job is done. No code ever changes one.

mod expectation;
mod file;
mod names;
mod playwright;
mod viewport;

pub use expectation::{Expectation, OutputRule};
pub use file::{Case, Contract, ExitCodes, Irreversible, Mode};
pub(super) use names::check_value_name;
pub use names::is_session_name;
pub use playwright::PlaywrightSettings;
pub use viewport::Viewport;
