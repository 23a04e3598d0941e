//! File handling that `backup`, `restore` and `sessions` share.

use std::io;
use std::path::Path;

use crate::diagnostic::Diagnostic;
use crate::runner::Sessions;
use crate::services::ServiceError;
use crate::store::Store;
use crate::workspace::Workspace;

/// The file name that stands for standard input or standard output.
pub const STANDARD_STREAM: &str = "-";

/// Returns the error for a file that the user named, and that cannot be read or written.
pub fn cannot_use(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot use {}: {error}", path.display()))
}

/// Encrypts the session files into the store, if the workspace has a `session_key`.
///
/// Returns the number of sessions that are still files.
pub async fn move_sessions_to_store(
    workspace: &Workspace,
    store: &Store,
) -> Result<usize, ServiceError> {
    let cipher = workspace.session_cipher()?;
    let sessions = Sessions {
        state: &workspace.state,
        store,
        cipher: cipher.as_ref(),
    };
    Ok(sessions.move_files_to_store().await?)
}
