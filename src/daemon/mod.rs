//! `serve`: the pipeline driven by the clock, or driven through once.

mod dispatcher;
mod once;
mod reconciler;

pub use dispatcher::serve;
pub use once::{Round, once};

use std::time::Duration;

use crate::checkout::{self, Update};
use crate::pipeline::{Checked, Error, Occasion, Pipeline};

/// Serves a skill's slot, unless its credentials are on hold.
async fn serve_slot(
    pipeline: &Pipeline,
    id: &str,
    confirm_after: Duration,
) -> Result<Option<Checked>, Error> {
    if let Ok(skill) = &pipeline.workspace.skills[id]
        && pipeline.is_held(skill).await?
    {
        return Ok(None);
    }
    let checked = pipeline.check(id, Occasion::Slot { confirm_after }).await?;
    let run = &checked.run;
    tracing::info!(run = %run.run, "{id}: {}{}", run.verdict.name(), run.message.as_ref().map(|message| format!(": {message}")).unwrap_or_default());
    Ok(Some(checked))
}

async fn update_checkout(pipeline: &Pipeline, before: Option<&Update>) -> Update {
    let update = checkout::fast_forward(&pipeline.workspace.root).await;
    match &update {
        Update::FastForwarded => tracing::info!("fast-forwarded the checkout"),
        Update::LeftAlone(why) if before != Some(&update) => {
            tracing::warn!("the checkout was not fast-forwarded: {why}")
        }
        _ => {}
    }
    update
}
