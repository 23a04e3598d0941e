//! Finds a route, or a better text, with the help of models.
//!
//! In each iteration the doer attempts the job (an `episode`), and the `teacher` then revises the
//! `notes` that the doer follows. Code, and not a model, scores each attempt, takes back a revision
//! that ranks worse, and decides when to stop.
//!
//! `learn` chooses between two loops: `route_loop` for a route, and `text_loop` for a skill in
//! agent mode. What they have in common is in `iteration`.

mod acceptance;
mod episode;
mod findings;
mod iteration;
mod learn;
mod log;
mod new_guide;
mod notes;
mod replay;
mod reviewed_guard;
mod revision;
mod route_loop;
mod score;
mod teacher;
mod text_loop;
mod tracker;

pub use acceptance::review_repair;
pub use learn::learn;
pub use log::IterationLog;
