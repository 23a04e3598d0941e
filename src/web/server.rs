//! The way of a request: its rate, its rights, its route, and the headers of every reply.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{ConnectInfo, DefaultBodyLimit, Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Router, ServiceExt};
use governor::{DefaultKeyedRateLimiter, Quota};
use percent_encoding::percent_decode_str;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::task::TaskTracker;
use tower::Layer;

use super::app::AppState;
use super::monitor::Monitor;
use super::problem::Problem;
use super::sessions::Sessions;
use super::tokens::Right;
use super::{Access, Stage, api, pages};
use crate::pipeline::Pipeline;
use crate::workspace::Workspace;

const LARGEST_BODY: usize = 256 << 10;
/// For each client address.
const RATE: Quota =
    Quota::per_second(NonZeroU32::new(50).unwrap()).allow_burst(NonZeroU32::new(300).unwrap());
const UPKEEP: Duration = Duration::from_secs(5);
const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub struct Binding {
    pub listener: TcpListener,
    pub access: Access,
    pub stage: Option<Arc<dyn Stage>>,
    /// A worker has only `/metrics` and `/healthz`.
    pub has_pages: bool,
}

struct Gatekeeper {
    access: Arc<Access>,
    app: AppState,
    rate: DefaultKeyedRateLimiter<IpAddr>,
}

/// `pulse` is when the dispatcher last read the store. Runs that callers ask for join `work`. Counting starts at once.
pub fn serve(
    Binding {
        listener,
        access,
        stage,
        has_pages,
    }: Binding,
    pipeline: watch::Receiver<Pipeline>,
    pulse: watch::Receiver<Instant>,
    work: TaskTracker,
) -> io::Result<impl Future<Output = io::Result<()>>> {
    let (monitor, app) = (Monitor::start(pulse)?, AppState::new(pipeline, stage, work));
    let gatekeeper = Arc::new(Gatekeeper {
        access: Arc::new(access),
        app: app.clone(),
        rate: DefaultKeyedRateLimiter::keyed(RATE),
    });
    let routes = if has_pages {
        pages::routes().merge(api::routes())
    } else {
        Router::new()
    };
    let routes = routes.with_state(app).merge(monitor.routes());
    let routes = routes.fallback(async |uri: Uri| Problem::absent("page", uri.path()));
    let routes = routes
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
        .layer(Extension(Arc::clone(&gatekeeper.access)));
    // Around the router, and not in it, as it rewrites the path.
    let service = from_fn_with_state(Arc::clone(&gatekeeper), attend).layer(routes);
    Ok(async move {
        let upkeep = async {
            loop {
                monitor.upkeep();
                gatekeeper.rate.retain_recent();
                tokio::time::sleep(UPKEEP).await;
            }
        };
        tokio::select! {
            served = axum::serve(listener, service.into_make_service_with_connect_info::<SocketAddr>()) => served,
            never = upkeep => never,
        }
    })
}

impl Gatekeeper {
    async fn admit(
        &self,
        client: IpAddr,
        method: &Method,
        path: &str,
        headers: &HeaderMap,
    ) -> Result<Right, Problem> {
        if self.rate.check_key(&client).is_err() {
            return Err(Problem::new(
                StatusCode::TOO_MANY_REQUESTS,
                "too many requests; wait a second",
            ));
        }
        let session = Sessions {
            access: &self.access,
            store: &self.app.pipeline().store,
        }
        .right_of(headers)
        .await?;
        self.access.admit(method, path, headers, session)
    }
}

async fn attend(
    State(gatekeeper): State<Arc<Gatekeeper>>,
    ConnectInfo(client): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Response {
    if let Some(uri) = with_id_in_one_segment(request.uri(), &gatekeeper.app.pipeline().workspace) {
        *request.uri_mut() = uri;
    }
    let wants_a_page = request
        .headers()
        .get(header::ACCEPT)
        .is_some_and(|kinds| kinds.as_bytes().starts_with(b"text/html"));
    let admitted = gatekeeper
        .admit(
            client.ip(),
            request.method(),
            request.uri().path(),
            request.headers(),
        )
        .await;
    let (asked, mut response) = (
        request.uri().to_string(),
        match admitted {
            Ok(right) => {
                request.extensions_mut().insert::<Right>(right);
                as_a_problem(next.run(request).await).await
            }
            Err(problem) => problem.into_response(),
        },
    );
    if let Some(problem) = response
        .extensions_mut()
        .remove::<Problem>()
        .filter(|_| wants_a_page)
    {
        response = pages::of_problem(&problem, &asked);
    }
    let remedy = match response.status() {
        StatusCode::UNAUTHORIZED => Some(("www-authenticate", "Bearer")),
        StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
            Some(("retry-after", "1"))
        }
        _ => None,
    };
    for (name, value) in HEADERS.into_iter().chain(remedy) {
        response
            .headers_mut()
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    response
}

/// The framework refuses a bad body or query in plain text.
async fn as_a_problem(response: Response) -> Response {
    let status = response.status();
    if !status.is_client_error()
        || response.extensions().get::<Problem>().is_some()
        || status == StatusCode::METHOD_NOT_ALLOWED
    {
        return response;
    }
    let text = axum::body::to_bytes(response.into_body(), LARGEST_BODY)
        .await
        .unwrap_or_default();
    Problem::new(status, String::from_utf8_lossy(&text)).into_response()
}

/// An id may be written with its slashes. No skill lies inside another, so at most one fits.
fn with_id_in_one_segment(uri: &Uri, workspace: &Workspace) -> Option<Uri> {
    let (root, rest) = ["/skills/", "/api/v1/skills/"]
        .into_iter()
        .find_map(|root| Some((root, uri.path().strip_prefix(root)?)))?;
    let mut ends = rest
        .match_indices('/')
        .map(|(at, _)| at)
        .chain([rest.len()]);
    let end = ends.find(|&end| {
        workspace
            .skills
            .contains_key(&*percent_decode_str(&rest[..end]).decode_utf8_lossy())
    })?;
    let query = uri
        .query()
        .map(|query| format!("?{query}"))
        .unwrap_or_default();
    format!(
        "{root}{}{}{query}",
        rest[..end].replace('/', "%2F"),
        &rest[end..]
    )
    .parse()
    .ok()
}
