//! `completions`, `manual` and `guide`: the program, described for a shell, for `man` and for a coding agent.

use std::io::{self, Write};
use std::path::PathBuf;

use super::context::Exit;
use crate::diagnostic::Diagnostic;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  source <(skillkeeper completions bash)\n  \
    skillkeeper completions fish > ~/.config/fish/completions/skillkeeper.fish")]
pub struct CompletionsArgs {
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillkeeper manual | man -l -\n  skillkeeper manual --to ~/.local/share/man/man1"
)]
pub struct ManualArgs {
    /// Write a page for each command in this folder
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
}

pub fn completions(mut program: clap::Command, CompletionsArgs { shell }: CompletionsArgs) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, env!("CARGO_PKG_NAME"), &mut script);
    let _ = io::stdout().write_all(&script);
    Ok(0)
}

pub fn manual(program: clap::Command, ManualArgs { to }: ManualArgs) -> Exit {
    match to {
        None => drop(clap_mangen::Man::new(program).render(&mut io::stdout())),
        Some(folder) => std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(program, &folder))
            .map_err(|error| {
                Diagnostic::new(format!("cannot write in {}: {error}", folder.display()))
            })?,
    }
    Ok(0)
}

pub fn guide() -> Exit {
    let _ = io::stdout().write_all(include_bytes!("../../docs/skillkeeper/SKILL.md"));
    Ok(0)
}
