//! `init`: creates a workspace with a working example.

use serde_json::json;

use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::output::terminal::{self, DIM, Line, PLAIN};
use crate::diagnostic::Diagnostic;
use crate::workspace::write_starter;

pub fn run(context: &Context) -> CommandResult {
    let root = &context.root;
    let written = write_starter(root)
        .map_err(|error| Diagnostic::new(format!("cannot write to {}: {error}", root.display())))?;

    if context.format.is_json() {
        terminal::print_json(&json!({"written": written}));
        return Ok(SUCCESS);
    }

    for path in &written {
        Line::new(DIM, "wrote ").append(PLAIN, path).print();
    }
    if written.is_empty() {
        terminal::print("This is a workspace already, so nothing was written.");
    }
    terminal::print(include_str!("next-steps.txt").trim_end());
    Ok(SUCCESS)
}
