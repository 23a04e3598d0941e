//! `import`: creates draft skills from recordings, Agent Skills folders and tasks.

use std::sync::Arc;

use globset::Glob;
use serde_json::json;

use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::output::terminal::{self, DIM, Format, GOOD, Line, PLAIN, WARNING};
use crate::diagnostic::{Diagnostic, counted, one_line};
use crate::formats::import::{self, Import, Origin};
use crate::outcome::Cause;
use crate::secret::Scrubbed;
use crate::skills::{Mode, Skill};
use crate::workspace::Workspace;

const EXAMPLES: &str = "Examples:
  skillkeeper import checkout.json --into shop
  skillkeeper import tests.side
  skillkeeper import https://git.example.com/team/skills.git --only find-price";

const NEXT_STEP: &str =
    "Each is a draft. Read its files, then try it with `skillkeeper check SKILL`.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A DevTools Recorder or Selenium IDE file, an Agent Skills folder, a task, a folder of those,
    /// or a git URL
    path: String,

    /// Put the skills in this folder under skills/
    #[arg(long, value_name = "FOLDER")]
    into: Option<String>,

    /// Take only the skills whose ids match
    #[arg(long, value_name = "GLOB")]
    only: Vec<Glob>,
}

/// A skill that was found, or the reason why a file could not be read as one.
type Candidate = Result<Import, Diagnostic>;

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let mut workspace = Workspace::load(&context.root)?;
    let origin = Origin::open(&args.path).await?;

    // Reading each secret lets the review of an import recognise this workspace's secrets.
    for name in workspace.vault.secret_names() {
        let _ = workspace.vault.secret(name);
    }

    let candidates = keep_matching(import::find(&origin)?, &args.only)?;

    // One bad skill does not keep the others out.
    let mut has_failed = false;
    for candidate in candidates {
        let installed = candidate.and_then(|mut import| {
            if let Some(folder) = &args.into {
                import.id = format!("{}/{}", folder.trim_matches('/'), import.id);
            }
            let skill = install(&mut workspace, &mut import, &origin)?;
            Ok((skill, import))
        });

        match installed {
            Ok((skill, import)) => print_import(&skill, &import, context.format),
            Err(error) => {
                terminal::eprint_error(&error);
                has_failed = true;
            }
        }
    }

    if has_failed {
        return Ok(Cause::Config.exit_code());
    }
    if !context.format.is_json() {
        Line::new(DIM, NEXT_STEP).print();
    }
    Ok(SUCCESS)
}

/// Applies `--only`. With globs, unreadable files are left out, and no match at all is an error.
fn keep_matching(candidates: Vec<Candidate>, globs: &[Glob]) -> Result<Vec<Candidate>, Diagnostic> {
    let Some(first_glob) = globs.first() else {
        return Ok(candidates);
    };

    let (matching, others): (Vec<Import>, Vec<Import>) =
        candidates.into_iter().flatten().partition(|import| {
            globs
                .iter()
                .any(|glob| glob.compile_matcher().is_match(&import.id))
        });

    if matching.is_empty() {
        let known_ids = others.iter().map(|import| import.id.as_str());
        let error = Diagnostic::new(format!("no skill there matches `{first_glob}`"));
        return Err(error.suggest(first_glob.glob(), known_ids));
    }
    Ok(matching.into_iter().map(Ok).collect())
}

/// Reviews an import and writes its files. What the review finds is added to the import's notes.
fn install(
    workspace: &mut Workspace,
    import: &mut Import,
    origin: &Origin,
) -> Result<Arc<Skill>, Diagnostic> {
    let folder = workspace
        .new_folder(&import.id)
        .map_err(|error| error.help("--into FOLDER gives it one"))?;
    import.mark_irreversible_steps()?;
    let skill = Arc::new(import.load_draft(&workspace.skill_index)?);

    // A risky skill is refused if it comes from a git URL, and only noted if it is local.
    if let Some(risk) = import.safety_concern(&skill) {
        if origin.is_remote() {
            let error = Diagnostic::new(format!("{} was not installed: {risk}", import.id));
            return Err(error.help(
                "if you trust it, clone the repository, read the skill, and import its folder",
            ));
        }
        import.notes.push(risk);
    }
    for (_, name) in skill.secrets() {
        let note = format!("it takes the secret {}", name.as_str());
        import.notes.push(note);
    }

    import.files.write_new(&folder)?;

    // The next imports of this run may use this skill's route, and must not take its id.
    workspace
        .skill_index
        .insert(import.id.clone(), Ok(Arc::clone(&skill.files)));
    workspace
        .skills
        .insert(import.id.clone(), Ok(Arc::clone(&skill)));
    Ok(skill)
}

fn print_import(skill: &Skill, import: &Import, format: Format) {
    let id = &import.id;
    let route = skill.files.route.as_ref();
    let step_count = route.map_or(0, |route| route.steps.len());

    if format.is_json() {
        terminal::print_json(&Scrubbed::new(&json!({
            "skill": id,
            "mode": skill.mode(),
            "steps": step_count,
            "skipped": import.skipped,
            "notes": import.notes,
        })));
        return;
    }

    let description = match skill.mode() {
        Mode::Route => counted(step_count, "step"),
        Mode::Agent => "for a model to follow".to_owned(),
        Mode::Command => "a command".to_owned(),
        Mode::Playwright => "Playwright tests".to_owned(),
    };
    Line::new(GOOD.bold(), "imported")
        .append(PLAIN, format_args!(": {id}"))
        .append(DIM, format_args!(" ({description})"))
        .print();

    print_skipped_steps(import);
    if skill.mode() == Mode::Agent {
        let advice = format!(
            "  for a route: give skills/{id}/check.yaml a `site`, `inputs` and an `expect`, \
             then `skillkeeper learn {id} --apply`"
        );
        Line::new(DIM, advice).print();
    }
    for note in &import.notes {
        Line::new(WARNING, "  note: ")
            .append(PLAIN, one_line(note))
            .print();
    }
}

/// Prints one line for each group of consecutive steps that were skipped for the same reason.
fn print_skipped_steps(import: &Import) {
    let groups = import.skipped.chunk_by(|earlier, later| {
        earlier.reason == later.reason && earlier.step + 1 == later.step
    });

    for group in groups {
        let steps = match group {
            [first, .., last] => format!("steps {} to {}", first.step, last.step),
            _ => format!("step {}", group[0].step),
        };
        Line::new(WARNING, format_args!("  skipped {steps}: "))
            .append(PLAIN, one_line(&group[0].reason))
            .print();
    }
}
