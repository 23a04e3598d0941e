//! The clients that speak each provider's wire format.

mod completion;
mod hosted;
mod ollama;

pub(super) use completion::Completion;
pub(super) use hosted::HostedBackend;
pub(super) use ollama::OllamaBackend;
