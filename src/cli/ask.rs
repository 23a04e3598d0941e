//! `ask`

use serde::Serialize;

use super::approve::ApproveFlag;
use super::context::{BrowserFlags, Context, Exit};
use super::learn::SketchFlags;
use super::present::line_of;
use super::terminal::{self, FAINT, Line, PLAIN, say};
use super::workshop::Progress;
use crate::agent::Errand;
use crate::diagnostic::Diagnostic;
use crate::outcome::{Cause, exit_code};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillkeeper ask \"Which kettle is the cheapest?\" --site https://shop.example.com\n  \
    skillkeeper ask \"Find a product's price\" --site https://shop.example.com -i product=Anvil --save shop/price"
)]
pub struct Args {
    /// A job, or a question
    goal: String,
    /// Keep it as a draft skill, with a proven route
    #[arg(long, value_name = "ID", requires = "site")]
    save: Option<String>,
    /// Take steps that pay, send or delete; without this the job stops before the first
    #[arg(long, requires = "site")]
    commit: bool,
    #[command(flatten)]
    approve: ApproveFlag,
    #[command(flatten)]
    browser: BrowserFlags,
    #[command(flatten)]
    sketch: SketchFlags,
}

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(flatten)]
    errand: &'a Errand,
    model_calls: u64,
    /// The files of the new skill.
    saved: Vec<&'a str>,
}

pub async fn run(context: &Context, args: Args) -> Exit {
    let (pipeline, progress) = (
        context.pipeline_over(context.workspace().await?, args.browser)?,
        Progress(terminal::spinner()),
    );
    let pipeline = pipeline.with_approvals(args.approve.approvals(&progress.0));
    let sketch = args.sketch.with_goal(args.goal);
    let (errand, learned) = pipeline
        .ask(&sketch, args.commit, args.save.as_deref(), &progress)
        .await?;
    progress.0.finish_and_clear();

    let skill = learned.as_ref().and_then(|learned| learned.result.repair());
    let written = skill
        .map(|skill| skill.apply(&pipeline.workspace.root))
        .transpose();
    let saved = skill
        .iter()
        .filter(|_| written.is_ok())
        .flat_map(|skill| &skill.changes)
        .map(|change| change.path.as_str());
    let spend = learned
        .as_ref()
        .and_then(|learned| learned.study.as_ref())
        .map_or(&errand.spend, |study| &study.spend);
    let answer = Answer {
        errand: &errand,
        model_calls: spend.calls,
        saved: saved.collect(),
    };
    if context.json {
        terminal::json(&answer)
    } else {
        show(&answer)
    }
    Line::new(
        FAINT,
        format_args!("model: {spend}; each turn is in {}", errand.evidence),
    )
    .aside();

    let unlearned = learned.as_ref().and_then(|learned| learned.result.reason());
    let unsaved = written
        .err()
        .or(unlearned.map(|why| Diagnostic::new(format!("it was not saved as a skill: {why}"))));
    unsaved
        .iter()
        .for_each(|error| terminal::complain(error, "error"));
    Ok(exit_code(
        errand.cause.or(unsaved.map(|_| Cause::WrongResult)),
    ))
}

fn show(Answer { errand, saved, .. }: &Answer) {
    errand.answer.iter().for_each(say);
    if let Some(message) = &errand.message {
        terminal::complain(
            &Diagnostic::new(message.as_str()),
            errand
                .cause
                .map_or("warning", |cause| cause.verdict().name()),
        );
    }
    let detail = |label: &str, text: &str| {
        Line::new(FAINT, format_args!("  {label} "))
            .then(PLAIN, text)
            .print()
    };
    errand
        .outputs
        .iter()
        .for_each(|(name, value)| detail(&format!("{name} ="), &line_of(value)));
    errand.sources.iter().for_each(|url| detail("source:", url));
    errand.files.iter().for_each(|path| detail("file:", path));
    saved
        .iter()
        .for_each(|path| say(format_args!("wrote {path}")));
}
