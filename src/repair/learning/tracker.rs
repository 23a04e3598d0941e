//! Keeps the best notes so far, takes back a revision that ranks worse, and counts the iterations
//! with no gain. It is pure.

use std::cmp::Ordering;

use chrono::NaiveDate;

use super::notes::Notes;
use super::score::Rank;
use crate::outcome::Aim;
use crate::repair::rejection::StopReason;

const MAX_ITERATIONS_WITHOUT_GAIN: usize = 2;

/// The notes for the next attempt, and the best notes before them.
pub struct NotesTracker {
    aim: Aim,

    /// The notes for the next attempt.
    pub notes: Notes,

    /// What the teacher's last revision is meant to test.
    pub hypothesis: Option<String>,

    best_rank: Option<Rank>,
    best_notes: Notes,
    iterations_without_gain: usize,
}

impl NotesTracker {
    pub fn new(aim: Aim, notes: Notes) -> Self {
        Self {
            aim,
            best_notes: notes.clone(),
            notes,
            hypothesis: None,
            best_rank: None,
            iterations_without_gain: 0,
        }
    }

    /// Takes in an attempt with the current notes, and returns how it ranks against the best one
    /// before it.
    pub fn record_attempt(&mut self, rank: Rank, today: NaiveDate) -> Ordering {
        let order = match self.best_rank {
            Some(best) => rank.compare(best, self.aim),
            None => Ordering::Greater,
        };

        match order {
            Ordering::Greater => {
                self.best_rank = Some(rank);
                self.iterations_without_gain = 0;
            }
            Ordering::Equal => self.iterations_without_gain += 1,
            Ordering::Less => {
                let hypothesis = self.hypothesis.as_deref().unwrap_or_default();
                self.notes = self.notes.reverted_to(&self.best_notes, hypothesis, today);
                self.iterations_without_gain += 1;
            }
        }
        self.best_notes = self.notes.clone();
        order
    }

    /// Returns the reason to stop, if too many iterations in a row brought no gain.
    pub fn stalled(&self) -> Option<StopReason> {
        if self.iterations_without_gain < MAX_ITERATIONS_WITHOUT_GAIN {
            return None;
        }
        Some(StopReason::Stalled {
            iterations: MAX_ITERATIONS_WITHOUT_GAIN,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::learning::notes::Section;

    #[test]
    fn a_worse_revision_is_taken_back_and_two_without_gain_end_the_loop() {
        let mut tracker = NotesTracker::new(Aim::Learn, Notes::default());

        for (steps, score, kept_steps, warns_of_b, has_stalled) in [
            ("a", 40, "a", false, false),
            ("b", 15, "a", true, false),
            ("c", 60, "c", true, false),
            ("d", 60, "d", true, false),
            ("e", 0, "d", true, true),
        ] {
            tracker.notes[Section::Steps] = steps.to_owned();
            tracker.hypothesis = Some(format!("try {steps}"));
            tracker.record_attempt(Rank::failed(score), NaiveDate::MIN);

            assert_eq!(tracker.notes[Section::Steps], kept_steps);
            assert_eq!(tracker.notes[Section::DoNot].contains("try b"), warns_of_b);
            assert_eq!(tracker.stalled().is_some(), has_stalled);
        }
    }
}
