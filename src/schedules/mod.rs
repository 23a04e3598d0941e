//! When skills are due. Everything here is a pure function of the time that it is given.

mod cadence;
mod timetable;

pub use timetable::{Schedule, Timetable};
