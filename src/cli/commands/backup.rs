//! `backup`: writes every record in the store as lines of JSON.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::files::{STANDARD_STREAM, cannot_use, move_sessions_to_store};
use crate::cli::output::terminal;
use crate::diagnostic::Diagnostic;
use crate::records::{back_up, write_backup};
use crate::services::ServiceError;
use crate::store::{Store, StoreError};

const EXAMPLES: &str = "Examples:
  skillkeeper backup record.jsonl
  skillkeeper backup | gzip > record.jsonl.gz";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The file to write; by default standard output
    file: Option<PathBuf>,
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let workspace = context.workspace_without_skills()?;
    let store = workspace.store()?;
    move_sessions_to_store(&workspace, &store).await?;

    let Some(path) = args.file.filter(|path| path != STANDARD_STREAM) else {
        write_to_stdout(&store).await?;
        return Ok(SUCCESS);
    };

    let records = write_to_file(&store, &path).await?;
    if context.format.is_json() {
        terminal::print_json(&json!({"file": path, "records": records}));
    } else {
        terminal::print(format_args!(
            "wrote {records} records to {}",
            path.display()
        ));
    }
    Ok(SUCCESS)
}

async fn write_to_stdout(store: &Store) -> Result<(), ServiceError> {
    let mut stdout = BufWriter::new(io::stdout());
    back_up(store, &mut stdout).await?;
    stdout
        .flush()
        .map_err(|error| cannot_use(Path::new("standard output"), &error))?;
    Ok(())
}

/// Writes the backup, and returns the number of records in it.
async fn write_to_file(store: &Store, path: &Path) -> Result<usize, ServiceError> {
    match write_backup(store, path).await {
        Ok(records) => Ok(records),
        Err(StoreError::Failed(reason)) => {
            Err(Diagnostic::new(format!("cannot write {}: {reason}", path.display())).into())
        }
        Err(error) => Err(error.into()),
    }
}
