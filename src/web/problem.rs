//! The error that every handler returns.

use aide::OperationOutput;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Serialize;

use crate::diagnostic::Diagnostic;
use crate::secret::{Scrubbed, scrub};
use crate::services::ServiceError;
use crate::store::StoreError;

/// Why a request was not served.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Problem {
    #[serde(skip)]
    pub status: StatusCode,

    pub message: Scrubbed,
}

impl Problem {
    pub fn new(status: StatusCode, message: impl AsRef<str>) -> Self {
        Self {
            status,
            message: scrub(message),
        }
    }

    /// Returns a 404 for the thing of this `kind`, such as "skill", with this `name`.
    pub fn not_found(kind: &str, name: &str) -> Self {
        let message = format!("there is no {kind} `{name}`");
        Self::new(StatusCode::NOT_FOUND, message)
    }

    pub fn forbidden(message: &str) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    pub fn conflict(message: &str) -> Self {
        Self::new(StatusCode::CONFLICT, message)
    }

    pub fn internal(message: impl AsRef<str>) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, message)
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        // The middleware uses the extension to replace the JSON with a page for a browser.
        let extension = Extension(self.clone());
        (self.status, extension, Json(self)).into_response()
    }
}

impl OperationOutput for Problem {
    type Inner = Self;
}

impl From<Diagnostic> for Problem {
    fn from(error: Diagnostic) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, error.to_string())
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        Self::internal(error.to_string())
    }
}

impl From<ServiceError> for Problem {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::Config(error) => error.into(),
            ServiceError::Store(error) => error.into(),
        }
    }
}
