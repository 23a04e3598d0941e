//! `import`

use std::sync::Arc;

use serde_json::json;

use super::context::{Context, Exit};
use super::terminal::{self, FAINT, GOOD, Line, PLAIN, WARY};
use crate::diagnostic::{Diagnostic, counted, one_line};
use crate::formats::import::{self, Import, Origin};
use crate::outcome::Cause;
use crate::secret::Scrubbed;
use crate::skills::{Mode, Skill};
use crate::workspace::Workspace;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillkeeper import checkout.json --into shop\n  skillkeeper import tests.side\n  \
    skillkeeper import https://git.example.com/team/skills.git --only find-price"
)]
pub struct Args {
    /// A DevTools Recorder or Selenium IDE file, an Agent Skills folder, a task, a folder of those, or a git URL
    path: String,
    /// Put the skills in this folder under skills/
    #[arg(long, value_name = "FOLDER")]
    into: Option<String>,
    /// Take only the skills whose ids match
    #[arg(long, value_name = "GLOB")]
    only: Vec<globset::Glob>,
}

pub async fn run(context: &Context, Args { path, into, only }: Args) -> Exit {
    let (mut workspace, origin) = (Workspace::load(&context.root)?, Origin::open(&path).await?);
    // So that the review knows a secret of this workspace when it sees one.
    workspace
        .vault
        .secret_names()
        .for_each(|name| drop(workspace.vault.secret(name)));
    let found = import::find(&origin)?;
    let ids: Vec<String> = found
        .iter()
        .flatten()
        .map(|import| import.id.clone())
        .collect();
    let is_wanted =
        |id: &str| only.is_empty() || only.iter().any(|glob| glob.compile_matcher().is_match(id));
    if !only.is_empty() && !ids.iter().any(|id| is_wanted(id)) {
        let error = Diagnostic::new(format!("no skill there matches `{}`", only[0]));
        return Err(error
            .suggest(only[0].glob(), ids.iter().map(String::as_str))
            .into());
    }
    let mut exit = 0;
    for import in found.into_iter().filter(|found| {
        found
            .as_ref()
            .map_or(only.is_empty(), |it| is_wanted(&it.id))
    }) {
        let installed = import.and_then(|mut import| {
            import.id = into.iter().fold(import.id, |id, folder| {
                format!("{}/{id}", folder.trim_matches('/'))
            });
            install(&mut workspace, &mut import, origin.is_remote()).map(|skill| (skill, import))
        });
        match installed {
            Ok((skill, import)) => present(&skill, &import, context.json),
            Err(error) => {
                terminal::complain(&error, "error");
                exit = Cause::Config.exit_code();
            }
        }
    }
    if exit == 0 && !context.json {
        Line::new(
            FAINT,
            "Each is a draft. Read its files, then try it with `skillkeeper check SKILL`.",
        )
        .print();
    }
    Ok(exit)
}

fn install(
    workspace: &mut Workspace,
    import: &mut Import,
    is_remote: bool,
) -> Result<Arc<Skill>, Diagnostic> {
    let folder = workspace
        .new_folder(&import.id)
        .map_err(|error| error.help("--into FOLDER gives it one"))?;
    import.mark_irreversible_steps()?;
    let skill = Arc::new(import.skill(&workspace.shelf)?);
    match import.flaw(&skill) {
        Some(flaw) if is_remote => {
            let error = Diagnostic::new(format!("{} was not installed: {flaw}", import.id));
            return Err(error.help(
                "if you trust it, clone the repository, read the skill, and import its folder",
            ));
        }
        flaw => import.notes.extend(flaw),
    }
    import.notes.extend(
        skill
            .secrets()
            .map(|(_, name)| format!("it takes the secret {}", name.as_str())),
    );
    import.files.write_new(&folder)?;
    workspace
        .shelf
        .insert(import.id.clone(), Ok(Arc::clone(&skill.files)));
    workspace
        .skills
        .insert(import.id.clone(), Ok(Arc::clone(&skill)));
    Ok(skill)
}

fn present(
    skill: &Skill,
    Import {
        id, skipped, notes, ..
    }: &Import,
    as_json: bool,
) {
    let steps = skill
        .files
        .route
        .as_ref()
        .map_or(0, |route| route.steps.len());
    if as_json {
        let line = json!({"skill": id, "mode": skill.mode(), "steps": steps, "skipped": skipped, "notes": notes});
        return terminal::json(&Scrubbed::new(&line));
    }
    let what = match skill.mode() {
        Mode::Route => counted(steps, "step"),
        Mode::Agent => "for a model to follow".into(),
        Mode::Command => "a command".into(),
    };
    Line::new(GOOD.bold(), "imported")
        .then(PLAIN, format_args!(": {id}"))
        .then(FAINT, format_args!(" ({what})"))
        .print();
    for run in skipped.chunk_by(|a, b| a.why == b.why && a.step + 1 == b.step) {
        let which = match run {
            [first, .., last] => format!("steps {} to {}", first.step, last.step),
            _ => format!("step {}", run[0].step),
        };
        Line::new(WARY, format_args!("  skipped {which}: "))
            .then(PLAIN, one_line(&run[0].why))
            .print();
    }
    if skill.mode() == Mode::Agent {
        let next = format!(
            "  for a route: give skills/{id}/check.yaml a `site`, `inputs` and an `expect`, then `skillkeeper learn {id} --apply`"
        );
        Line::new(FAINT, next).print();
    }
    notes.iter().for_each(|note| {
        Line::new(WARY, "  note: ")
            .then(PLAIN, one_line(note))
            .print()
    });
}
