//! What the last passing run saw. Triage compares against it, and a repair searches from it.
//!
//! | Part | Job |
//! |---|---|
//! | `recording` | The stored types |
//! | `snapshots` | Takes a snapshot of a page when it has changed, and packs it for the store |
//! | `reply_field` | Finds the field of a JSON reply that a page's value came from |
//! | `history` | Learns from one pass to the next which texts and values vary |

mod history;
mod recording;
pub mod reply_field;
pub mod snapshots;

pub(super) use history::learn_from_earlier_pass;
pub use recording::{AcceptedWrite, Baseline, CaseRecording, StepObservation};
