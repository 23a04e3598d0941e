//! Serves the evidence files of runs and repairs, and the downloads of callers' jobs.

use axum::extract::{Path, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};

use super::path_parameters::EvidencePath;
use crate::store::{Downloads, media_type};
use crate::web::problem::Problem;
use crate::web::state::AppState;

/// Evidence comes from other sites, so it must not run or load anything on this origin.
const SANDBOX_POLICY: &str = "default-src 'none'; sandbox";

pub async fn get_file(
    State(app): State<AppState>,
    Path(EvidencePath { folder, name }): Path<EvidencePath>,
) -> Result<Response, Problem> {
    let services = app.services();
    let Some(content) = services.evidence().read(&folder, &name).await else {
        return Err(Problem::not_found("file", &name));
    };
    Ok(file_response(&name, content))
}

pub async fn get_download(
    State(app): State<AppState>,
    Path(EvidencePath { folder, name }): Path<EvidencePath>,
) -> Result<Response, Problem> {
    let path = Downloads::new(&app.services().workspace().state).path(&folder, &name);
    let Ok(content) = tokio::fs::read(path).await else {
        return Err(Problem::not_found("file", &name));
    };
    Ok(file_response(&name, content))
}

fn file_response(name: &str, content: Vec<u8>) -> Response {
    let (content_type, disposition) = media_type(name);
    let headers = [
        (CONTENT_TYPE, content_type),
        (CONTENT_DISPOSITION, disposition),
        (CONTENT_SECURITY_POLICY, SANDBOX_POLICY),
    ];
    (headers, content).into_response()
}
