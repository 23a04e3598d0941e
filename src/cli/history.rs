//! `history`

use super::context::{Context, Exit};
use super::present::{gist, style_of, took};
use super::terminal::{self, FAINT, Line, PLAIN, local_time};
use crate::outcome::Run;
use crate::pipeline::history;

#[derive(clap::Args)]
pub struct Args {
    /// By default every skill
    skill: Option<String>,
    /// How many runs
    #[arg(short = 'n', long, default_value_t = 50)]
    count: usize,
}

pub async fn run(context: &Context, args: Args) -> Exit {
    let store = context.settings()?.store()?;
    let mut runs = history(&store, args.skill.as_deref(), None, args.count).await?;
    // The files are read only now, so that the record of a deleted or broken skill can still be listed.
    if let Some(word) = args.skill.as_deref().filter(|_| runs.is_empty()) {
        runs = history(
            &store,
            Some(context.workspace().await?.id(word)?),
            None,
            args.count,
        )
        .await?;
    }
    let row = |run: &Run| {
        let (verdict, time) = (
            (style_of(run.verdict), run.verdict.name().to_owned()),
            local_time(run.started_at),
        );
        [
            (FAINT, run.run.clone()),
            (PLAIN, time),
            (PLAIN, run.skill.clone()),
            verdict,
            (PLAIN, took(run.duration_ms)),
            (PLAIN, gist(run)),
        ]
    };
    match () {
        () if context.json => runs.iter().for_each(terminal::json),
        () if runs.is_empty() => {
            Line::new(PLAIN, "No runs yet. `skillkeeper check` makes one.").aside()
        }
        () => terminal::table(
            ["RUN", "STARTED", "SKILL", "VERDICT", "TOOK", ""],
            runs.iter().map(row).collect(),
        ),
    }
    Ok(0)
}
