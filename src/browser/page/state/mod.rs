//! What a context knows about its tabs and requests.
//!
//! These are plain data structures that the browser's events keep up to date. Nothing here waits
//! for the browser. `context_state` holds all the parts, behind one lock.

pub mod context_state;
pub mod dialogs;
pub mod downloads;
pub mod exchange;
pub mod interception;
pub mod notices;
pub mod recent;
pub mod tabs;
pub mod targets;
pub mod traffic;
