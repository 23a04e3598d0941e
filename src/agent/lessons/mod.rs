//! Lessons: what worked after something failed, remembered across skills.
//!
//! A first-tier lesson is built in or well proven, and goes into every brief. A second-tier lesson
//! is shown only when the doer reaches its host or meets its error.

mod lesson;
mod recall;
mod recovery;
mod storage;

pub(super) use lesson::FailedCall;
pub use lesson::Lesson;
pub(super) use recall::LessonRecall;
pub(super) use recovery::RecoveryTracker;
pub use storage::{forget, load_all, review_and_store};
