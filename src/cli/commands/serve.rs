//! `serve`: runs the daemon, or with `--once` a single round of its work.

use std::net::SocketAddr;

use crate::cli::args::BrowserArgs;
use crate::cli::context::Context;
use crate::cli::dashboard_address;
use crate::cli::exit::{CommandResult, SUCCESS};
use crate::cli::output::terminal::{self, Format};
use crate::cli::serving::{DaemonOptions, connect_to_shared_store, run_daemon};
use crate::cli::signals::stop_requested;
use crate::daemon::{self, Role, Selection};
use crate::diagnostic::Diagnostic;
use crate::outcome::Cause;
use crate::services::{ServiceError, Services};
use crate::store::{DaemonGuard, StoreError};

const EXAMPLES: &str = "Examples:
  skillkeeper serve
  skillkeeper serve --once          from cron or CI
  skillkeeper serve --once --all";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Handle what is due, through to proposals and alerts, and exit
    #[arg(long)]
    pub once: bool,

    /// With --once: run every skill, due or not
    #[arg(long, requires = "once")]
    all: bool,

    /// Where the dashboard, the API and /metrics are served [default: 127.0.0.1:7420]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<SocketAddr>,

    /// With a shared store: leave the checks to others
    #[arg(long, conflicts_with = "once")]
    no_worker: bool,

    /// With a shared store: also do the checks that schedules ask of this location
    #[arg(long, value_name = "NAME", conflicts_with_all = ["once", "no_worker"])]
    location: Option<String>,

    #[command(flatten)]
    browser: BrowserArgs,
}

pub async fn run(context: &Context, args: Args) -> CommandResult {
    // Listening starts first, so that a signal during the start is not lost.
    let stop = stop_requested();

    let services = load_services(context, &args).await?;
    validate_settings(&services)?;

    if args.once {
        let selection = if args.all {
            Selection::All
        } else {
            Selection::Due
        };
        return serve_once(services, selection, context.format).await;
    }

    let needs_shared_store = args.no_worker || args.location.is_some();
    let configured_address = dashboard_address::configured(services.workspace());
    let options = DaemonOptions {
        role: Role {
            never_leads: false,
            never_works: args.no_worker,
            location: args.location,
        },
        address: Some(args.listen.unwrap_or(configured_address)),
        demo_controls: None,
    };

    if needs_shared_store || services.store().postgres().is_some() {
        connect_to_shared_store(&services).await?;
        return run_daemon(services, options, stop).await;
    }
    serve_on_local_store(services, options, stop).await
}

async fn load_services(context: &Context, args: &Args) -> Result<Services, Diagnostic> {
    // In a workspace, a daemon may start with no skill: its dashboard says what to do.
    let may_have_no_skills = !args.once
        && ["skills", "healing"]
            .iter()
            .any(|folder| context.root.join(folder).is_dir());

    if may_have_no_skills {
        context.services_for(context.workspace().await?, args.browser)
    } else {
        context.services(args.browser).await
    }
}

/// Refuses settings under which a failure could not be reported, and logs the doubtful ones.
fn validate_settings(services: &Services) -> Result<(), ServiceError> {
    let workspace = services.workspace();
    workspace.schedules.as_ref()?;
    workspace.policy.as_ref()?;
    workspace.message_composer.as_ref()?;
    services.channels().validate()?;

    services.channels().warn_if_none_is_set();
    if let Err(error) = workspace.check_budget() {
        tracing::error!("no model will be called: {error}");
    }
    for warning in workspace.lints() {
        tracing::warn!("{warning}");
    }
    Ok(())
}

/// Becomes the store's only daemon, for as long as the result lives. A failure raises the alarm.
async fn take_store(services: &Services) -> Result<DaemonGuard, StoreError> {
    let store_server = DaemonGuard::start(services.store()).await;
    if let Err(error) = &store_server {
        services.store_alarm().raise(error).await;
    }
    store_server
}

/// Runs the daemon until `stop` completes, or until it loses the store.
async fn serve_on_local_store(
    services: Services,
    options: DaemonOptions,
    stop: impl Future<Output = ()>,
) -> CommandResult {
    let store_server = take_store(&services).await?;
    let services = services.with_store(&store_server.store);

    let mut store_error = None;
    let stopped_or_store_lost = async {
        tokio::select! {
            () = stop => {}
            error = store_server.lost() => store_error = Some(error),
        }
    };
    let result = run_daemon(services.clone(), options, stopped_or_store_lost).await;
    let Some(error) = store_error else {
        return result;
    };

    // The channels may have been edited since the start.
    let (current_services, _mistakes) = services.reloaded_with_working_channels();
    current_services.store_alarm().raise(&error).await;
    Err(error.into())
}

/// Runs one round. A failed check does not fail the command, but an undelivered alert does.
async fn serve_once(services: Services, selection: Selection, format: Format) -> CommandResult {
    let store_server = take_store(&services).await?;
    let services = services.with_store(&store_server.store);

    let round = daemon::run_round(&services, selection).await?;
    services
        .channels()
        .warn_if_nobody_received(&round.delivered);

    if format.is_json() {
        for check in &round.checks {
            terminal::print_json(&check.run);
        }
    }
    if round.undelivered.is_empty() {
        return Ok(SUCCESS);
    }

    for reason in &round.undelivered {
        let error =
            Diagnostic::new(reason.to_string()).help("it is kept, and the next round tries again");
        terminal::eprint_error(&error);
    }
    Ok(Cause::Offline.exit_code())
}
