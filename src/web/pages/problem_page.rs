//! The page that a browser gets when its request is not served.

use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use serde_json::json;

use super::render::render;
use crate::web::problem::Problem;

/// Returns a problem as a page. For a 401 it is the sign-in form, which leads to `requested_uri`.
pub fn problem_page(problem: &Problem, requested_uri: &str) -> Response {
    let template = if problem.status == StatusCode::UNAUTHORIZED {
        "sign-in.html"
    } else {
        "problem.html"
    };
    let values = json!({
        "message": problem.message,
        "title": problem.status.canonical_reason(),
        "next": requested_uri,
    });

    let page = render(template, &values).map(Html);
    (problem.status, page).into_response()
}
