//! `backup` and `restore`

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::context::{Context, Exit};
use super::terminal::{self, say};
use crate::diagnostic::Diagnostic;
use crate::pipeline::{Error, back_up};
use crate::store::{self, Store};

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
    after_help = "Examples:\n  skillkeeper restore record.jsonl\n  zcat record.jsonl.gz | skillkeeper restore -"
)]
pub struct RestoreArgs {
    /// A file that `backup` wrote, or - for standard input
    file: PathBuf,
}

pub async fn backup(context: &Context, args: BackupArgs) -> Exit {
    let store = Store::open(&context.state()?);
    let Some(path) = args.file.filter(|path| path != "-") else {
        let mut out = BufWriter::new(io::stdout());
        back_up(&store, &mut out).await?;
        return out.flush().map(|()| 0).map_err(|error| unusable(Path::new("standard output"), &error));
    };
    // An earlier backup of that name is replaced only by a whole one.
    let folder = std::path::absolute(&path).map_err(|error| unusable(&path, &error))?.with_file_name("");
    let mut out =
        BufWriter::new(tempfile::NamedTempFile::new_in(folder).map_err(|error| unusable(&path, &error))?);
    let records = back_up(&store, &mut out).await?;
    let kept = out.into_inner().map_err(io::Error::from).and_then(|file| file.persist(&path)?.sync_all());
    kept.map_err(|error| unusable(&path, &error))?;
    match context.json {
        true => terminal::json(&json!({"file": path, "records": records})),
        false => say(format_args!("wrote {records} records to {}", path.display())),
    }
    Ok(0)
}

pub fn restore(context: &Context, RestoreArgs { file }: RestoreArgs) -> Exit {
    let (state, name) = (context.state()?, file.to_string_lossy());
    let restored = match name.as_ref() {
        "-" => store::restore(&state, "standard input", io::stdin().lock())??,
        _ => store::restore(
            &state,
            &name,
            BufReader::new(File::open(&file).map_err(|error| unusable(&file, &error))?),
        )??,
    };
    if context.json {
        terminal::json(&json!({"records": restored.records, "replaced": restored.replaced}));
    } else {
        say(format_args!("restored {} records", restored.records));
        restored
            .replaced
            .iter()
            .for_each(|path| say(format_args!("the store that was here is now {}", path.display())));
    }
    Ok(0)
}

fn unusable(path: &Path, error: &io::Error) -> Error {
    Diagnostic::new(format!("cannot use {}: {error}", path.display())).into()
}
