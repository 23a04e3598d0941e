//! The addresses of the pages and their assets.

use axum::Router;
use axum::extract::Path;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::{get, post};

use super::{session, views};
use crate::web::app::AppState;
use crate::web::problem::Problem;

const STYLE: &str = concat!(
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
        .route("/sign-in", get(session::follow_link).post(session::sign_in))
        .route("/sign-out", post(session::sign_out))
        .route("/assets/{name}", get(asset))
}

async fn asset(Path(name): Path<String>) -> Result<impl IntoResponse, Problem> {
    let (kind, content) = match name.as_str() {
        "style.css" => ("text/css", STYLE),
        "live.js" => ("text/javascript", include_str!("assets/live.js")),
        "icon.svg" => ("image/svg+xml", include_str!("assets/icon.svg")),
        _ => return Err(Problem::absent("asset", &name)),
    };
    Ok(([(header::CONTENT_TYPE, kind)], content))
}
