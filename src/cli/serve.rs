//! `serve`

use std::net::SocketAddr;
use std::sync::Arc;

use tokio::net::TcpListener;

use super::context::{BrowserFlags, Context, Exit, stop_requested};
use super::terminal::{self, Line, PLAIN, STRONG};
use super::token::{self, USUAL_ADDRESS};
use crate::clock::{self, Period};
use crate::daemon::{self, Role};
use crate::diagnostic::{Diagnostic, counted};
use crate::outcome::Cause;
use crate::pipeline::{Error, Pipeline};
use crate::store::Lender;
use crate::web::{Access, Binding, LINK_LIFETIME, Stage};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillkeeper serve\n  skillkeeper serve --once          from cron or CI\n  skillkeeper serve --once --all"
)]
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
    browser: BrowserFlags,
}

pub async fn run(context: &Context, args: Args) -> Exit {
    let stop = stop_requested();
    // In a workspace, a daemon may start with no skill: its dashboard says what to do.
    let pipeline = match args.once
        || !["skills", "healing"]
            .iter()
            .any(|name| context.root.join(name).is_dir())
    {
        true => context.pipeline(args.browser).await?,
        false => context.pipeline_over(context.workspace().await?, args.browser)?,
    };
    let workspace = &pipeline.workspace;
    // It must not start unless it could tell somebody.
    (workspace
        .schedules
        .as_ref()
        .and(workspace.policy.as_ref())
        .and(workspace.writer.as_ref()))?;
    pipeline.check_channels()?;
    pipeline.warn_if_nobody_can_be_told();
    if let Err(error) = workspace.check_budget() {
        tracing::error!("no model will be called: {error}");
    }
    workspace
        .surprises()
        .iter()
        .for_each(|warning| tracing::warn!("{warning}"));
    let role = Role {
        never_leads: false,
        never_works: args.no_worker,
        location: args.location,
    };
    let address = args
        .listen
        .or(workspace.settings.server.listen)
        .or(Some(USUAL_ADDRESS));
    if role.never_works
        || role.location.is_some()
        || (pipeline.store.postgres().is_some() && !args.once)
    {
        reach_shared_store(&pipeline).await?;
        return until_stopped(pipeline, role, address, None, stop).await;
    }
    let lender = Lender::start(&pipeline.store).await;
    if let Err(error) = &lender {
        pipeline.sound_alarm(error).await;
    }
    let lender = lender?;
    let pipeline = pipeline.with_store(&lender.store);
    if !args.once {
        let mut loss = None;
        let stop_or_loss = async {
            tokio::select! {
                () = stop => {}
                lost = lender.lost() => loss = Some(lost),
            }
        };
        let exit = until_stopped(pipeline.clone(), role, address, None, stop_or_loss).await;
        let Some(loss) = loss else { return exit };
        // The channels may have been edited since the start.
        pipeline.reloaded(true).0.sound_alarm(&loss).await;
        return Err(loss.into());
    }
    let round = daemon::once(&pipeline, args.all).await?;
    pipeline.warn_if_nobody_was_told(&round.letters);
    round
        .checks
        .iter()
        .filter(|_| context.json)
        .for_each(|checked| terminal::json(&checked.run));
    for why in &round.undelivered {
        terminal::complain(
            &Diagnostic::new(why.to_string()).help("it is kept, and the next round tries again"),
            "error",
        );
    }
    Ok(if round.undelivered.is_empty() {
        0
    } else {
        Cause::Offline.exit_code()
    })
}

/// A wrong address or password ends the start, and is not retried for ever.
pub async fn reach_shared_store(pipeline: &Pipeline) -> Result<(), Error> {
    let unshared = || {
        Diagnostic::new("workers need a store that they can share")
            .help("set `store: postgres://…` in skillkeeper.yaml")
    };
    Ok(pipeline
        .store
        .postgres()
        .ok_or_else(unshared)?
        .pool()
        .await
        .map(drop)?)
}

pub async fn until_stopped(
    pipeline: Pipeline,
    role: Role,
    address: Option<SocketAddr>,
    stage: Option<Arc<dyn Stage>>,
    stop: impl Future<Output = ()>,
) -> Exit {
    let failed = |error| Diagnostic::new(format!("cannot serve: {error}"));
    let mut binding = None;
    if let Some(address) = address {
        let taken = |error| {
            Diagnostic::new(format!("cannot serve on {address}: {error}"))
                .help("choose another address with --listen")
        };
        let access = Access::new(&pipeline.workspace, address)?;
        let listener = TcpListener::bind(address).await.map_err(taken)?;
        let address = listener.local_addr().map_err(taken)?;
        if !role.never_leads {
            announce(&pipeline, &access, address, stage.is_some());
        }
        binding = Some(Binding {
            listener,
            access,
            stage,
            has_pages: !role.never_leads,
        });
    }
    Box::pin(daemon::serve(pipeline, role, binding, stop))
        .await
        .map_err(failed)?;
    Ok(0)
}

/// Says where the dashboard is. A token that is configured may serve other machines, so no link for it is logged.
fn announce(pipeline: &Pipeline, access: &Access, address: SocketAddr, is_demo: bool) {
    token::remember_address(&pipeline.workspace, address);
    let origin = token::origin_of(address);
    let skills = counted(pipeline.workspace.skills.len(), "skill");
    let Some(link) = access
        .local_token()
        .map(|token| token.sign_in_link(&origin, clock::now()))
    else {
        return tracing::info!("keeping {skills}; the dashboard is at {origin}");
    };

    if is_demo {
        Line::new(STRONG, format_args!("\nOpen the dashboard: {link}"))
            .then(PLAIN, "\nBreak the shop there, and watch. Ctrl-C ends it.")
            .aside();
    } else {
        tracing::info!("keeping {skills}; open the dashboard with {link}");
        tracing::info!(
            "that link signs in for {}, and `skillkeeper token --link` prints another",
            Period(LINK_LIFETIME)
        );
    }
}
