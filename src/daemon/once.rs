//! One round, from what is due through to proposals and alerts.

use std::pin::pin;
use std::time::Duration;

use futures::StreamExt;
use futures::future::join_all;

use super::chores::{beat, serve_slot, update_checkout};
use crate::alerts::Message;
use crate::clock::{self, Time};
use crate::health::{ProposalState, WAIT_FOR_REPAIR};
use crate::pipeline::{Checked, Error, Pipeline};
use crate::secret::{Scrubbed, scrub};

const PROPOSAL_TRIES: usize = 3;
/// A longer `Retry-After` is left to the next round.
const LONGEST_WAIT: Duration = Duration::from_secs(90);

pub struct Round {
    pub checks: Vec<Checked>,
    pub letters: Vec<Message>,
    /// Why each proposal or message that is still owed did not go out.
    pub undelivered: Vec<Scrubbed>,
}

/// With `all`, every skill that is neither a draft nor resting is run, due or not.
pub async fn once(pipeline: &Pipeline, all: bool) -> Result<Round, Error> {
    let round = go_round(pipeline, all).await;
    if let Err(Error::Store(error)) = &round {
        pipeline.sound_alarm(error).await;
    }
    round
}

async fn go_round(pipeline: &Pipeline, all: bool) -> Result<Round, Error> {
    pipeline.prune(clock::now()).await?;
    let (pipeline, broken) = if update_checkout(pipeline).await? {
        pipeline.reloaded(true)
    } else {
        (pipeline.clone(), Vec::new())
    };
    pipeline.notice_files(&broken).await?;
    pipeline.weed_claims(true).await?;
    let ids = if all {
        pipeline.workspace.select(&[])?
    } else {
        pipeline.agenda(clock::now()).await?.due
    };
    pipeline.follow_edited_webhooks().await?;

    // What goes wrong in the checks, repairs and proposals is returned last, so that it keeps nobody from being told.
    let checks: Vec<_> = pipeline
        .side_by_side(&ids, |id| serve_slot(&pipeline, id))
        .collect()
        .await;
    let mut letters = Vec::new();
    let mut follow_up = pin!(async { (repair(&pipeline).await, propose(&pipeline).await) });
    let (repaired, unproposed) = tokio::select! {
        done = &mut follow_up => done,
        () = alerts_have_waited_enough(&pipeline) => {
            let (sent, done) = tokio::join!(send_alerts(&pipeline), follow_up);
            letters = sent?;
            done
        }
    };
    letters.extend(send_alerts(&pipeline).await?);
    if let Err(error) = pipeline.back_up_if_due().await {
        tracing::error!("cannot back up the store: {error}");
    }
    let checks = checks.into_iter().collect::<Result<Vec<_>, _>>()?;
    repaired?;
    let unproposed = unproposed?;
    beat(&pipeline).await?;

    let unsent = pipeline
        .unsent()
        .await?
        .into_iter()
        .filter(|waiting| !waiting.is_abandoned);
    let unsent = unsent.filter_map(|waiting| {
        Some(scrub(format!(
            "{}: {}",
            waiting.channel, waiting.refused?.error
        )))
    });
    Ok(Round {
        checks: checks.into_iter().flatten().collect(),
        letters,
        undelivered: unproposed
            .iter()
            .filter_map(ProposalState::obstacle)
            .cloned()
            .chain(unsent)
            .collect(),
    })
}

/// Alerts wait for repairs and their pull requests, so that one message can say it all, but not for a slow GitHub.
async fn alerts_have_waited_enough(pipeline: &Pipeline) {
    let _ = tokio::time::timeout(WAIT_FOR_REPAIR, pipeline.github_is_slow.notified()).await;
}

/// Gives what was sent.
async fn send_alerts(pipeline: &Pipeline) -> Result<Vec<Message>, Error> {
    pipeline
        .notice_concerns(Time::UNIX_EPOCH, clock::now())
        .await?;
    pipeline.notice_disk().await?;
    pipeline.write_letters(clock::now(), true).await?;
    let channels = pipeline.channels_due(true).await?;
    let sent = join_all(channels.iter().map(|name| pipeline.deliver(name, true))).await;
    Ok(sent.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
}

async fn repair(pipeline: &Pipeline) -> Result<(), Error> {
    while pipeline.repair_next().await? || pipeline.promote_next().await? {}
    pipeline.answer_reviews().await
}

/// It gives what is still owed.
async fn propose(pipeline: &Pipeline) -> Result<Vec<ProposalState>, Error> {
    let mut owed = pipeline.propose_all(true).await?;
    for _ in 1..PROPOSAL_TRIES {
        let waits = owed.iter().map(|offer| match offer {
            ProposalState::Failed {
                not_before: Some(time),
                ..
            } => (*time - clock::now()).to_std().unwrap_or_default(),
            _ => Duration::ZERO,
        });
        let Some(wait) = waits.max().filter(|wait| *wait <= LONGEST_WAIT) else {
            break;
        };
        if !wait.is_zero() {
            pipeline.github_is_slow.notify_one();
        }
        tokio::time::sleep(wait + Duration::from_millis(10)).await;
        owed = pipeline.propose_all(true).await?;
    }
    Ok(owed)
}
