//! `serve`

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use tokio::net::TcpListener;

use super::context::{BrowserFlags, Context, Exit, stop_requested};
use super::terminal;
use crate::daemon;
use crate::diagnostic::Diagnostic;
use crate::outcome::Cause;
use crate::pipeline::Pipeline;
use crate::store::Lender;
use crate::web::{Access, Door, Stage};

pub const USUAL_ADDRESS: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 7420);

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
    #[command(flatten)]
    browser: BrowserFlags,
}

pub async fn run(context: &Context, args: Args) -> Exit {
    let stop = stop_requested();
    // In a workspace, a daemon may start with no skill: its dashboard says what to do.
    let pipeline =
        match args.once || !["skills", "healing"].iter().any(|name| context.root.join(name).is_dir()) {
            true => context.pipeline(args.browser).await?,
            false => context.pipeline_over(context.workspace().await?, args.browser)?,
        };
    let workspace = &pipeline.workspace;
    // It must not start unless it could tell somebody.
    (workspace.schedules.as_ref().and(workspace.policy.as_ref()).and(workspace.writer.as_ref()))?;
    pipeline.check_channels()?;
    let lender = Lender::start(&workspace.state);
    if let Err(error) = &lender {
        pipeline.sound_alarm(error).await;
    }
    let lender = lender?;
    let pipeline = Pipeline { store: lender.store.clone(), ..pipeline };
    if !args.once {
        return until_stopped(pipeline, args.listen, None, stop).await;
    }
    let round = daemon::once(&pipeline, args.all).await?;
    round.checks.iter().filter(|_| context.json).for_each(|checked| terminal::json(&checked.run));
    for why in &round.undelivered {
        terminal::complain(
            &Diagnostic::new(why.to_string()).help("it is kept, and the next round tries again"),
            "error",
        );
    }
    Ok(if round.undelivered.is_empty() { 0 } else { Cause::Offline.exit_code() })
}

pub async fn until_stopped(
    pipeline: Pipeline,
    listen: Option<SocketAddr>,
    stage: Option<Arc<dyn Stage>>,
    stop: impl Future<Output = ()>,
) -> Exit {
    let address = listen.or(pipeline.workspace.settings.server.listen).unwrap_or(USUAL_ADDRESS);
    let failed = |error| {
        Diagnostic::new(format!("cannot serve on {address}: {error}"))
            .help("choose another address with --listen")
    };
    let access = Access::new(&pipeline.workspace, address)?;
    let listener = TcpListener::bind(address).await.map_err(failed)?;
    tracing::info!(
        "keeping {} skills; the dashboard is at http://{}",
        pipeline.workspace.skills.len(),
        listener.local_addr().map_err(failed)?
    );
    daemon::serve(pipeline, Door { listener, access, stage }, stop).await.map_err(failed)?;
    Ok(0)
}
