//! One daemon process, from its start to its shutdown.
//!
//! tokio-cron-scheduler only provides the tick. It freezes a time zone's offset and can drop jobs
//! that fall due together, so `schedules` works out the slots and the store says which were served.

use std::io;
use std::sync::Arc;

use futures::future::OptionFuture;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, timeout};
use tokio_cron_scheduler::{Job, JobScheduler, JobSchedulerError};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::cluster::{Worker, lead_or_stand_by};
use super::dispatcher::Dispatcher;
use super::maintenance::{close_idle_browser, prune_local_files};
use super::reload::reload_on_change;
use super::state::{DaemonState, Role, SHUTDOWN_TIMEOUT};
use super::task_loops::run_tasks;
use crate::services::Services;
use crate::web;

const EVERY_SECOND: &str = "* * * * * *";

/// Runs a daemon until `stop` completes, with the dashboard if there is a `binding`.
pub async fn serve(
    services: Services,
    role: Role,
    binding: Option<web::ServerOptions>,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let is_cluster = services.store().postgres().is_some();
    let browsers = Arc::clone(&services.run_context().browsers);
    let (tick, mut scheduler) = start_ticking().await.map_err(io::Error::other)?;

    let services = watch::Sender::new(services);
    let mistakes = watch::Sender::new(Vec::new());
    let state = DaemonState {
        services: services.subscribe(),
        mistakes: mistakes.subscribe(),
        tick,
        store_answered_at: watch::Sender::new(Instant::now()),
        round_ended: Notify::new(),
        in_flight: TaskTracker::new(),
    };

    let mut web_server = None;
    if let Some(binding) = binding {
        let store_answered_at = state.store_answered_at.subscribe();
        web_server = Some(web::serve(
            binding,
            services.subscribe(),
            store_answered_at,
            state.in_flight.clone(),
        )?);
    }

    let stopping = CancellationToken::new();
    if is_cluster && !role.never_works {
        state
            .in_flight
            .spawn(Worker::new(&state, &role).work(stopping.clone()));
    }

    let mut dispatcher = Dispatcher::new(&state);
    let main_work = async {
        if !is_cluster {
            tokio::join!(dispatcher.run(), Box::pin(run_tasks(&state)));
        } else if role.never_leads {
            prune_local_files(&state).await;
        } else {
            lead_or_stand_by(&state).await;
        }
    };

    tokio::select! {
        () = stop => tracing::info!("stopping"),
        Some(result) = OptionFuture::from(web_server) => result?,
        () = main_work => {}
        () = reload_on_change(&services, &mistakes, &role) => {}
        () = close_idle_browser(&browsers) => {}
    }

    stopping.cancel();
    let _ = scheduler.shutdown().await;
    state.in_flight.close();
    let _ = tokio::join!(
        dispatcher.drain(),
        timeout(SHUTDOWN_TIMEOUT, state.in_flight.wait())
    );
    Ok(())
}

/// Starts a scheduler that gives the returned signal at once, and then every second.
async fn start_ticking() -> Result<(Arc<Notify>, JobScheduler), JobSchedulerError> {
    let tick = Arc::new(Notify::new());
    let scheduler = JobScheduler::new().await?;

    let signal = Arc::clone(&tick);
    scheduler
        .add(Job::new(EVERY_SECOND, move |_, _| signal.notify_one())?)
        .await?;
    scheduler.start().await?;

    tick.notify_one();
    Ok((tick, scheduler))
}
