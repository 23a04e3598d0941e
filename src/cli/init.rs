//! `init`

use super::context::{Context, Exit};
use super::terminal::{self, FAINT, Line, PLAIN, say};
use crate::diagnostic::Diagnostic;
use crate::workspace::write_starter;

pub fn run(context: &Context) -> Exit {
    let written = write_starter(&context.root).map_err(|error| {
        Diagnostic::new(format!(
            "cannot write to {}: {error}",
            context.root.display()
        ))
    })?;
    if context.json {
        terminal::json(&serde_json::json!({"written": written}));
        return Ok(0);
    }
    written
        .iter()
        .for_each(|path| Line::new(FAINT, "wrote ").then(PLAIN, path).print());
    if written.is_empty() {
        say("This is a workspace already, so nothing was written.");
    }
    say(include_str!("next-steps.txt").trim_end());
    Ok(0)
}
