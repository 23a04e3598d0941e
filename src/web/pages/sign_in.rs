//! Signing in to the dashboard with a token or a link, and signing out.

use std::sync::Arc;

use axum::extract::{ConnectInfo, Query, State};
use axum::http::{HeaderMap, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use serde::Deserialize;
use serde_json::json;

use super::render::render;
use crate::clock;
use crate::web::auth::{AccessPolicy, Peer, Sessions, Token};
use crate::web::problem::Problem;
use crate::web::state::AppState;

const HOME_PAGE: &str = "/";

/// The fields of the form in `sign-in.html`.
#[derive(Deserialize)]
pub struct SignInForm {
    token: String,

    /// The page that the visitor had asked for.
    next: String,
}

/// The query of a sign-in link.
#[derive(Deserialize)]
pub struct LinkQuery {
    #[serde(default)]
    code: String,

    /// The page that the visitor had asked for.
    #[serde(default)]
    next: String,
}

pub async fn with_token(
    State(app): State<AppState>,
    Extension(access): Extension<Arc<AccessPolicy>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    headers: HeaderMap,
    Form(form): Form<SignInForm>,
) -> Result<Response, Problem> {
    let Some(token) = access.find_token(&form.token) else {
        return form_with_error("That token is not right.", &form.next);
    };
    start_session(&app, &access, &peer, &headers, token, &form.next).await
}

pub async fn with_link(
    State(app): State<AppState>,
    Extension(access): Extension<Arc<AccessPolicy>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    headers: HeaderMap,
    Query(query): Query<LinkQuery>,
) -> Result<Response, Problem> {
    if query.code.is_empty() {
        return Ok(Html(render("sign-in.html", &json!({"next": query.next}))?).into_response());
    }
    let Some(token) = access.find_token_for_link(&query.code, clock::now()) else {
        let error = "That link has expired, or is for another workspace.";
        return form_with_error(error, HOME_PAGE);
    };
    start_session(&app, &access, &peer, &headers, token, &query.next).await
}

pub async fn sign_out(
    State(app): State<AppState>,
    Extension(access): Extension<Arc<AccessPolicy>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let services = app.services();
    let sessions = Sessions::new(&access, services.records(), &peer);
    let set_cookie = sessions.end(&headers).await?;
    Ok(redirect_with_cookie(HOME_PAGE, set_cookie))
}

async fn start_session(
    app: &AppState,
    access: &AccessPolicy,
    peer: &Peer,
    headers: &HeaderMap,
    token: &Token,
    next_page: &str,
) -> Result<Response, Problem> {
    let next_page = if is_local_path(next_page) {
        next_page
    } else {
        HOME_PAGE
    };

    if peer.local_user().await.is_none()
        && let Some(origin) = access.private_origin(token, headers)
    {
        return continue_at(&origin, token, next_page);
    }

    let services = app.services();
    let sessions = Sessions::new(access, services.records(), peer);
    let set_cookie = sessions.start(token, headers).await?;
    Ok(redirect_with_cookie(next_page, set_cookie))
}

/// Has the browser sign in at another origin of this server.
///
/// This is a page and not a redirect, because the content security policy keeps a form's redirect
/// on its own origin.
fn continue_at(origin: &str, token: &Token, next_page: &str) -> Result<Response, Problem> {
    let next: String = url::form_urlencoded::byte_serialize(next_page.as_bytes()).collect();
    let link = format!("{}&next={next}", token.sign_in_link(origin, clock::now()));
    let page = render("signing-in.html", &json!({}))?;
    Ok(([(header::REFRESH, format!("0; url={link}"))], Html(page)).into_response())
}

/// Returns whether a redirect to `target` stays on this server.
///
/// A browser reads two leading slashes, or a backslash, as the start of another host.
fn is_local_path(target: &str) -> bool {
    let is_safe_byte = |byte: u8| byte.is_ascii_graphic() && byte != b'\\';
    target.starts_with('/') && !target.starts_with("//") && target.bytes().all(is_safe_byte)
}

/// Shows the sign-in form again, with the reason why signing in failed.
fn form_with_error(error: &str, next_page: &str) -> Result<Response, Problem> {
    let page = render("sign-in.html", &json!({"next": next_page, "error": error}))?;
    Ok(Html(page).into_response())
}

fn redirect_with_cookie(target: &str, set_cookie: String) -> Response {
    ([(header::SET_COOKIE, set_cookie)], Redirect::to(target)).into_response()
}
