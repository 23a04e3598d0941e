//! Language models, with native tool calls, retries, and a meter that every call passes.
//!
//! A [`Chat`] takes only scrubbed text. It knows nothing of pages or skills.

mod budget;
mod chat;
mod client;
mod error;
mod meter;
mod ollama;
mod prompts;
mod settings;
mod tools;

pub use budget::Budget;
pub use chat::{Call, Chat, Reply};
pub use client::Model;
pub use error::ModelError;
pub use meter::Day;
pub use meter::{Meter, forget_spending};
pub use prompts::Prompts;
pub use settings::ModelSettings;
