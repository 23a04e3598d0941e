//! `manual`: prints the manual page, or writes one for each command.

use std::path::PathBuf;
use std::{fs, io};

use crate::cli::exit::{CommandResult, SUCCESS};
use crate::diagnostic::Diagnostic;

const EXAMPLES: &str = "Examples:
  skillkeeper manual | man -l -
  skillkeeper manual --to ~/.local/share/man/man1";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Write a page for each command in this folder
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
}

pub fn run(program: clap::Command, args: Args) -> CommandResult {
    let Some(folder) = args.to else {
        let _ = clap_mangen::Man::new(program).render(&mut io::stdout());
        return Ok(SUCCESS);
    };

    let cannot_write =
        |error| Diagnostic::new(format!("cannot write in {}: {error}", folder.display()));
    fs::create_dir_all(&folder).map_err(cannot_write)?;
    clap_mangen::generate_to(program, &folder).map_err(cannot_write)?;
    Ok(SUCCESS)
}
