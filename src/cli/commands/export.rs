//! `export`: writes a skill as a Playwright test, or as an Agent Skills folder.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::output::terminal::{self, GOOD, Line, PLAIN, WARNING};
use crate::diagnostic::Diagnostic;
use crate::formats::export::{as_agent_skill, as_playwright_test};
use crate::skills::{Skill, guide_name};
use crate::workspace::Workspace;

const EXAMPLES: &str = "Examples:
  skillkeeper export shop/find-price --as playwright --to tests
  skillkeeper export shop/find-price --as skill --to ~/agent/skills";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    skill: String,

    #[arg(long = "as", value_name = "FORM")]
    format: ExportFormat,

    /// The folder to write in
    #[arg(long, value_name = "DIR", default_value = ".")]
    to: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "snake_case")]
enum ExportFormat {
    /// A Playwright Test file, with the contract as assertions
    Playwright,

    /// An Agent Skills folder that any agent can follow
    Skill,
}

/// The file or folder that was written.
struct Exported {
    path: PathBuf,

    /// The parts of the skill that the format cannot express.
    left_out: Vec<String>,
}

pub fn run(context: &Context, args: Args) -> CommandResult {
    let workspace = Workspace::load(&context.root)?;
    let id = workspace.id(&args.skill)?;
    let skill = workspace.skills[id].as_ref()?;

    let Exported { path, left_out } = match args.format {
        ExportFormat::Playwright => write_playwright_test(skill, &args.to)?,
        ExportFormat::Skill => write_agent_skill(skill, &args.to)?,
    };

    if context.format.is_json() {
        terminal::print_json(&json!({
            "skill": skill.id(),
            "as": args.format,
            "path": path.to_string_lossy(),
            "left_out": left_out,
        }));
        return Ok(SUCCESS);
    }

    Line::new(GOOD.bold(), "wrote")
        .append(PLAIN, format_args!(" {}", path.display()))
        .print();
    for part in &left_out {
        Line::new(WARNING, "  not carried over: ")
            .append(PLAIN, part)
            .print();
    }
    Ok(SUCCESS)
}

fn write_playwright_test(skill: &Skill, folder: &Path) -> Result<Exported, Diagnostic> {
    let export = as_playwright_test(skill)?;
    let path = folder.join(format!("{}.spec.js", guide_name(skill.id())));

    write_new_file(&path, &export.content).map_err(|error| {
        Diagnostic::new(format!("cannot write {}: {error}", path.display()))
            .help("nothing is written over; --to names another folder")
    })?;
    Ok(Exported {
        path,
        left_out: export.left_out,
    })
}

fn write_agent_skill(skill: &Skill, folder: &Path) -> Result<Exported, Diagnostic> {
    let name = guide_name(skill.id());
    let export = as_agent_skill(skill, &name)?;
    let path = folder.join(&name);

    export.content.write_new(&path)?;
    Ok(Exported {
        path,
        left_out: export.left_out,
    })
}

/// Creates the file and its folders. It fails if the file exists.
fn write_new_file(path: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    File::create_new(path)?.write_all(text.as_bytes())
}
