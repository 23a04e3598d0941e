//! `resume`: ends a pause, and lets the daemon try credentials that a site refused.

use serde_json::json;

use crate::cli::args::BrowserArgs;
use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::output::terminal;
use crate::clock;

#[derive(clap::Args)]
pub struct Args {
    /// Ids, folders or globs; by default every skill
    #[arg(value_name = "SKILL")]
    skills: Vec<String>,
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let services = context.services(BrowserArgs::default()).await?;
    let ids = services.workspace().select(&args.skills)?;
    let resumed = services.scheduling().resume(ids, clock::now()).await?;

    for id in &resumed {
        if context.format.is_json() {
            terminal::print_json(&json!({"skill": id}));
        } else {
            terminal::print(format_args!("resumed {id}"));
        }
    }
    if resumed.is_empty() {
        terminal::eprint("Nothing was paused or on hold.");
    }
    Ok(SUCCESS)
}
