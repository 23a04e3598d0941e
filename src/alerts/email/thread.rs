//! The headers that keep an incident's emails together, even if a server replaces `Message-ID`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use crate::alerts::message::{Message, message_id_header};

/// Outlook knows a conversation by this many bytes at the start of `Thread-Index`.
const CONVERSATION_BYTES: usize = 22;

/// The place of one email in its thread.
pub struct Thread<'a> {
    message: &'a Message,

    /// The `Message-ID` that we gave the thread's first email.
    first_id: String,

    is_reply: bool,
}

impl<'a> Thread<'a> {
    pub fn new(message: &'a Message, first_id: Option<&String>) -> Self {
        Self {
            message,
            is_reply: first_id.is_some(),
            first_id: first_id
                .cloned()
                .unwrap_or_else(|| message_id_header(&message.id)),
        }
    }

    /// Every email, the first too, refers to a root that was never sent. No server rewrites that.
    pub fn references(&self) -> String {
        let root = self.first_id.replacen('<', "<thread.", 1);
        if self.is_reply {
            return format!("{root} {}", self.first_id);
        }
        root
    }

    pub fn topic(&self) -> &str {
        let subject = self.message.subject.as_str();
        subject.strip_prefix("Re: ").unwrap_or(subject)
    }

    /// Returns the conversation's bytes, which start with 1, and for a reply five more that order it.
    pub fn index(&self) -> String {
        let mut bytes = Sha256::digest(&self.first_id)[..CONVERSATION_BYTES].to_vec();
        bytes[0] = 1;
        if self.is_reply {
            bytes.extend(&self.message.date.timestamp().to_be_bytes()[3..]);
        }
        STANDARD.encode(bytes)
    }
}
