//! `schema`: prints the JSON Schema of a kind of file, for an editor.

use std::io::{self, Write};

use crate::cli::exit::{CommandResult, SUCCESS};
use crate::diagnostic::Diagnostic;
use crate::workspace::json_schemas;

#[derive(clap::Args)]
pub struct Args {
    /// One of check, route, schedule, policy, channels, skillkeeper and profile
    file: String,
}

pub fn run(Args { file }: Args) -> CommandResult {
    let schemas = json_schemas();
    let Some((_, schema)) = schemas.iter().find(|(name, _)| *name == file) else {
        let known_names = schemas.iter().map(|(name, _)| *name);
        let error = Diagnostic::new(format!("there is no schema `{file}`"));
        return Err(error.suggest(&file, known_names).into());
    };

    let _ = writeln!(io::stdout(), "{:#}", schema.as_value());
    Ok(SUCCESS)
}
