//! `lessons`: lists and forgets what models have learned across skills.

use serde_json::{Value, json};

use crate::agent::lessons::{self, Lesson};
use crate::cli::context::Context;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::output::table::{Cell, print_table};
use crate::cli::output::terminal::{self, Format};
use crate::cli::output::values::format_time;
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

pub async fn run(context: &Context, args: Args) -> CommandResult {
    let store = context.workspace_without_skills()?.store()?;
    let known = lessons::load_all(&store).await?;

    let Some(Action::Forget { ids, all }) = args.action else {
        print_lessons(&known, context.format);
        return Ok(SUCCESS);
    };

    let mut to_forget = known;
    to_forget.retain(|lesson| !lesson.built_in);
    if !all {
        to_forget = select(to_forget, &ids)?;
    }
    lessons::forget(&store, &to_forget).await?;

    for lesson in &to_forget {
        if context.format.is_json() {
            terminal::print_json(&json!({"forgot": lesson.id()}));
        } else {
            terminal::print(format_args!("forgot {}", lesson.id()));
        }
    }
    Ok(SUCCESS)
}

/// Returns the lessons that have one of these ids or hosts. Each name must match a lesson.
fn select(mut lessons: Vec<Lesson>, names: &[String]) -> Result<Vec<Lesson>, Diagnostic> {
    for name in names {
        if !lessons.iter().any(|lesson| has_id_or_host(lesson, name)) {
            let error = Diagnostic::new(format!("no lesson `{name}` was learned here"));
            return Err(error.help("`skillkeeper lessons` lists them"));
        }
    }

    lessons.retain(|lesson| names.iter().any(|name| has_id_or_host(lesson, name)));
    Ok(lessons)
}

fn has_id_or_host(lesson: &Lesson, name: &str) -> bool {
    lesson.id() == name || lesson.host.as_deref() == Some(name)
}

fn print_lessons(lessons: &[Lesson], format: Format) {
    if format.is_json() {
        for lesson in lessons {
            terminal::print_json(&as_json(lesson));
        }
    } else {
        let headings = ["LESSON", "TIER", "USES", "LAST USED", "ADVICE"];
        print_table(headings, lessons.iter().map(table_row));
    }
}

fn as_json(lesson: &Lesson) -> Value {
    json!({
        "id": lesson.id(),
        "tool": lesson.tool,
        "kind": lesson.kind,
        "advice": lesson.advice,
        "host": lesson.host,
        "uses": lesson.uses,
        "last_use": lesson.last_use,
        "tier": tier(lesson),
        "built_in": lesson.built_in,
    })
}

fn table_row(lesson: &Lesson) -> [Cell; 5] {
    [
        Cell::plain(lesson.id()),
        Cell::plain(tier(lesson).to_string()),
        Cell::plain(lesson.uses.to_string()),
        Cell::dim(format_time(lesson.last_use)),
        Cell::plain(one_line(&lesson.advice)),
    ]
}

fn tier(lesson: &Lesson) -> u8 {
    if lesson.is_first_tier() { 1 } else { 2 }
}
