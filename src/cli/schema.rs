//! `schema`

use std::io::Write;

use super::context::Exit;
use crate::diagnostic::Diagnostic;
use crate::workspace::json_schemas;

#[derive(clap::Args)]
pub struct Args {
    /// One of check, route, schedule, policy, channels, skillkeeper and profile
    file: String,
}

pub fn run(Args { file }: &Args) -> Exit {
    let schemas = json_schemas();
    let unknown = || {
        Diagnostic::new(format!("there is no schema `{file}`"))
            .suggest(file, schemas.iter().map(|(name, _)| *name))
    };
    let (_, schema) = schemas
        .iter()
        .find(|(name, _)| name == file)
        .ok_or_else(unknown)?;
    let _ = writeln!(std::io::stdout(), "{:#}", schema.as_value());
    Ok(0)
}
