//! `guide`: prints a SKILL.md that teaches a coding agent to use this program.

use std::io::{self, Write};

use crate::cli::exit::{CommandResult, SUCCESS};

const GUIDE: &[u8] = include_bytes!("../../../docs/skillkeeper/SKILL.md");

pub fn run() -> CommandResult {
    let _ = io::stdout().write_all(GUIDE);
    Ok(SUCCESS)
}
