//! `schedule`

use serde_json::json;

use super::context::{Context, Exit};
use super::terminal::{self, PLAIN, local_time};
use crate::clock::{self, Time};

#[derive(clap::Args)]
pub struct Args {
    /// List the slots after this time, such as 2031-03-07T00:00:00Z [default: now]
    #[arg(long, value_name = "TIME")]
    from: Option<Time>,
    /// How many slots
    #[arg(short = 'n', long, default_value_t = 10, value_parser = clap::value_parser!(u16).range(..=10_000))]
    count: u16,
}

pub async fn run(context: &Context, args: Args) -> Exit {
    let workspace = context.workspace().await?;
    workspace.schedules.as_ref()?;
    if workspace.skills.is_empty() {
        return Err(workspace.nothing_to_run().into());
    }
    let (from, count) = (args.from.unwrap_or_else(clock::now), args.count.into());
    let mut slots: Vec<(Time, &String)> = Vec::new();
    for id in workspace.skills.keys() {
        slots.extend(
            workspace
                .timetable(id)
                .slots_after(from)
                .take(count)
                .map(|slot| (slot, id)),
        );
    }
    slots.sort();
    slots.truncate(count);
    let heading = format!("AT ({})", clock::local_zone());
    match context.json {
        true => slots
            .iter()
            .for_each(|(at, skill)| terminal::json(&json!({"skill": skill, "at": at}))),
        false => terminal::table(
            [&heading, "SKILL"],
            slots
                .into_iter()
                .map(|(at, id)| [(PLAIN, local_time(at)), (PLAIN, id.clone())])
                .collect(),
        ),
    }
    Ok(0)
}
