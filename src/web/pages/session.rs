//! Signing in with a token, and the page for a request that was not served.

use std::sync::Arc;

use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use serde::Deserialize;
use serde_json::json;

use super::render::render;
use crate::web::guard::{Access, COOKIE, Right, pass_of};
use crate::web::problem::Problem;

const SESSION_SECONDS: u32 = 30 * 24 * 3600;

#[derive(Deserialize)]
pub struct SignIn {
    token: String,
    /// The page that was asked for.
    next: String,
}

pub fn of_problem(problem: &Problem, asked: &str) -> Response {
    let template = if problem.status == StatusCode::UNAUTHORIZED { "sign-in.html" } else { "problem.html" };
    let values =
        json!({"message": problem.message, "title": problem.status.canonical_reason(), "next": asked});
    (problem.status, render(template, &values).map(Html)).into_response()
}

pub async fn sign_in(
    Extension(access): Extension<Arc<Access>>,
    Form(SignIn { token, next }): Form<SignIn>,
) -> Response {
    let pass = pass_of(&token);
    if access.right_of(&pass) == Right::None {
        return render("sign-in.html", &json!({"next": next, "is_refused": true})).map(Html).into_response();
    }
    // Only a path of ours: a browser reads two slashes, or a backslash, as another host.
    let is_ours = next.starts_with('/')
        && !next.starts_with("//")
        && next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    with_cookie(&access, &pass, SESSION_SECONDS, if is_ours { &next } else { "/" })
}

pub async fn sign_out(Extension(access): Extension<Arc<Access>>) -> Response {
    with_cookie(&access, "", 0, "/")
}

fn with_cookie(access: &Access, pass: &str, seconds: u32, next: &str) -> Response {
    let secure =
        if access.public_url.as_ref().is_some_and(|url| url.scheme() == "https") { "; Secure" } else { "" };
    let cookie = format!("{COOKIE}={pass}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax{secure}");
    ([(header::SET_COOKIE, cookie)], Redirect::to(next)).into_response()
}
