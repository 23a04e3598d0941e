//! `sessions`

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::json;

use super::context::{Context, Exit};
use super::terminal::{self, Line, PLAIN, local_time};
use crate::clock::Time;
use crate::diagnostic::Diagnostic;
use crate::runner::Sessions;
use crate::store::write_private;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the saved sessions (the default)
    List,
    /// Save a Playwright storage state as a session
    Import { name: String, file: PathBuf },
    /// Write a session as a Playwright storage state, to FILE or to standard output
    Export { name: String, file: Option<PathBuf> },
    /// Forget a session
    Delete { name: String },
}

pub async fn run(context: &Context, args: Args) -> Exit {
    let workspace = context.settings()?;
    let (store, seal) = (workspace.store()?, workspace.seal()?);
    let sessions = Sessions {
        state: &workspace.state,
        store: &store,
        seal: seal.as_ref(),
    };
    let unknown = |name| {
        Diagnostic::new(format!("there is no session `{name}`"))
            .help("`skillkeeper sessions` lists them")
    };
    let failed =
        |file: &PathBuf, error| Diagnostic::new(format!("cannot use {}: {error}", file.display()));
    match args.action.unwrap_or(Action::List) {
        Action::List => list(sessions.list().await?, context.json),
        Action::Import { name, file } => {
            let text = std::fs::read_to_string(&file).map_err(|error| failed(&file, error))?;
            sessions
                .save(&name, &Sessions::parse(&text, &file.to_string_lossy())?)
                .await?;
        }
        Action::Export { name, file } => {
            let state = sessions.load(&name).await?.ok_or_else(|| unknown(name))?;
            match file {
                Some(file) => write_private(&file, json!(state).to_string().as_bytes())
                    .map_err(|error| failed(&file, error))?,
                None => terminal::json(&state),
            }
        }
        Action::Delete { name } => sessions
            .delete(&name)
            .await?
            .then_some(())
            .ok_or_else(|| unknown(name))?,
    }
    Ok(0)
}

fn list(all: BTreeMap<String, Time>, json: bool) {
    match () {
        () if json => all
            .iter()
            .for_each(|(name, saved)| terminal::json(&json!({"session": name, "saved_at": saved}))),
        () if all.is_empty() => {
            Line::new(PLAIN, "No sessions. `skillkeeper login NAME` saves one.").aside()
        }
        () => terminal::table(
            ["SESSION", "SAVED"],
            all.into_iter()
                .map(|(name, saved)| [(PLAIN, name), (PLAIN, local_time(saved))])
                .collect(),
        ),
    }
}
