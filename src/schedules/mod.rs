//! When skills are due. Everything here is a pure function of the time that it is given.

mod cadence;
mod globs;
mod panel;
mod quiet;
mod timetable;

pub use globs::Globs;
pub use panel::LocationQuorum;
pub use timetable::{Schedule, Timetable};
