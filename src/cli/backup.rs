//! `backup` and `restore`

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::context::{Context, Exit};
use super::terminal::{self, say};
use crate::diagnostic::Diagnostic;
use crate::pipeline::{Error, back_up, check_record, end_alarm, latest_backup, write_backup};
use crate::runner::Sessions;
use crate::store::{RestoreError, Store, StoreError};
use crate::workspace::Workspace;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillkeeper backup record.jsonl\n  skillkeeper backup | gzip > record.jsonl.gz"
)]
pub struct BackupArgs {
    /// By default standard output
    file: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillkeeper restore\n  skillkeeper restore record.jsonl\n  zcat record.jsonl.gz | skillkeeper restore -"
)]
pub struct RestoreArgs {
    /// A file that `backup` wrote, or - for standard input [default: the daemon's latest]
    file: Option<PathBuf>,
}

pub async fn backup(context: &Context, args: BackupArgs) -> Exit {
    let workspace = context.settings()?;
    let store = workspace.store()?;
    seal_sessions(&workspace, &store).await?;
    let Some(path) = args.file.filter(|path| path != "-") else {
        let mut out = BufWriter::new(io::stdout());
        back_up(&store, &mut out).await?;
        return out
            .flush()
            .map(|()| 0)
            .map_err(|error| unusable(Path::new("standard output"), &error));
    };
    let records = write_backup(&store, &path)
        .await
        .map_err(|error| match error {
            StoreError::Failed(why) => {
                Diagnostic::new(format!("cannot write {}: {why}", path.display())).into()
            }
            other => Error::Store(other),
        })?;
    match context.json {
        true => terminal::json(&json!({"file": path, "records": records})),
        false => say(format_args!(
            "wrote {records} records to {}",
            path.display()
        )),
    }
    Ok(0)
}

pub async fn restore(context: &Context, RestoreArgs { file }: RestoreArgs) -> Exit {
    let workspace = context.settings()?;
    let file = file
        .or_else(|| latest_backup(&workspace.state))
        .ok_or_else(|| {
            Diagnostic::new("there is no backup in .skillkeeper/backups")
                .help("name a file that `skillkeeper backup` wrote")
        })?;
    let (store, bucket) = (
        workspace.store()?,
        workspace.seal().and(workspace.bucket())?,
    );
    let (name, backup): (_, Box<dyn BufRead>) = match file.to_string_lossy() {
        name if name == "-" => ("standard input".into(), Box::new(io::stdin().lock())),
        name => (
            name,
            Box::new(BufReader::new(
                File::open(&file).map_err(|error| unusable(&file, &error))?,
            )),
        ),
    };
    let restored = store
        .restore(backup, check_record)
        .await
        .map_err(|error| match error {
            RestoreError::Store(error) => Error::Store(error),
            RestoreError::Damaged(damage) => {
                Diagnostic::new(format!("{name}:{}: {}", damage.line, damage.problem))
                    .help("nothing was changed; use a whole file that `skillkeeper backup` wrote")
                    .into()
            }
        })?;
    end_alarm(&workspace.state).await;
    if seal_sessions(&workspace, &store).await? > 0 && store.postgres().is_some() {
        let warning = Diagnostic::new("the sessions are still files on this machine");
        terminal::complain(
            &warning.help("set `session_key` in skillkeeper.yaml, and restore again"),
            "warning",
        );
    }
    for (bucket, folder) in bucket
        .iter()
        .cycle()
        .zip(workspace.state.evidence_folders())
    {
        bucket.upload(&folder).await.map_err(|error| {
            Diagnostic::new(format!(
                "the record was restored, and the evidence was not sent: {error}"
            ))
            .help("`skillkeeper doctor` checks the bucket; then restore again")
        })?;
    }
    if context.json {
        terminal::json(&json!({"records": restored.records, "replaced": restored.replaced}));
    } else {
        say(format_args!(
            "restored {} records from {name}",
            restored.records
        ));
        restored
            .replaced
            .iter()
            .for_each(|aside| say(format_args!("the store that was here is now {aside}")));
    }
    Ok(0)
}

/// With a `session_key`, sessions are part of the record. It gives the number that are still files.
async fn seal_sessions(workspace: &Workspace, store: &Store) -> Result<usize, Error> {
    let seal = workspace.seal()?;
    Ok(Sessions {
        state: &workspace.state,
        store,
        seal: seal.as_ref(),
    }
    .seal_files()
    .await?)
}

fn unusable(path: &Path, error: &io::Error) -> Error {
    Diagnostic::new(format!("cannot use {}: {error}", path.display())).into()
}
