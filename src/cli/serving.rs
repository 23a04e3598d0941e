//! Starts the daemon and its web server, for `serve`, `worker` and `demo`.

use std::net::SocketAddr;
use std::sync::Arc;

use tokio::net::TcpListener;

use super::dashboard_address;
use super::exit::{CommandResult, SUCCESS};
use super::output::terminal::{BOLD, Line, PLAIN};
use crate::clock::{self, Period};
use crate::daemon::{self, Role};
use crate::diagnostic::{Diagnostic, counted};
use crate::services::{ServiceError, Services};
use crate::web::{AccessPolicy, DemoControls, LINK_LIFETIME, ServerOptions};
use crate::workspace::Workspace;

/// How a daemon is to be run.
pub struct DaemonOptions {
    pub role: Role,

    /// Where the web server listens. Without an address there is no web server.
    pub address: Option<SocketAddr>,

    /// The buttons that the demo adds to the dashboard.
    pub demo_controls: Option<Arc<dyn DemoControls>>,
}

/// Connects to PostgreSQL once, so that a wrong URL or password ends the start instead of being
/// retried for ever.
pub async fn connect_to_shared_store(services: &Services) -> Result<(), ServiceError> {
    let Some(postgres) = services.store().postgres() else {
        let error = Diagnostic::new("workers need a store that they can share")
            .help("set `store: postgres://…` in skillkeeper.yaml");
        return Err(error.into());
    };
    postgres.pool().await?;
    Ok(())
}

/// Runs a daemon until `stop` completes.
pub async fn run_daemon(
    services: Services,
    options: DaemonOptions,
    stop: impl Future<Output = ()>,
) -> CommandResult {
    let mut binding = None;
    if let Some(address) = options.address {
        let workspace = services.workspace();
        binding = Some(bind(workspace, address, &options.role, options.demo_controls).await?);
    }

    Box::pin(daemon::serve(services, options.role, binding, stop))
        .await
        .map_err(|error| Diagnostic::new(format!("cannot serve: {error}")))?;
    Ok(SUCCESS)
}

/// Opens the web server's port, and says where the dashboard is, if this role has one.
async fn bind(
    workspace: &Workspace,
    address: SocketAddr,
    role: &Role,
    demo_controls: Option<Arc<dyn DemoControls>>,
) -> Result<ServerOptions, ServiceError> {
    let cannot_listen = |error| {
        Diagnostic::new(format!("cannot serve on {address}: {error}"))
            .help("choose another address with --listen")
    };
    let access = AccessPolicy::new(workspace, address)?;
    let listener = TcpListener::bind(address).await.map_err(cannot_listen)?;
    let bound_address = listener.local_addr().map_err(cannot_listen)?;

    let binding = ServerOptions {
        listener,
        access,
        demo: demo_controls,
        serves_dashboard: !role.never_leads,
    };
    if binding.serves_dashboard {
        dashboard_address::save(workspace, bound_address);
        announce_dashboard(workspace, &binding, bound_address);
    }
    Ok(binding)
}

fn announce_dashboard(workspace: &Workspace, binding: &ServerOptions, address: SocketAddr) {
    let origin = dashboard_address::origin_of(address);
    let skills = counted(workspace.skills.len(), "skill");

    // A configured token may also be valid on other machines, so no link for it is logged.
    let Some(token) = binding.access.local_token() else {
        tracing::info!("keeping {skills}; the dashboard is at {origin}");
        return;
    };
    let link = token.sign_in_link(&origin, clock::now());

    let is_demo = binding.demo.is_some();
    if is_demo {
        Line::new(BOLD, format_args!("\nOpen the dashboard: {link}"))
            .append(PLAIN, "\nBreak the shop there, and watch. Ctrl-C ends it.")
            .eprint();
    } else {
        tracing::info!("keeping {skills}; open the dashboard with {link}");
        tracing::info!(
            "that link signs in for {}, and `skillkeeper token --link` prints another",
            Period(LINK_LIFETIME)
        );
    }
}
