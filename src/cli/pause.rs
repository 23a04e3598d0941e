//! `pause` and `resume`

use serde_json::json;

use super::context::{BrowserFlags, Context, Exit};
use super::terminal::{self, Line, PLAIN, local_time, say};
use crate::clock::{self, Period};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillkeeper pause 'shop/*' --for 2h\n  skillkeeper pause")]
pub struct PauseArgs {
    /// Ids, folders or globs; by default every skill
    #[arg(value_name = "SKILL")]
    skills: Vec<String>,
    /// How long, such as 2h [default: until `resume`]
    #[arg(long = "for", value_name = "TIME")]
    length: Option<Period>,
}

#[derive(clap::Args)]
pub struct ResumeArgs {
    /// Ids, folders or globs; by default every skill
    #[arg(value_name = "SKILL")]
    skills: Vec<String>,
}

pub async fn pause(context: &Context, args: PauseArgs) -> Exit {
    let (pipeline, now) = (
        context.pipeline(BrowserFlags::default()).await?,
        clock::now(),
    );
    let until = args.length.map(|length| now + length.0);
    for id in pipeline.workspace.select(&args.skills)? {
        pipeline.pause(&id, now, until).await?;
        match context.json {
            true => terminal::json(&json!({"skill": id, "until": until})),
            false => say(format_args!(
                "paused {id} until {}",
                until.map_or("`skillkeeper resume`".into(), local_time)
            )),
        }
    }
    Ok(0)
}

pub async fn resume(context: &Context, args: ResumeArgs) -> Exit {
    let pipeline = context.pipeline(BrowserFlags::default()).await?;
    let resumed = pipeline
        .resume(pipeline.workspace.select(&args.skills)?, clock::now())
        .await?;
    for id in &resumed {
        if context.json {
            terminal::json(&json!({"skill": id}))
        } else {
            say(format_args!("resumed {id}"))
        }
    }
    if resumed.is_empty() {
        Line::new(PLAIN, "Nothing was paused or on hold.").aside();
    }
    Ok(0)
}
