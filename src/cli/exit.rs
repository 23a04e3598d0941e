//! How a command ends: with an exit code, or with an error that is printed and turned into one.

use serde_json::json;

use super::output::terminal::{self, Format};
use crate::diagnostic::Diagnostic;
use crate::outcome::Cause;
use crate::runner::Fault;
use crate::secret::scrub;
use crate::services::ServiceError;
use crate::store::StoreError;

/// A command's exit code, or the error that stopped it. [`Cause::exit_code`] has the failure codes.
pub type CommandResult = Result<u8, ServiceError>;

pub const SUCCESS: u8 = 0;

/// What a shell reports for a program that Ctrl-C ended.
pub const INTERRUPTED: u8 = 130;

/// Prints the error that stopped a command, and returns the exit code for it.
pub fn report_error(error: ServiceError, format: Format) -> u8 {
    let cause = match &error {
        ServiceError::Config(_) => Cause::Config,
        ServiceError::Store(StoreError::Busy | StoreError::DaemonRunning) => Cause::Busy,
        ServiceError::Store(_) => Cause::Store,
    };
    let diagnostic = match error {
        ServiceError::Config(diagnostic) => diagnostic,
        ServiceError::Store(error) => Diagnostic::new(error.to_string()).help(error.remedy()),
    };

    terminal::eprint_error(&diagnostic);
    if format.is_json() {
        terminal::print_json(&json!({
            "verdict": cause.verdict(),
            "cause": cause,
            "message": scrub(diagnostic.to_string()),
        }));
    }
    cause.exit_code()
}

/// Ends a command after a fault in the browser window that it opened for the user.
pub fn report_window_fault(fault: Fault) -> CommandResult {
    if let Fault::Config(error) = fault {
        return Err(error.into());
    }
    terminal::eprint_error(&Diagnostic::new(fault.to_string()));
    Ok(Cause::Browser.exit_code())
}
