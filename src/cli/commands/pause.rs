//! `pause`: stops the daemon's checks, repairs and alerts for some skills.

use serde_json::json;

use crate::cli::args::BrowserArgs;
use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::output::terminal;
use crate::cli::output::values::format_time;
use crate::clock::{self, Period};

const EXAMPLES: &str = "Examples:
  skillkeeper pause 'shop/*' --for 2h
  skillkeeper pause";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Ids, folders or globs; by default every skill
    #[arg(value_name = "SKILL")]
    skills: Vec<String>,

    /// How long, such as 2h [default: until `resume`]
    #[arg(long = "for", value_name = "TIME")]
    length: Option<Period>,
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let services = context.services(BrowserArgs::default()).await?;
    let now = clock::now();
    let until = args.length.map(|length| now + length.0);
    let until_text = match until {
        Some(time) => format_time(time),
        None => "`skillkeeper resume`".to_owned(),
    };

    for id in services.workspace().select(&args.skills)? {
        services.scheduling().pause(&id, now, until).await?;

        if context.format.is_json() {
            terminal::print_json(&json!({"skill": id, "until": until}));
        } else {
            terminal::print(format_args!("paused {id} until {until_text}"));
        }
    }
    Ok(SUCCESS)
}
