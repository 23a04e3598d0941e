//! The GitHub double's HTTP server: credentials, paging, and the failures that tests ask for.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use parking_lot::{Mutex, MutexGuard};
use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::api::{GitHubState, TOKEN};
use crate::support::http::serve;

const STALL_POLL_INTERVAL: Duration = Duration::from_millis(50);

pub struct GitHub {
    pub url: String,
    state: Arc<Mutex<GitHubState>>,
    _server: Runtime,
}

impl GitHub {
    /// Serves a bare repository as `acme/skills`. The repository need not exist yet.
    pub fn start(repository: PathBuf) -> Self {
        let state = Arc::new(Mutex::new(GitHubState::new(repository)));
        let (url, server) = serve(
            Router::new()
                .fallback(respond)
                .with_state(Arc::clone(&state)),
        );
        Self {
            url,
            state,
            _server: server,
        }
    }

    /// Locks the state. The server answers nothing while the guard lives.
    pub fn state(&self) -> MutexGuard<'_, GitHubState> {
        self.state.lock()
    }

    /// Returns the part of `healing/policy.yaml` that uses this server and the secret `HUB_TOKEN`.
    pub fn policy(&self) -> String {
        let url = &self.url;
        let token = r#""{{ secret.HUB_TOKEN }}""#;
        format!(
            "github:\n  repo: acme/skills\n  api_url: {url}\n  token: {token}\n  reviewers: [ada]\n"
        )
    }
}

async fn respond(
    State(state): State<Arc<Mutex<GitHubState>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    while state.lock().is_stalled {
        tokio::time::sleep(STALL_POLL_INTERVAL).await;
    }

    let mut state = state.lock();
    if let Some(file) = uri.path().strip_prefix("/acme/skills.git/") {
        return respond_to_git(&state.repository.path.join(file), &headers);
    }

    let path = api_path(&method, &uri);
    if !is_authorized(&path, &headers) {
        return error(StatusCode::UNAUTHORIZED, "Bad credentials");
    }

    let query = uri.query().unwrap_or_default();
    let body = serde_json::from_str(&body).unwrap_or_default();
    if method == Method::GET {
        return match state.call("GET", &path, query, &body) {
            Some(Value::Array(items)) => one_page_of(&items, &uri, &headers),
            Some(found) => Json(found).into_response(),
            None => error(StatusCode::NOT_FOUND, "Not Found"),
        };
    }

    if state.refuses_writes {
        return error(StatusCode::FORBIDDEN, "Resource not accessible");
    }
    let written = state.call(method.as_str(), &path, query, &body);
    state.writes.push(format!("{method} {path}"));

    if state.loses_response_to == Some(path.as_str()) {
        state.loses_response_to = None;
        return error(StatusCode::BAD_GATEWAY, "Bad Gateway");
    }
    match written {
        Some(written) => Json(written).into_response(),
        None => error(StatusCode::UNPROCESSABLE_ENTITY, "Validation Failed"),
    }
}

/// Returns the decoded path, without the prefixes of GitHub Enterprise and of the repository.
fn api_path(method: &Method, uri: &Uri) -> String {
    let path = percent_decode_str(uri.path().trim_start_matches("/api/v3")).decode_utf8_lossy();

    // `checks` is a former name of the repository, which works only for reading.
    let repository_prefix = if method == Method::GET {
        "(?i)^/repos/acme/(skills|checks)"
    } else {
        "(?i)^/repos/acme/skills"
    };
    Regex::new(repository_prefix)
        .unwrap()
        .replace(&path, "")
        .into_owned()
}

fn is_authorized(path: &str, headers: &HeaderMap) -> bool {
    let authorization = headers["authorization"].to_str().unwrap();

    // An app signs its first two calls with a JWT, and gets a token for the rest.
    if path.contains("/installation") {
        authorization.starts_with("Bearer ey")
    } else {
        authorization.ends_with(TOKEN)
    }
}

/// Returns the requested page of a list. A page holds one item, so that every list is paged.
fn one_page_of(items: &[Value], uri: &Uri, request_headers: &HeaderMap) -> Response {
    let page: usize = match uri.query().unwrap_or_default().strip_prefix("page=") {
        Some(number) => number.parse().unwrap(),
        None => 1,
    };

    let mut headers = HeaderMap::new();
    if page < items.len() {
        let host = request_headers["host"].to_str().unwrap();
        let link = format!(
            "<http://{host}{}?page={}>; rel=\"next\"",
            uri.path(),
            page + 1
        );
        headers.insert(header::LINK, link.parse().unwrap());
    }

    let items_on_page = Vec::from_iter(items.get(page - 1));
    (headers, Json(items_on_page)).into_response()
}

/// Serves a file of the repository by git's dumb HTTP protocol, to whoever has the token.
fn respond_to_git(file: &Path, headers: &HeaderMap) -> Response {
    let expected = format!("Basic {}", BASE64.encode(format!("x-access-token:{TOKEN}")));
    if headers
        .get("authorization")
        .is_none_or(|given| *given != expected)
    {
        let challenge = [("www-authenticate", "Basic realm=\"git\"")];
        return (StatusCode::UNAUTHORIZED, challenge).into_response();
    }

    match std::fs::read(file) {
        Ok(content) => content.into_response(),
        Err(_) => StatusCode::NOT_FOUND.into_response(),
    }
}

fn error(status: StatusCode, message: &str) -> Response {
    (status, Json(json!({"message": message}))).into_response()
}
