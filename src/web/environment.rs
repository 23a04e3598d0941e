//! Reads which environment a request is about, from its `env` parameter.

use aide::OperationInput;
use aide::generate::GenContext;
use aide::openapi::Operation;
use axum::extract::{FromRequestParts, Query};
use axum::http::StatusCode;
use axum::http::request::Parts;
use schemars::JsonSchema;
use serde::Deserialize;

use super::problem::Problem;
use super::state::AppState;

#[derive(Deserialize, JsonSchema)]
struct EnvironmentQuery {
    /// The environment. By default it is the first in `skillkeeper.yaml`.
    env: Option<String>,
}

/// An extractor of the state, whose services work in the environment that the request names.
pub struct InEnvironment(pub AppState);

impl FromRequestParts<AppState> for InEnvironment {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &AppState) -> Result<Self, Problem> {
        let Query(query) = Query::<EnvironmentQuery>::try_from_uri(&parts.uri)
            .map_err(|rejection| Problem::new(StatusCode::BAD_REQUEST, rejection.body_text()))?;
        Ok(Self(app.in_environment(query.env)?))
    }
}

impl OperationInput for InEnvironment {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        Query::<EnvironmentQuery>::operation_input(context, operation);
    }
}
