//! `list`: finds skills by goal, site and tag, and shows their health.

use crate::cli::args::BrowserArgs;
use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::output::table::{Cell, print_table};
use crate::cli::output::terminal::{self, DIM, Line};
use crate::cli::output::values::state_cell;
use crate::clock;
use crate::diagnostic::{one_line, shortened};
use crate::services::queries::{SkillListing, search_skills};

/// The most characters of a goal that the table shows.
const MAX_GOAL_LENGTH: usize = 70;

const EXAMPLES: &str = "Examples:
  skillkeeper list
  skillkeeper list price shop.example.com";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Words to look for in each skill's id, tags, goal, site and description
    words: Vec<String>,
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let services = context.services(BrowserArgs::default()).await?;
    let statuses = services.status().all(clock::now()).await?;
    let listings = search_skills(services.workspace(), statuses, &args.words.join(" "));

    if context.format.is_json() {
        terminal::print_json_lines(&listings);
    } else if listings.is_empty() {
        Line::new(DIM, "No skill has those words.").eprint();
    } else {
        let headings = ["SKILL", "STATE", "GOAL", "SITE", "TAGS"];
        print_table(headings, listings.iter().map(table_row));
    }
    Ok(SUCCESS)
}

fn table_row(listing: &SkillListing) -> [Cell; 5] {
    let status = &listing.status;
    let site = listing.site.as_ref().map_or("", |site| site.as_str());
    [
        Cell::plain(&status.skill),
        state_cell(status.state),
        Cell::plain(shortened(&one_line(&status.goal), MAX_GOAL_LENGTH)),
        Cell::dim(one_line(site)),
        Cell::dim(one_line(&status.tags.join(", "))),
    ]
}
