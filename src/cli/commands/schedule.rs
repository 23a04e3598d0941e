//! `schedule`: lists the next scheduled runs.

use serde_json::json;

use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::output::table::{Cell, print_table};
use crate::cli::output::terminal;
use crate::cli::output::values::format_time;
use crate::clock::{self, Time};
use crate::workspace::Workspace;

const MAX_COUNT: i64 = 10_000;

#[derive(clap::Args)]
pub struct Args {
    /// List the runs after this time, such as 2031-03-07T00:00:00Z [default: now]
    #[arg(long, value_name = "TIME")]
    from: Option<Time>,

    /// How many runs
    #[arg(short = 'n', long, default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u16).range(..=MAX_COUNT))]
    count: u16,
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let workspace = context.workspace().await?;

    // A broken schedule file is an error, and not an empty list.
    workspace.schedules.as_ref()?;
    if workspace.skills.is_empty() {
        return Err(workspace.nothing_to_run().into());
    }

    let from = args.from.unwrap_or_else(clock::now);
    let slots = next_slots(&workspace, from, args.count.into());

    if context.format.is_json() {
        for (time, skill) in slots {
            terminal::print_json(
                &json!({"skill": skill, "environment": workspace.environment(), "at": time}),
            );
        }
    } else {
        let time_heading = format!("AT ({})", clock::local_zone());
        let rows = slots
            .into_iter()
            .map(|(time, skill)| [Cell::plain(format_time(time)), Cell::plain(skill)]);
        print_table([&time_heading, "SKILL"], rows);
    }
    Ok(SUCCESS)
}

/// Returns the first `count` slots of all skills after `from`, each with its skill's id.
fn next_slots(workspace: &Workspace, from: Time, count: usize) -> Vec<(Time, &str)> {
    let mut slots = Vec::new();
    for id in workspace.skills.keys() {
        for time in workspace.timetable(id).slots_after(from).take(count) {
            slots.push((time, id.as_str()));
        }
    }

    slots.sort();
    slots.truncate(count);
    slots
}
