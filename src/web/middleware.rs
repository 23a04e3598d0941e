//! What happens around every request: the rate limit, access control, error pages and headers.

use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::Arc;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use governor::{DefaultKeyedRateLimiter, Quota};

use super::auth::{AccessLevel, AccessPolicy, Peer, Sessions};
use super::pages;
use super::problem::Problem;
use super::skill_paths::encode_skill_id;
use super::state::AppState;

pub const MAX_BODY_BYTES: usize = 256 * 1024;

// The rate limit of each client's IP address.
const MAX_REQUESTS_PER_SECOND: NonZeroU32 = NonZeroU32::new(50).unwrap();
const MAX_REQUEST_BURST: NonZeroU32 = NonZeroU32::new(300).unwrap();

/// Every response gets these, unless its handler has set a header of the same name.
const SECURITY_HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// What the middleware needs in order to decide whether to serve a request.
pub struct MiddlewareState {
    access: Arc<AccessPolicy>,
    app: AppState,
    rate_limiter: DefaultKeyedRateLimiter<IpAddr>,
}

impl MiddlewareState {
    pub fn new(access: Arc<AccessPolicy>, app: AppState) -> Self {
        let quota = Quota::per_second(MAX_REQUESTS_PER_SECOND).allow_burst(MAX_REQUEST_BURST);
        Self {
            access,
            app,
            rate_limiter: DefaultKeyedRateLimiter::keyed(quota),
        }
    }

    /// Frees the rate limiter's entries for clients that have made no request lately.
    pub fn forget_idle_clients(&self) {
        self.rate_limiter.retain_recent();
    }

    /// Returns the caller's access level, or the reason to refuse the request.
    async fn admit(
        &self,
        peer: &Peer,
        method: &Method,
        path: &str,
        headers: &HeaderMap,
    ) -> Result<AccessLevel, Problem> {
        if self.rate_limiter.check_key(&peer.ip()).is_err() {
            return Err(Problem::new(
                StatusCode::TOO_MANY_REQUESTS,
                "too many requests; wait a second",
            ));
        }

        let services = self.app.services();
        let sessions = Sessions::new(&self.access, services.records(), peer);
        let session_level = sessions.access_level(headers).await?;
        self.access.authorize(method, path, headers, session_level)
    }
}

/// Passes a request to the router if it is admitted, and completes the response either way.
///
/// Handlers find the caller's [`AccessLevel`] in the request's extensions.
pub async fn handle_request(
    State(state): State<Arc<MiddlewareState>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    mut request: Request,
    router: Next,
) -> Response {
    // This comes first, so that access control sees the same path as the router.
    if let Some(uri) = encode_skill_id(request.uri(), state.app.services().workspace()) {
        *request.uri_mut() = uri;
    }
    let requested_uri = request.uri().to_string();
    let wants_html = prefers_html(request.headers());

    let path = request.uri().path();
    let admission = state
        .admit(&peer, request.method(), path, request.headers())
        .await;
    let mut response = match admission {
        Ok(level) => {
            request.extensions_mut().insert::<AccessLevel>(level);
            let response = router.run(request).await;
            convert_rejection_to_problem(response).await
        }
        Err(problem) => problem.into_response(),
    };

    let problem = response.extensions_mut().remove::<Problem>();
    if wants_html && let Some(problem) = problem {
        response = pages::problem_page(&problem, &requested_uri);
    }

    add_default_headers(&mut response);
    response
}

/// Returns whether HTML comes first in `Accept`, as it does when a browser opens a page.
fn prefers_html(headers: &HeaderMap) -> bool {
    headers
        .get(header::ACCEPT)
        .is_some_and(|accept| accept.as_bytes().starts_with(b"text/html"))
}

/// Turns the plain text with which axum rejects a bad body or query into a [`Problem`].
async fn convert_rejection_to_problem(response: Response) -> Response {
    let status = response.status();
    let is_problem = response.extensions().get::<Problem>().is_some();
    if is_problem || !status.is_client_error() || status == StatusCode::METHOD_NOT_ALLOWED {
        return response;
    }

    let body = axum::body::to_bytes(response.into_body(), MAX_BODY_BYTES)
        .await
        .unwrap_or_default();
    Problem::new(status, String::from_utf8_lossy(&body)).into_response()
}

fn add_default_headers(response: &mut Response) {
    for (name, value) in SECURITY_HEADERS {
        add_header_if_absent(response, name, value);
    }

    match response.status() {
        StatusCode::UNAUTHORIZED => add_header_if_absent(response, "www-authenticate", "Bearer"),
        StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
            add_header_if_absent(response, "retry-after", "1");
        }
        _ => {}
    }
}

fn add_header_if_absent(response: &mut Response, name: &'static str, value: &'static str) {
    let value = HeaderValue::from_static(value);
    response.headers_mut().entry(name).or_insert(value);
}
