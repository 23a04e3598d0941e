//! Serves a file of the evidence. A site may have written it, so it is a picture, plain text or a download.

use axum::extract::{Path, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Deserialize;

use super::portal::Portal;
use super::problem::Problem;

#[derive(Deserialize, JsonSchema)]
pub struct Name {
    /// The id of a run, or of a repair.
    folder: String,
    name: String,
}

pub async fn file(
    State(portal): State<Portal>,
    Path(Name { folder, name }): Path<Name>,
) -> Result<Response, Problem> {
    let content =
        portal.pipeline().evidence(&folder, &name).await.ok_or_else(|| Problem::absent("file", &name))?;
    let (kind, disposition) = match name.rsplit('.').next() {
        Some("png") => ("image/png", "inline"),
        Some("txt" | "json" | "jsonl" | "patch") => ("text/plain; charset=utf-8", "inline"),
        _ => ("application/octet-stream", "attachment"),
    };
    let headers = [
        (CONTENT_TYPE, kind),
        (CONTENT_DISPOSITION, disposition),
        (CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox"),
    ];
    Ok((headers, content).into_response())
}
