//! Lays a test out as one list of commands, with each `run` replaced by the test that it calls.

use std::collections::HashMap;

use super::project::{Command, Project, Test};

const MAX_COMMANDS: usize = 5000;
const MAX_CALL_DEPTH: usize = 16;
const BLOCK_OPENERS: [&str; 5] = ["if", "while", "times", "forEach", "do"];
const BLOCK_CLOSERS: [&str; 2] = ["end", "repeatIf"];

/// A command of a flattened test.
pub struct FlatCommand<'a> {
    /// The command's position in the test, from 1. The commands of a `run` share its number.
    pub number: usize,

    pub command: &'a Command,

    /// Whether the command opens, closes or is inside a condition or a loop.
    pub is_in_block: bool,
}

/// A test is too long, counting the tests that it runs.
#[derive(Debug, thiserror::Error)]
#[error("past the limit of {MAX_COMMANDS} commands")]
pub struct TooManyCommands;

/// Returns the commands of `test` in the order in which they would run, without disabled ones.
///
/// A `run` that cannot be replaced stays in the list.
pub fn flatten<'a>(
    project: &'a Project,
    test: &'a Test,
) -> Result<Vec<FlatCommand<'a>>, TooManyCommands> {
    let mut flattener = Flattener {
        project,
        commands: Vec::new(),
        visited_count: 0,
        call_stack: Vec::new(),
        stored: HashMap::new(),
    };
    flattener.add_test(test, None)?;
    Ok(flattener.commands)
}

struct Flattener<'a> {
    project: &'a Project,
    commands: Vec<FlatCommand<'a>>,

    /// How many commands have been met, including those that were replaced or dropped.
    visited_count: usize,

    /// The names of the tests that are being added, the outermost first.
    call_stack: Vec<&'a str>,

    /// The value that `store` gave each `${name}`. A `run` may name its test through one.
    stored: HashMap<String, &'a str>,
}

impl<'a> Flattener<'a> {
    /// Adds the commands of `test`. `run_number` is the number of the `run` that calls it, if any.
    fn add_test(
        &mut self,
        test: &'a Test,
        run_number: Option<usize>,
    ) -> Result<(), TooManyCommands> {
        self.call_stack.push(&test.name);
        let mut block_depth: usize = 0;

        for (position, command) in (1..).zip(&test.commands) {
            self.visited_count += 1;
            if self.visited_count > MAX_COMMANDS {
                return Err(TooManyCommands);
            }

            let name = command.name.as_str();
            if BLOCK_OPENERS.contains(&name) {
                block_depth += 1;
            }
            if name == "store" {
                self.stored
                    .insert(format!("${{{}}}", command.value), &command.target);
            }

            let number = run_number.unwrap_or(position);
            let is_in_block = block_depth > 0;
            let is_disabled = name.is_empty() || name.starts_with("//");
            if !is_in_block && let Some(callee) = self.callee(command) {
                self.add_test(callee, Some(number))?;
            } else if !is_disabled {
                self.commands.push(FlatCommand {
                    number,
                    command,
                    is_in_block,
                });
            }

            if BLOCK_CLOSERS.contains(&name) {
                block_depth = block_depth.saturating_sub(1);
            }
        }

        self.call_stack.pop();
        Ok(())
    }

    /// Returns the test that `command` runs, unless the call is recursive or too deep.
    fn callee(&self, command: &Command) -> Option<&'a Test> {
        if command.name != "run" || self.call_stack.len() >= MAX_CALL_DEPTH {
            return None;
        }

        let name = self
            .stored
            .get(&command.target)
            .copied()
            .unwrap_or(&command.target);
        if self.call_stack.contains(&name) {
            return None;
        }
        self.project.tests.iter().find(|test| test.name == name)
    }
}
