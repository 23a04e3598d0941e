//! `list`

use super::context::{BrowserFlags, Context, Exit};
use super::present::style_of_state;
use super::terminal::{self, FAINT, Line, PLAIN};
use crate::clock;
use crate::diagnostic::{one_line, shortened};
use crate::pipeline::Listed;

const LONGEST_GOAL: usize = 70;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillkeeper list\n  skillkeeper list price shop.example.com")]
pub struct Args {
    /// Looked for in each skill's id, tags, goal, site and description
    words: Vec<String>,
}

pub async fn run(context: &Context, Args { words }: Args) -> Exit {
    let found = context
        .pipeline(BrowserFlags::default())
        .await?
        .list(&words.join(" "), clock::now())
        .await?;
    let row = |Listed { status, site, .. }: &Listed| {
        [
            (PLAIN, status.skill.clone()),
            (style_of_state(status.state), status.state.name().to_owned()),
            (PLAIN, shortened(&one_line(&status.goal), LONGEST_GOAL)),
            (
                FAINT,
                site.as_ref().map(|site| one_line(site)).unwrap_or_default(),
            ),
            (FAINT, one_line(&status.tags.join(", "))),
        ]
    };
    match () {
        () if context.json => found.iter().for_each(terminal::json),
        () if found.is_empty() => Line::new(FAINT, "No skill has those words.").aside(),
        () => terminal::table(
            ["SKILL", "STATE", "GOAL", "SITE", "TAGS"],
            found.iter().map(row).collect(),
        ),
    }
    Ok(0)
}
