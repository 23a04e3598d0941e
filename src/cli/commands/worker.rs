//! `worker`: runs checks for the `serve` processes that share a PostgreSQL store.

use std::net::SocketAddr;

use crate::cli::args::BrowserArgs;
use crate::cli::context::Context;
use crate::cli::exit::CommandResult;
use crate::cli::serving::{DaemonOptions, connect_to_shared_store, run_daemon};
use crate::cli::signals::stop_requested;
use crate::daemon::Role;

const EXAMPLES: &str = "Examples:
  skillkeeper worker
  skillkeeper worker --location eu";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Also do the checks that schedules ask of this location
    #[arg(long, value_name = "NAME")]
    location: Option<String>,

    /// Serve /metrics and /healthz here
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<SocketAddr>,

    #[command(flatten)]
    browser: BrowserArgs,
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    // Listening starts first, so that a signal during the start is not lost.
    let stop = stop_requested();

    let services = context.services_for(context.workspace().await?, args.browser)?;
    connect_to_shared_store(&services).await?;

    let location = args.location;
    let limits = services.workspace().settings.concurrency_limits();
    tracing::info!(location, "taking jobs, {} at a time", limits.total);

    let options = DaemonOptions {
        role: Role {
            never_leads: true,
            never_works: false,
            location,
        },
        address: args.listen,
        demo_controls: None,
    };
    run_daemon(services, options, stop).await
}
