//! Draws lessons from an attempt, by pairing a failed call with the next step that works.

use super::lesson::{FailedCall, Lesson};
use crate::clock;
use crate::skills::Step;

/// Collects the lessons of one attempt.
#[derive(Default)]
pub struct RecoveryTracker {
    last_failure: Option<FailedCall>,
    lessons: Vec<Lesson>,

    /// The same recoveries, as lines for a guide.
    pub gotchas: Vec<String>,
}

impl RecoveryTracker {
    /// Returns the last failure, if no step has acted on the page since.
    pub fn last_failure(&self) -> Option<&FailedCall> {
        self.last_failure.as_ref()
    }

    pub fn note_failure(&mut self, call: FailedCall) {
        self.last_failure = Some(call);
    }

    /// Notes that a call took a step that acted on the page.
    pub fn note_success(&mut self, call_text: &str, step: &Step, host: &str) {
        let Some(failed) = self.last_failure.take() else {
            return;
        };

        // A call that works when it is simply repeated teaches nothing.
        if failed.text != call_text {
            // An element that is missing or ambiguous is the model's slip, and no trap of the site's.
            if !matches!(failed.kind, "missing" | "ambiguous") {
                let kind = failed.kind.replace('_', " ");
                self.gotchas.push(format!(
                    "- `{}` failed as {kind}. What worked next: {}",
                    failed.text,
                    step.to_sentence()
                ));
            }
            self.lessons
                .extend(Lesson::from_recovery(&failed, step, host, clock::now()));
        }
    }

    pub fn into_lessons(self) -> Vec<Lesson> {
        self.lessons
    }
}
