//! Signing in with a token or a link, and the page for a request that was not served.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use serde::Deserialize;
use serde_json::json;

use super::render::render;
use crate::clock;
use crate::web::Access;
use crate::web::app::AppState;
use crate::web::problem::Problem;
use crate::web::sessions::Sessions;

#[derive(Deserialize)]
pub struct SignIn {
    token: String,
    /// The page that was asked for.
    next: String,
}

#[derive(Deserialize)]
pub struct Link {
    #[serde(default)]
    code: String,
}

pub fn of_problem(problem: &Problem, asked: &str) -> Response {
    let template = if problem.status == StatusCode::UNAUTHORIZED {
        "sign-in.html"
    } else {
        "problem.html"
    };
    let values = json!({"message": problem.message, "title": problem.status.canonical_reason(), "next": asked});
    (problem.status, render(template, &values).map(Html)).into_response()
}

pub async fn sign_in(
    State(app): State<AppState>,
    Extension(access): Extension<Arc<Access>>,
    Form(SignIn { token, next }): Form<SignIn>,
) -> Result<Response, Problem> {
    let Some(token) = access.token(&token) else {
        return refusal("That token is not right.", &next);
    };
    let cookie = Sessions {
        access: &access,
        store: &app.pipeline().store,
    }
    .start(token)
    .await?;
    // Only a path of ours: a browser reads two slashes, or a backslash, as another host.
    let is_ours = next.starts_with('/')
        && !next.starts_with("//")
        && next
            .bytes()
            .all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    Ok(redirect(cookie, if is_ours { &next } else { "/" }))
}

pub async fn follow_link(
    State(app): State<AppState>,
    Extension(access): Extension<Arc<Access>>,
    Query(Link { code }): Query<Link>,
) -> Result<Response, Problem> {
    let Some(token) = access
        .tokens
        .iter()
        .find(|token| token.accepts_code(&code, clock::now()))
    else {
        return refusal("That link has expired, or is for another workspace.", "/");
    };
    let cookie = Sessions {
        access: &access,
        store: &app.pipeline().store,
    }
    .start(token)
    .await?;
    Ok(redirect(cookie, "/"))
}

pub async fn sign_out(
    State(app): State<AppState>,
    Extension(access): Extension<Arc<Access>>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let cookie = Sessions {
        access: &access,
        store: &app.pipeline().store,
    }
    .end(&headers)
    .await?;
    Ok(redirect(cookie, "/"))
}

fn refusal(why: &str, next: &str) -> Result<Response, Problem> {
    Ok(Html(render(
        "sign-in.html",
        &json!({"next": next, "refusal": why}),
    )?)
    .into_response())
}

fn redirect(cookie: String, next: &str) -> Response {
    ([(header::SET_COOKIE, cookie)], Redirect::to(next)).into_response()
}
