//! The result that every backend returns.

use genai::chat::{MessageContent, StopReason, Usage};

/// A server's response to one model call.
pub struct Completion {
    pub content: MessageContent,
    pub stop_reason: Option<StopReason>,
    pub usage: Usage,
}
