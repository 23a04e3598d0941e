//! What an execution has sent to its site.
//!
//! This decides whether a failed run may be repeated, and what its cleanup may remove.

pub mod action_log;
pub mod confirmation;
pub mod own_record;
pub mod progress;
pub mod typed_text;
