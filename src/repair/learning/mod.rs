//! Finds a route, or a better text, with the help of models.
//!
//! In each iteration the doer attempts the job (an `episode`), and the `teacher` then revises the
//! `notes` that the doer follows. Code, and not a model, scores each attempt, takes back a revision
//! that ranks worse, and decides when to stop.
//!
//! `learn` chooses between three loops: `first_route`, `route_loop` to repair or optimise a route,
//! and `text_loop` for the guide of a skill in agent mode. What they have in common is in `iteration`.

mod acceptance;
mod agent_episode;
mod episode;
mod findings;
mod first_route;
mod guide_edits;
mod head_start;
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
mod text_proof;
mod tracker;

pub use acceptance::review_repair;
pub use head_start::head_start;
pub use learn::learn;
pub use log::IterationLog;
