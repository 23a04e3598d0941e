//! An agent's program, ready to be started.

use std::path::{Path, PathBuf};

use super::settings::{AgentSettings, is_prompt};

/// The user's own agent.
#[derive(Clone, Debug)]
pub struct OwnAgent {
    /// A name to look for on `PATH`, or a path.
    pub program: PathBuf,

    pub settings: AgentSettings,
}

impl OwnAgent {
    /// Returns `None` if the settings choose the built-in doer.
    ///
    /// A program with a `/` in its name is found from `folder`.
    pub fn new(settings: &AgentSettings, folder: &Path) -> Option<Self> {
        let name = settings.command.first()?;
        let program = if name.contains('/') {
            folder.join(name)
        } else {
            PathBuf::from(name)
        };
        Some(Self {
            program,
            settings: settings.clone(),
        })
    }

    /// Returns the program's arguments, with the prompt in its place.
    pub fn arguments<'a>(&'a self, prompt: &'a str) -> Vec<&'a str> {
        let written = self.settings.command.iter().skip(1);
        written
            .map(|argument| {
                if is_prompt(argument) {
                    prompt
                } else {
                    argument
                }
            })
            .collect()
    }
}
