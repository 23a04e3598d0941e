//! `resume`

use serde_json::json;

use super::context::{BrowserFlags, Context, Exit};
use super::terminal::{self, Line, PLAIN, say};

#[derive(clap::Args)]
pub struct Args {
    /// Ids, folders or globs; by default every skill
    #[arg(value_name = "SKILL")]
    skills: Vec<String>,
}

pub async fn run(context: &Context, args: Args) -> Exit {
    let pipeline = context.pipeline(BrowserFlags::default()).await?;
    let mut held = Vec::new();
    for skill in pipeline.workspace.select(&args.skills)?.iter().flat_map(|id| &pipeline.workspace.skills[id])
    {
        held.extend(pipeline.is_held(skill).await?.then_some(skill));
    }
    for skill in &held {
        pipeline.release(skill).await?;
        if context.json {
            terminal::json(&json!({"skill": skill.id()}))
        } else {
            say(format_args!("resumed {}", skill.id()))
        }
    }
    if held.is_empty() {
        Line::new(PLAIN, "Nothing was on hold.").aside();
    }
    Ok(0)
}
