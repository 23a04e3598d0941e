//! `restore`: replaces the store with a backup. It also moves a workspace to a shared store.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::files::{STANDARD_STREAM, cannot_use, move_sessions_to_store};
use crate::cli::output::terminal;
use crate::diagnostic::Diagnostic;
use crate::records::check_record;
use crate::services::notifications::reset_store_alarm;
use crate::services::{ServiceError, latest_backup};
use crate::store::{Bucket, RestoreError, StateDir};

const EXAMPLES: &str = "Examples:
  skillkeeper restore
  skillkeeper restore record.jsonl
  zcat record.jsonl.gz | skillkeeper restore -";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A file that `backup` wrote, or - for standard input [default: the daemon's latest]
    file: Option<PathBuf>,
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let workspace = context.workspace_without_skills()?;
    let Some(path) = args.file.or_else(|| latest_backup(&workspace.state)) else {
        let error = Diagnostic::new("there is no backup in .skillkeeper/backups")
            .help("name a file that `skillkeeper backup` wrote");
        return Err(error.into());
    };

    // Every setting that is needed later is checked before anything is replaced.
    let store = workspace.store()?;
    workspace.session_cipher()?;
    let bucket = workspace.bucket()?;

    let (source_name, backup) = open_backup(&path)?;
    let restored = store
        .restore(backup, check_record)
        .await
        .map_err(|error| explain_error(error, &source_name))?;
    reset_store_alarm(&workspace.state).await;

    let session_files_left = move_sessions_to_store(&workspace, &store).await?;
    if session_files_left > 0 && store.postgres().is_some() {
        let warning = Diagnostic::new("the sessions are still files on this machine")
            .help("set `session_key` in skillkeeper.yaml, and restore again");
        terminal::eprint_warning(&warning);
    }
    if let Some(bucket) = &bucket {
        upload_evidence(bucket, &workspace.state).await?;
    }

    if context.format.is_json() {
        terminal::print_json(&json!({"records": restored.records, "replaced": restored.replaced}));
        return Ok(SUCCESS);
    }
    terminal::print(format_args!(
        "restored {} records from {source_name}",
        restored.records
    ));
    if let Some(old_store) = &restored.replaced {
        terminal::print(format_args!("the store that was here is now {old_store}"));
    }
    Ok(SUCCESS)
}

/// Returns the backup's name for messages, and its content.
fn open_backup(path: &Path) -> Result<(String, Box<dyn BufRead>), Diagnostic> {
    let name = path.to_string_lossy().into_owned();
    if name == STANDARD_STREAM {
        return Ok(("standard input".to_owned(), Box::new(io::stdin().lock())));
    }

    let file = File::open(path).map_err(|error| cannot_use(path, &error))?;
    Ok((name, Box::new(BufReader::new(file))))
}

fn explain_error(error: RestoreError, source_name: &str) -> ServiceError {
    match error {
        RestoreError::Store(error) => ServiceError::Store(error),
        RestoreError::Damaged(damage) => {
            Diagnostic::new(format!("{source_name}:{}: {}", damage.line, damage.problem))
                .help("nothing was changed; use a whole file that `skillkeeper backup` wrote")
                .into()
        }
    }
}

/// Uploads all the evidence that is on this machine.
async fn upload_evidence(bucket: &Bucket, state: &StateDir) -> Result<(), Diagnostic> {
    for folder in state.evidence_folders() {
        if let Err(error) = bucket.upload(&folder).await {
            let title = format!("the record was restored, and the evidence was not sent: {error}");
            return Err(Diagnostic::new(title)
                .help("`skillkeeper doctor` checks the bucket; then restore again"));
        }
    }
    Ok(())
}
