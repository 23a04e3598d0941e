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
    let others = workspace.environment_names().into_iter().skip(1).map(Some);

    let mut files_left = 0;
    for environment in [None].into_iter().chain(others) {
        let sessions = Sessions {
            state: &workspace.state,
            store: &store.in_environment(environment),
            cipher: cipher.as_ref(),
        };
        files_left += sessions.move_files_to_store().await?;
    }
    Ok(files_left)
}
