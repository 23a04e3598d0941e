//! `completions`: prints a completion script for a shell.

use std::io::{self, Write};

use crate::cli::exit::{CommandResult, SUCCESS};

const EXAMPLES: &str = "Examples:
  source <(skillkeeper completions bash)
  skillkeeper completions fish > ~/.config/fish/completions/skillkeeper.fish";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(mut program: clap::Command, args: Args) -> CommandResult {
    // `generate` panics if it cannot write, so it is not given a pipe that may be closed.
    let mut script = Vec::new();
    let name = env!("CARGO_PKG_NAME");
    clap_complete::generate(args.shell, &mut program, name, &mut script);

    let _ = io::stdout().write_all(&script);
    Ok(SUCCESS)
}
