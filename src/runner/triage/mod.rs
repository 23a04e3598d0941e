//! Turns a fault into a failure with a cause and a report.
//!
//! [`diagnosis`] has [`gather`] collect the evidence, `rules` weigh it, and [`failure`] write the
//! report. A new way to recognise a cause is a function in `rules`.

pub mod diagnosis;
pub mod failure;
pub mod gather;
pub mod network;
pub mod rules;
