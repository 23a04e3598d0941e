//! Finds an element again after a redesign, or says that it is not on the page.
//!
//! Each way in which a candidate can resemble the old element is a feature with a weight. The
//! weighted sum is the log-odds of that candidate against "none of them". The weights are in
//! `weights.txt`, with how they were fitted. Everything here is a pure function of fingerprints.

mod features;
mod ranking;
pub(super) mod suitability;

pub use features::{FEATURE_NAMES, Weights, feature_values};
pub use ranking::{Ranked, order, rank, score, weights};
