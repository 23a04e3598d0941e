//! Why a request was not served.

use aide::OperationOutput;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Serialize;

use crate::diagnostic::Diagnostic;
use crate::pipeline::Error;
use crate::secret::{Scrubbed, scrub};
use crate::store::StoreError;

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

    pub fn absent(kind: &str, name: &str) -> Self {
        Self::new(
            StatusCode::NOT_FOUND,
            format!("there is no {kind} `{name}`"),
        )
    }
}

/// It goes with its JSON, so that it can be made a page for a person.
impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, Extension(self.clone()), Json(self)).into_response()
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
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Config(error) => error.into(),
            Error::Store(error) => error.into(),
        }
    }
}
