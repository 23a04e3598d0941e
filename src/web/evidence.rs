//! Serves a file of the evidence.

use axum::extract::{Path, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Deserialize;

use super::app::AppState;
use super::problem::Problem;
use crate::store::media_type;

#[derive(Deserialize, JsonSchema)]
pub struct Name {
    /// The id of a run, or of a repair.
    folder: String,
    name: String,
}

pub async fn file(
    State(app): State<AppState>,
    Path(Name { folder, name }): Path<Name>,
) -> Result<Response, Problem> {
    let content = app
        .pipeline()
        .evidence(&folder, &name)
        .await
        .ok_or_else(|| Problem::absent("file", &name))?;
    let (kind, disposition) = media_type(&name);
    let headers = [
        (CONTENT_TYPE, kind),
        (CONTENT_DISPOSITION, disposition),
        (CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox"),
    ];
    Ok((headers, content).into_response())
}
