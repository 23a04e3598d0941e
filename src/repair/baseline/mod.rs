//! What the last passing check recorded, in the form in which a repair compares it.

mod legacy;
mod recorded_step;
mod view;

pub use recorded_step::RecordedStep;
pub use view::{BaselineView, CaseMatch, MIN_DISTINCTIVE_LENGTH, recording_for};
