//! The loop of a doer and a teacher. Code scores each attempt, takes back an edit that ranks worse, and says when to stop.

pub mod alignment;
mod candidate;
mod coach;
mod graduation;
mod new_guide;
mod notes;
mod reviewed_guard;
mod route_learner;
mod score;
mod sitting;
mod teacher;
mod text;

pub use route_learner::learn;
