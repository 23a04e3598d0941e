//! `sessions`: lists, imports, exports and deletes saved sessions.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::files::cannot_use;
use crate::cli::output::table::{Cell, print_table};
use crate::cli::output::terminal::{self, Format};
use crate::cli::output::values::format_time;
use crate::clock::Time;
use crate::diagnostic::Diagnostic;
use crate::runner::Sessions;
use crate::services::ServiceError;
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

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let workspace = context.workspace_without_skills()?;
    let store = workspace.store()?;
    let cipher = workspace.session_cipher()?;
    let sessions = Sessions {
        state: &workspace.state,
        store: &store,
        cipher: cipher.as_ref(),
    };

    match args.action.unwrap_or(Action::List) {
        Action::List => print_sessions(sessions.list().await?, context.format),
        Action::Import { name, file } => import(&sessions, &name, &file).await?,
        Action::Export { name, file } => export(&sessions, &name, file.as_deref()).await?,
        Action::Delete { name } => delete(&sessions, &name).await?,
    }
    Ok(SUCCESS)
}

fn print_sessions(saved_times: BTreeMap<String, Time>, format: Format) {
    if format.is_json() {
        for (name, saved_at) in saved_times {
            terminal::print_json(&json!({"session": name, "saved_at": saved_at}));
        }
    } else if saved_times.is_empty() {
        terminal::eprint("No sessions. `skillkeeper login NAME` saves one.");
    } else {
        let rows = saved_times
            .into_iter()
            .map(|(name, saved_at)| [Cell::plain(name), Cell::plain(format_time(saved_at))]);
        print_table(["SESSION", "SAVED"], rows);
    }
}

async fn import(sessions: &Sessions<'_>, name: &str, file: &Path) -> Result<(), ServiceError> {
    let text = fs::read_to_string(file).map_err(|error| cannot_use(file, &error))?;
    let state = Sessions::parse(&text, &file.to_string_lossy())?;
    sessions.save(name, &state).await?;
    Ok(())
}

async fn export(
    sessions: &Sessions<'_>,
    name: &str,
    file: Option<&Path>,
) -> Result<(), ServiceError> {
    let Some(state) = sessions.load(name).await? else {
        return Err(unknown_session(name).into());
    };

    match file {
        Some(file) => {
            let text = json!(state).to_string();
            write_private(file, text.as_bytes()).map_err(|error| cannot_use(file, &error))?;
        }
        None => terminal::print_json(&state),
    }
    Ok(())
}

async fn delete(sessions: &Sessions<'_>, name: &str) -> Result<(), ServiceError> {
    let existed = sessions.delete(name).await?;
    if !existed {
        return Err(unknown_session(name).into());
    }
    Ok(())
}

fn unknown_session(name: &str) -> Diagnostic {
    Diagnostic::new(format!("there is no session `{name}`"))
        .help("`skillkeeper sessions` lists them")
}
