//! Puts the routes and the middleware together, and serves them.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::DefaultBodyLimit;
use axum::http::Uri;
use axum::middleware::from_fn_with_state;
use axum::{Extension, Router, ServiceExt};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::task::TaskTracker;
use tower::Layer;

use super::auth::{AccessPolicy, Peer};
use super::demo_controls::DemoControls;
use super::middleware::{self, MAX_BODY_BYTES, MiddlewareState};
use super::monitor::Monitor;
use super::problem::Problem;
use super::state::AppState;
use super::{api, pages};
use crate::services::Services;

const MAINTENANCE_INTERVAL: Duration = Duration::from_secs(5);

/// Where the server listens, whom it lets in, and what it serves.
pub struct ServerOptions {
    pub listener: TcpListener,

    pub access: AccessPolicy,

    pub demo: Option<Arc<dyn DemoControls>>,

    /// Whether to serve the dashboard and the API. A worker has only `/metrics` and `/healthz`.
    pub serves_dashboard: bool,
}

/// Starts to record metrics at once, and returns the future that serves requests.
///
/// `last_dispatch` is when the dispatcher last read the store. The runs that callers ask for are
/// spawned on `tasks`.
pub fn serve(
    options: ServerOptions,
    services: watch::Receiver<Services>,
    last_dispatch: watch::Receiver<Instant>,
    tasks: TaskTracker,
) -> io::Result<impl Future<Output = io::Result<()>>> {
    let monitor = Monitor::start(last_dispatch)?;
    let app = AppState::new(services, options.demo, tasks);
    let access = Arc::new(options.access);
    let listener = options.listener;

    let dashboard_routes = if options.serves_dashboard {
        pages::routes().merge(api::routes())
    } else {
        Router::new()
    };
    let router = dashboard_routes
        .with_state(app.clone())
        .merge(monitor.routes())
        .fallback(page_not_found)
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(Extension(Arc::clone(&access)));

    // The middleware rewrites the path, so it wraps the router. `Router::layer` runs after routing.
    let middleware_state = Arc::new(MiddlewareState::new(access, app));
    let middleware = from_fn_with_state(Arc::clone(&middleware_state), middleware::handle_request);
    let service = middleware.layer(router);

    Ok(async move {
        let maintenance = async {
            loop {
                monitor.maintain();
                middleware_state.forget_idle_clients();
                tokio::time::sleep(MAINTENANCE_INTERVAL).await;
            }
        };
        let service = service.into_make_service_with_connect_info::<Peer>();

        tokio::select! {
            result = axum::serve(listener, service) => result,
            never = maintenance => never,
        }
    })
}

async fn page_not_found(uri: Uri) -> Problem {
    Problem::not_found("page", uri.path())
}
