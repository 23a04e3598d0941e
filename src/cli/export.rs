//! `export`

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::context::{Context, Exit};
use super::terminal::{self, GOOD, Line, PLAIN, WARY};
use crate::diagnostic::Diagnostic;
use crate::formats::export::{as_agent_skill, as_playwright_test};
use crate::skills::guide_name;
use crate::workspace::Workspace;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillkeeper export shop/find-price --as playwright --to tests\n  \
    skillkeeper export shop/find-price --as skill --to ~/agent/skills"
)]
pub struct Args {
    skill: String,
    #[arg(long = "as", value_name = "FORM")]
    form: Form,
    /// The folder to write in
    #[arg(long, value_name = "DIR", default_value = ".")]
    to: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "snake_case")]
enum Form {
    /// A Playwright Test file, with the contract as assertions
    Playwright,
    /// An Agent Skills folder that any agent can follow
    Skill,
}

pub fn run(context: &Context, Args { skill, form, to }: Args) -> Exit {
    let workspace = Workspace::load(&context.root)?;
    let skill = workspace.skills[workspace.id(&skill)?].as_ref()?;
    let name = guide_name(skill.id());
    let (path, left_out) = match form {
        Form::Playwright => {
            let (export, path) = (
                as_playwright_test(skill)?,
                to.join(format!("{name}.spec.js")),
            );
            write_new(&path, &export.content)?;
            (path, export.left_out)
        }
        Form::Skill => {
            let (export, path) = (as_agent_skill(skill, &name)?, to.join(&name));
            export.content.write_new(&path)?;
            (path, export.left_out)
        }
    };
    if context.json {
        terminal::json(
            &json!({"skill": skill.id(), "as": form, "path": path.to_string_lossy(), "left_out": left_out}),
        );
    } else {
        Line::new(GOOD.bold(), "wrote")
            .then(PLAIN, format_args!(" {}", path.display()))
            .print();
        left_out.iter().for_each(|what| {
            Line::new(WARY, "  not carried over: ")
                .then(PLAIN, what)
                .print()
        });
    }
    Ok(0)
}

fn write_new(path: &Path, text: &str) -> Result<(), Diagnostic> {
    let created =
        fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| File::create_new(path));
    created
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .map_err(|error| {
            Diagnostic::new(format!("cannot write {}: {error}", path.display()))
                .help("nothing is written over; --to names another folder")
        })
}
