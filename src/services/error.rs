//! The error of every service.

use crate::diagnostic::Diagnostic;
use crate::runner::Fault;
use crate::store::StoreError;

/// Why a service could not do its work. A skill that fails is a result, and not one of these.
#[derive(Debug, thiserror::Error)]
pub enum ServiceError {
    /// Something that the user wrote or asked for is wrong.
    #[error(transparent)]
    Config(#[from] Diagnostic),

    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<Fault> for ServiceError {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Config(error) => Self::Config(error),
            other => Self::Store(StoreError::Failed(other.to_string())),
        }
    }
}

impl From<&Diagnostic> for ServiceError {
    fn from(error: &Diagnostic) -> Self {
        Self::Config(error.clone())
    }
}
