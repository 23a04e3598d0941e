//! When skills are due. Everything here is a pure function of the time that it is given.

mod cadence;
mod globs;
mod quiet;
mod quorum;
mod schedule;
mod timetable;

pub use globs::Globs;
pub use quorum::LocationQuorum;
pub use schedule::Schedule;
pub use timetable::Timetable;
