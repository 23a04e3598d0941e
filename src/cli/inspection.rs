//! What `inspect` prints, and its prompt on a terminal.

use std::io::Write;
use std::sync::Arc;

use super::output::keyboard::Keyboard;
use super::output::terminal::{self, BOLD, DIM, GOOD, Line, PLAIN};
use crate::diagnostic::{Diagnostic, counted, quoted};
use crate::outcome::FileChange;
use crate::recorder::{InspectedElement, InspectedMatch, Inspector};
use crate::runner::Fault;
use crate::skills::{Skill, SkillBuilder};
use crate::workspace::Workspace;

const HELP: &str = include_str!("inspection_help.txt");

/// Takes the steps that a person types, until they leave.
pub struct Prompt<'a, 'e> {
    pub inspector: &'a mut Inspector<'e>,
    pub workspace: &'a Workspace,
    pub skill: &'a Skill,

    /// The start of a skill, if there is none yet.
    pub new_skill: Option<SkillBuilder>,
}

impl Prompt<'_, '_> {
    pub async fn run(mut self) -> Result<(), Diagnostic> {
        print_help();
        let mut keyboard = Keyboard::new();

        loop {
            let _ = write!(std::io::stderr(), "> ");
            let line = keyboard.read_line().await.unwrap_or_else(|| "quit".into());
            let line = line.trim();

            let result = match line.split_once(' ').unwrap_or((line, "")) {
                ("quit" | "exit", "") => return Ok(()),
                ("", _) => Ok(()),
                ("help" | "?", "") => {
                    print_help();
                    Ok(())
                }
                ("page", "") => self.show_page().await,
                ("next", "") => self.take_next_step().await,
                ("find", target) => self.find(target).await,
                ("save", id) => match self.save(id.trim()) {
                    Ok(()) => return Ok(()),
                    error => error,
                },
                _ => self.take_written_step(line).await,
            };
            if let Err(error) = result {
                terminal::eprint_error(&error);
            }
        }
    }

    async fn show_page(&mut self) -> Result<(), Diagnostic> {
        let elements = self.inspector.elements().await.map_err(to_diagnostic)?;
        print_elements(&self.inspector.url(), &elements);
        Ok(())
    }

    async fn take_next_step(&mut self) -> Result<(), Diagnostic> {
        if self.inspector.next_step_number().is_none() {
            return Err(Diagnostic::new("the route has no more steps"));
        }
        self.inspector.take_next_step().await?;
        self.show_page().await
    }

    async fn find(&mut self, target: &str) -> Result<(), Diagnostic> {
        let matches = self.inspector.matches(&target.parse()?).await;
        print_matches(&matches.map_err(to_diagnostic)?);
        Ok(())
    }

    async fn take_written_step(&mut self, line: &str) -> Result<(), Diagnostic> {
        self.inspector
            .take_written_step(line, &self.workspace.skill_index)
            .await?;
        let Some(step) = self.inspector.added_steps().last().cloned() else {
            return Ok(());
        };

        for name in step.action.outputs() {
            let value = self
                .inspector
                .outputs()
                .get(name)
                .cloned()
                .unwrap_or_default();
            Line::new(DIM, format_args!("{name} = "))
                .append(PLAIN, value)
                .print();
        }
        if step.action.interacts() {
            return self.show_page().await;
        }
        Line::new(GOOD, "done").print();
        Ok(())
    }

    /// Writes the steps that have worked into the skill's route, or as the new skill `id`.
    fn save(&mut self, id: &str) -> Result<(), Diagnostic> {
        let Some(builder) = &mut self.new_skill else {
            return self.save_in_route();
        };
        if id.is_empty() {
            return Err(
                Diagnostic::new("the new skill needs a name").help("write `save shop/find-price`")
            );
        }
        let folder = self.workspace.new_folder(id)?;

        builder.vault = Arc::clone(&self.workspace.vault);
        self.inspector.add_steps_to(builder);
        builder.finish_expectations();
        builder.to_files().write_new(&folder)?;
        terminal::print(format_args!(
            "wrote skills/{id}; its check.yaml is a draft until you say what to expect"
        ));
        for name in builder.passwords.keys() {
            terminal::print(format_args!(
                "the password was not written: set {name} in .env, or in the environment"
            ));
        }
        Ok(())
    }

    fn save_in_route(&self) -> Result<(), Diagnostic> {
        let path = self.skill.route_path();
        let after = self.inspector.route_text().ok_or_else(|| {
            Diagnostic::new(format!("the new steps cannot be added to {path}"))
                .help("write its steps as a list, one `- ` each")
        })?;
        self.skill
            .with_own_route(&after, &self.workspace.skill_index)?;

        let before = self
            .skill
            .files
            .route
            .as_ref()
            .map(|route| route.source.text.clone());
        FileChange::apply_all(
            &[FileChange {
                path: path.clone(),
                before,
                after,
            }],
            &self.workspace.root,
        )?;
        terminal::print(format_args!("wrote {path}"));
        Ok(())
    }
}

fn print_help() {
    Line::new(DIM, HELP.trim_end()).eprint();
}

pub fn print_elements(url: &str, elements: &[InspectedElement]) {
    Line::new(BOLD, url).print();
    for element in elements {
        let line = Line::new(PLAIN, &element.line);
        match &element.target {
            Some(target) => line.append(DIM, "  →  ").append(GOOD, target).print(),
            None => line.print(),
        }
    }
}

pub fn print_matches(matches: &[InspectedMatch]) {
    Line::new(
        BOLD,
        format_args!("it matches {}", counted(matches.len(), "element")),
    )
    .print();
    for found in matches {
        let words = if found.name.is_empty() {
            &found.text
        } else {
            &found.name
        };
        let line = Line::new(PLAIN, format_args!("- {} {}", found.role, quoted(words)));
        match &found.target {
            Some(target) => line.append(DIM, "  →  ").append(GOOD, target).print(),
            None => line.print(),
        }
    }
}

pub fn to_diagnostic(fault: Fault) -> Diagnostic {
    match fault {
        Fault::Config(error) => error,
        other => Diagnostic::new(other.to_string()),
    }
}
