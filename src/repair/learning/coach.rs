//! Keeps the best notes so far, takes back an edit that ranks worse, and counts iterations with no gain. It is pure.

use std::cmp::Ordering;

use chrono::NaiveDate;

use super::notes::Notes;
use super::score::Rank;
use crate::outcome::Aim;

const MOST_WITHOUT_GAIN: usize = 2;

pub struct Coach {
    aim: Aim,
    /// For the next attempt.
    pub notes: Notes,
    /// What the teacher's last edit is to test.
    pub hypothesis: Option<String>,
    best: Option<(Rank, Notes)>,
    without_gain: usize,
}

impl Coach {
    pub fn new(aim: Aim, notes: Notes) -> Self {
        Self {
            aim,
            notes,
            hypothesis: None,
            best: None,
            without_gain: 0,
        }
    }

    /// Takes in an attempt with the current notes, and gives how it ranks against the best before it.
    pub fn weigh(&mut self, rank: Rank, today: NaiveDate) -> Ordering {
        let order = self
            .best
            .as_ref()
            .map_or(Ordering::Greater, |(best, _)| rank.against(*best, self.aim));
        match (&mut self.best, order) {
            (Some((_, notes)), Ordering::Less) => {
                *notes = self.notes.reverted_to(
                    notes,
                    self.hypothesis.as_deref().unwrap_or_default(),
                    today,
                );
                self.notes = notes.clone();
            }
            (Some((_, notes)), Ordering::Equal) => *notes = self.notes.clone(),
            (best, _) => *best = Some((rank, self.notes.clone())),
        }
        self.without_gain = if order == Ordering::Greater {
            0
        } else {
            self.without_gain + 1
        };
        order
    }

    /// Why the loop should end here, if it should.
    pub fn has_stalled(&self) -> Option<String> {
        (self.without_gain >= MOST_WITHOUT_GAIN)
            .then(|| format!("{MOST_WITHOUT_GAIN} iterations in a row brought no gain"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worse_edit_is_taken_back_and_two_without_gain_end_the_loop() {
        let mut coach = Coach::new(Aim::Learn, Notes::default());
        let mut attempt = |steps: &str, score| {
            (coach.notes.parts[1], coach.hypothesis) = (steps.into(), Some(format!("try {steps}")));
            coach.weigh(
                Rank {
                    passed: false,
                    score,
                    share: 1.0,
                },
                NaiveDate::MIN,
            );
            (
                coach.notes.parts[1].clone(),
                coach.notes.parts[3].contains("try b"),
                coach.has_stalled().is_some(),
            )
        };
        assert_eq!(attempt("a", 40), ("a".into(), false, false));
        assert_eq!(attempt("b", 15), ("a".into(), true, false));
        assert_eq!(attempt("c", 60), ("c".into(), true, false));
        assert_eq!(attempt("d", 60), ("d".into(), true, false));
        assert_eq!(attempt("e", 0), ("d".into(), true, true));
    }
}
