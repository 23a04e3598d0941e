//! Serves the evidence files of runs and repairs.

use axum::extract::{Path, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};

use super::path_parameters::EvidencePath;
use crate::store::media_type;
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

    let (content_type, disposition) = media_type(&name);
    let headers = [
        (CONTENT_TYPE, content_type),
        (CONTENT_DISPOSITION, disposition),
        (CONTENT_SECURITY_POLICY, SANDBOX_POLICY),
    ];
    Ok((headers, content).into_response())
}
