//! One round, from what is due through to proposals and alerts.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};

use super::{serve_slot, update_checkout};
use crate::alerts::Letter;
use crate::checkout::Update;
use crate::clock;
use crate::health::Offer;
use crate::pipeline::{Checked, Error, Pipeline};
use crate::secret::Scrubbed;

const PROPOSAL_TRIES: usize = 3;
/// A longer `Retry-After` is left to the next round.
const LONGEST_WAIT: Duration = Duration::from_secs(90);

pub struct Round {
    pub checks: Vec<Checked>,
    pub letters: Vec<Letter>,
    /// Why each proposal or message that is still owed did not go out.
    pub undelivered: Vec<Scrubbed>,
}

/// With `all`, every skill but the drafts is run, due or not.
pub async fn once(pipeline: &Pipeline, all: bool) -> Result<Round, Error> {
    let pipeline = &match update_checkout(pipeline, None).await {
        Update::FastForwarded => pipeline.over(pipeline.workspace.reloaded().0)?,
        _ => pipeline.clone(),
    };
    let ids = if all { pipeline.workspace.select(&[])? } else { pipeline.due(clock::now()).await? };
    let slots = stream::iter(&ids).map(|id| serve_slot(pipeline, id, Duration::ZERO));
    let checks: Vec<_> =
        slots.buffer_unordered(pipeline.workspace.settings.concurrency()).try_collect().await?;
    while pipeline.repair_next().await? || pipeline.promote_next().await? {}
    pipeline.heed_requests().await?;

    let mut owed = pipeline.propose_all(true).await?;
    for _ in 1..PROPOSAL_TRIES {
        let waits = owed.iter().map(|offer| match offer {
            Offer::Failed { not_before: Some(time), .. } => {
                (*time - clock::now()).to_std().unwrap_or_default()
            }
            _ => Duration::ZERO,
        });
        let Some(wait) = waits.max().filter(|wait| *wait <= LONGEST_WAIT) else { break };
        tokio::time::sleep(wait + Duration::from_millis(10)).await;
        owed = pipeline.propose_all(true).await?;
    }

    let letters = pipeline.tell(true).await?;
    let unproposed = owed
        .into_iter()
        .filter_map(|offer| if let Offer::Failed { error, .. } = offer { Some(error) } else { None });
    let unsent = pipeline.unsent().await?.into_iter().filter_map(|waiting| Some(waiting.refused?.error));
    Ok(Round {
        checks: checks.into_iter().flatten().collect(),
        letters,
        undelivered: unproposed.chain(unsent).collect(),
    })
}
