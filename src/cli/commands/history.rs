//! `history`: lists the latest checks, newest first.

use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::output::runs::summary;
use crate::cli::output::table::{Cell, print_table};
use crate::cli::output::terminal;
use crate::cli::output::values::{format_duration, format_time, verdict_style};
use crate::outcome::Run;
use crate::records::Records;

#[derive(clap::Args)]
pub struct Args {
    /// The skill whose runs to list; by default every skill
    skill: Option<String>,

    /// How many runs
    #[arg(short = 'n', long, default_value_t = 50)]
    count: usize,
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let workspace = context.workspace_without_skills()?;
    let store = workspace.store()?;
    let stored_runs = Records::new(&store).runs();
    let skill = args.skill.as_deref();
    let mut runs = stored_runs.history(skill, None, args.count).await?;

    // The argument is looked up in the files only if the store does not know it, so that the runs
    // of a deleted or broken skill can still be listed.
    if runs.is_empty()
        && let Some(argument) = skill
    {
        let id = context.workspace().await?.id(argument)?;
        runs = stored_runs.history(Some(id), None, args.count).await?;
    }

    // A run from before there were environments belongs to the default one.
    for run in &mut runs {
        run.environment = workspace.environment().map(String::from);
    }

    if context.format.is_json() {
        terminal::print_json_lines(&runs);
    } else if runs.is_empty() {
        terminal::eprint("No runs yet. `skillkeeper check` makes one.");
    } else {
        let headings = ["RUN", "STARTED", "SKILL", "VERDICT", "TOOK", ""];
        print_table(headings, runs.iter().map(table_row));
    }
    Ok(SUCCESS)
}

fn table_row(run: &Run) -> [Cell; 6] {
    [
        Cell::dim(&run.run),
        Cell::plain(format_time(run.started_at)),
        Cell::plain(&run.skill),
        Cell::new(verdict_style(run.verdict), run.verdict.name()),
        Cell::plain(format_duration(run.duration_ms)),
        Cell::plain(summary(run)),
    ]
}
