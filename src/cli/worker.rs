//! `worker`

use std::net::SocketAddr;

use super::context::{BrowserFlags, Context, Exit, stop_requested};
use super::serve::{reach_shared_store, until_stopped};
use crate::daemon::Role;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillkeeper worker\n  skillkeeper worker --location eu")]
pub struct Args {
    /// Also do the checks that schedules ask of this location
    #[arg(long, value_name = "NAME")]
    location: Option<String>,
    /// Serve /metrics and /healthz here
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    browser: BrowserFlags,
}

pub async fn run(
    context: &Context,
    Args {
        location,
        listen,
        browser,
    }: Args,
) -> Exit {
    let stop = stop_requested();
    let pipeline = context.pipeline_over(context.workspace().await?, browser)?;
    reach_shared_store(&pipeline).await?;
    tracing::info!(
        location,
        "taking jobs, {} at a time",
        pipeline.workspace.settings.caps()[0]
    );
    until_stopped(
        pipeline,
        Role {
            never_leads: true,
            never_works: false,
            location,
        },
        listen,
        None,
        stop,
    )
    .await
}
