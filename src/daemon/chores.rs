//! What the daemon and a single round both do.

use std::time::Duration;

use crate::clock;
use crate::git::{self, Update};
use crate::health::{Event, Notice};
use crate::outcome::Run;
use crate::pipeline::{Checked, Error, Occasion, Pipeline, end_alarm};
use crate::store::{FileLock, StoreError};

/// A remote that is out of reach for less than this is no news.
const FETCH_PATIENCE: Duration = Duration::from_hours(1);

/// Serves a skill's slot, unless it is resting or its credentials are on hold.
pub async fn serve_slot(pipeline: &Pipeline, id: &str) -> Result<Option<Checked>, Error> {
    let served = try_to_serve(pipeline, id).await;
    match &served {
        Err(Error::Store(error)) => pipeline.sound_alarm(error).await,
        Ok(Some(Checked { run, .. })) => {
            end_alarm(&pipeline.workspace.state).await;
            log(run);
        }
        _ => {}
    }
    served
}

pub fn log(run: &Run) {
    let (verdict, cause) = (run.verdict.name(), run.cause.map(|cause| cause.name()));
    let message = run
        .message
        .as_ref()
        .map(|message| format!(": {message}"))
        .unwrap_or_default();
    tracing::info!(
        skill = run.skill,
        run = run.run,
        verdict,
        cause,
        duration_ms = run.duration_ms,
        "checked{message}"
    );
}

async fn try_to_serve(pipeline: &Pipeline, id: &str) -> Result<Option<Checked>, Error> {
    // A run that cannot be recorded would be due again at once.
    pipeline.workspace.state.check_room()?;
    let turn = pipeline.wait_for_credentials(id).await?;
    if !pipeline.may_visit(id, clock::now()).await? {
        return Ok(None);
    }
    let confirm_after = pipeline.workspace.settings.confirm_after().0;
    let checked = pipeline.check(id, Occasion::Slot { confirm_after }).await?;
    turn.end(&checked.run);
    Ok(Some(checked))
}

/// Processes may share a folder, and two at once would trip over git's own locks. The second gets nothing.
pub async fn fast_forward(pipeline: &Pipeline) -> Result<Option<Update>, Error> {
    let lock = pipeline
        .workspace
        .state
        .lock("checkout")
        .and_then(|path| FileLock::try_take(&path));
    let Some(_lock) = lock.map_err(StoreError::from)? else {
        return Ok(None);
    };
    Ok(Some(
        git::fast_forward(&pipeline.workspace.root, pipeline.git_credentials()).await,
    ))
}

/// Says whether the files have changed.
pub async fn update_checkout(pipeline: &Pipeline) -> Result<bool, Error> {
    let Some(update) = fast_forward(pipeline).await? else {
        return Ok(false);
    };
    let notice = |detail: &str, stamp: &str, wait| Notice {
        stamp: stamp.into(),
        ..Notice::new(Event::Checkout, None, detail, clock::now() + wait)
    };
    match &update {
        Update::LeftAlone(why) => pipeline.raise(notice(why, why, Duration::ZERO)).await?,
        // It says nothing of what else was wrong, so that is not forgotten and told again.
        Update::Unfetched(_) if pipeline.has_noticed(Event::Checkout).await? => {}
        Update::Unfetched(why) => pipeline.raise(notice(why, "", FETCH_PATIENCE)).await?,
        _ => pipeline.clear(Event::Checkout).await?,
    }
    if update == Update::FastForwarded {
        tracing::info!("fast-forwarded the checkout");
    }
    Ok(update == Update::FastForwarded)
}

pub async fn beat(pipeline: &Pipeline) -> Result<(), Error> {
    if let Some(heartbeat) = pipeline.heartbeat()?
        && let Err(refusal) = heartbeat.beat().await
    {
        tracing::warn!("the heartbeat failed: {refusal}");
    }
    Ok(())
}
