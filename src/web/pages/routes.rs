//! The URLs of the pages and their assets.

use axum::Router;
use axum::extract::Path;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::{get, post};

use super::{sign_in, views};
use crate::web::problem::Problem;
use crate::web::state::AppState;

const STYLESHEET: &str = concat!(
    include_str!("assets/base.css"),
    include_str!("assets/controls.css"),
    include_str!("assets/evidence.css"),
    include_str!("assets/narrow.css")
);

pub fn routes() -> Router<AppState> {
    Router::new()
        .route("/", get(views::overview))
        .route("/catalogue", get(views::catalogue))
        .route("/skills/{id}", get(views::skill))
        .route("/skills/{id}/badge.svg", get(views::badge))
        .route("/skills/{id}/repairs/{repair}", get(views::repair))
        .route("/runs/{run}", get(views::run))
        .route(
            "/sign-in",
            get(sign_in::with_link).post(sign_in::with_token),
        )
        .route("/sign-out", post(sign_in::sign_out))
        .route("/assets/{name}", get(serve_asset))
}

async fn serve_asset(Path(name): Path<String>) -> Result<impl IntoResponse, Problem> {
    let (content_type, content) = match name.as_str() {
        "style.css" => ("text/css", STYLESHEET),
        "live.js" => ("text/javascript", include_str!("assets/live.js")),
        "icon.svg" => ("image/svg+xml", include_str!("assets/icon.svg")),
        _ => return Err(Problem::not_found("asset", &name)),
    };
    Ok(([(header::CONTENT_TYPE, content_type)], content))
}
