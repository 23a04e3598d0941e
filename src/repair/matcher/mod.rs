//! Finds an element again after a redesign, or says that it is not on the page.
//!
//! | Part | Job |
//! |---|---|
//! | `features`, `ranking` | Scores one pair of elements. The weights are in `weights.txt`. |
//! | `page_match` | Pairs the elements of two whole pages, one to one |
//! | `identity` | Says when two elements certainly have the same name |
//! | `records` | Says whether an element is in the same row or card as before |
//! | `suitability` | Says which elements could take a step at all |
//!
//! Everything here is a pure function of snapshots. A match only proposes: the judge accepts.

mod features;
pub(super) mod identity;
mod page_match;
mod ranking;
pub(super) mod records;
pub(super) mod suitability;

#[cfg(feature = "internals")]
pub use features::{FEATURE_NAMES, Weights, feature_values};
pub(super) use page_match::PageMatch;
pub use ranking::Ranked;
#[cfg(feature = "internals")]
pub use ranking::{order, rank, score};
