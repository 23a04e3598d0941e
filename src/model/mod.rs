//! Language models, with native tool calls, retries, and a meter that every call passes through.
//!
//! A [`Chat`] accepts only scrubbed text. This module knows nothing of pages or skills.

mod api_key;
mod backends;
mod budget;
mod chat;
mod client;
mod error;
mod meter;
mod prompts;
mod settings;
mod spending;
mod tools;

pub use budget::{Budget, Pricing};
pub use chat::{Chat, Reply};
pub use client::Model;
pub use error::ModelError;
pub use meter::Meter;
pub use prompts::Prompts;
pub use settings::ModelSettings;
pub use spending::{DailySpending, delete_spending_before};
pub use tools::{InvalidCall, ToolCall};
