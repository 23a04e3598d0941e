//! `lessons`

use serde_json::json;

use super::context::{Context, Exit};
use super::terminal::{self, FAINT, PLAIN, local_time, say};
use crate::agent::lessons::{self, Lesson};
use crate::diagnostic::{Diagnostic, one_line};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the lessons, the most used first (the default)
    List,
    /// Forget lessons. The built-in ones stay
    Forget {
        /// A lesson's id, or a host for all of its lessons
        #[arg(value_name = "ID", required_unless_present = "all")]
        ids: Vec<String>,
        /// Every lesson that was learned here
        #[arg(long, conflicts_with = "ids")]
        all: bool,
    },
}

pub async fn run(context: &Context, args: Args) -> Exit {
    let store = context.settings()?.store()?;
    let mut known = lessons::all(&store).await?;
    let Some(Action::Forget { ids, all }) = args.action else {
        list(&known, context.json);
        return Ok(0);
    };
    let is_named =
        |lesson: &Lesson, id: &String| lesson.id() == *id || lesson.host.as_ref() == Some(id);
    known.retain(|lesson| !lesson.built_in);
    if let Some(id) = ids
        .iter()
        .find(|id| !known.iter().any(|lesson| is_named(lesson, id)))
    {
        return Err(
            Diagnostic::new(format!("no lesson `{id}` was learned here"))
                .help("`skillkeeper lessons` lists them")
                .into(),
        );
    }
    known.retain(|lesson| all || ids.iter().any(|id| is_named(lesson, id)));
    lessons::forget(&store, &known).await?;
    for id in known.iter().map(Lesson::id) {
        if context.json {
            terminal::json(&json!({"forgot": id}))
        } else {
            say(format_args!("forgot {id}"))
        }
    }
    Ok(0)
}

fn list(lessons: &[Lesson], json: bool) {
    let tier = |lesson: &Lesson| if lesson.is_first_tier() { 1 } else { 2 };
    if json {
        return lessons.iter().for_each(|lesson| {
            let Lesson {
                tool,
                kind,
                advice,
                host,
                uses,
                last_use,
                built_in,
                ..
            } = lesson;
            terminal::json(&json!({
                "id": lesson.id(), "tool": tool, "kind": kind, "advice": advice, "host": host,
                "uses": uses, "last_use": last_use, "tier": tier(lesson), "built_in": built_in,
            }));
        });
    }
    let row = |lesson: &Lesson| {
        [
            (PLAIN, lesson.id()),
            (PLAIN, tier(lesson).to_string()),
            (PLAIN, lesson.uses.to_string()),
            (FAINT, local_time(lesson.last_use)),
            (PLAIN, one_line(&lesson.advice)),
        ]
    };
    terminal::table(
        ["LESSON", "TIER", "USES", "LAST USED", "ADVICE"],
        lessons.iter().map(row).collect(),
    );
}
