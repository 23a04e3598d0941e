//! How an attempt is scored and ranked. These are pure functions.

use std::cmp::Ordering;

use crate::outcome::{Aim, Objective};

/// What code saw of an attempt. Each share is a count and its total.
pub struct Marks {
    pub outputs: (usize, usize),
    pub expectations: (usize, usize),
    pub finished: bool,
    pub forbidden: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Rank {
    pub passed: bool,
    pub score: i32,
    /// Of the objective, as a share of the old way's. Lower is better.
    pub share: f64,
}

impl Marks {
    pub fn score(&self) -> i32 {
        let share = |(count, total): (usize, usize)| {
            if total == 0 {
                1.0
            } else {
                count as f64 / total as f64
            }
        };
        let score = 45.0 * share(self.outputs)
            + 40.0 * share(self.expectations)
            + 15.0 * f64::from(self.finished);
        score.round() as i32 - 10 * self.forbidden as i32
    }
}

impl Rank {
    /// The way that the skill has today.
    pub const OLD: Self = Self {
        passed: true,
        score: 100,
        share: 1.0,
    };

    /// By pass, then score, then objective, so a faster failure is a regression. Times within 20% are a tie.
    pub fn against(self, other: Self, aim: Aim) -> Ordering {
        let margin = if aim == Aim::Optimize(Objective::Latency) {
            0.8
        } else {
            1.0 - 1e-9
        };
        let by_objective = match () {
            () if !self.passed => Ordering::Equal,
            () if self.share <= margin * other.share => Ordering::Greater,
            () if other.share <= margin * self.share => Ordering::Less,
            () => Ordering::Equal,
        };
        (self.passed, self.score)
            .cmp(&(other.passed, other.score))
            .then(by_objective)
    }
}

/// Text graduates once it has passed two of its last three attempts. It is the same text, so one was a repeat.
pub fn text_graduates(passes: &[bool]) -> Option<bool> {
    let count = |wanted: bool| {
        passes
            .iter()
            .rev()
            .take(3)
            .filter(|passed| **passed == wanted)
            .count()
    };
    [true, false]
        .into_iter()
        .find(|&verdict| count(verdict) >= 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_score_weighs_outputs_expectations_and_finishing() {
        let cases = [
            ((2, 2), (3, 3), true, 0, 100),
            ((1, 2), (1, 4), false, 0, 33),
            ((0, 0), (0, 1), true, 0, 60),
            ((0, 1), (0, 1), false, 2, -20),
        ];
        for (outputs, expectations, finished, forbidden, score) in cases {
            assert_eq!(
                Marks {
                    outputs,
                    expectations,
                    finished,
                    forbidden
                }
                .score(),
                score
            );
        }
    }

    #[test]
    fn a_pass_outranks_a_score_and_a_score_outranks_the_objective() {
        let (latency, turns) = (
            Aim::Optimize(Objective::Latency),
            Aim::Optimize(Objective::Turns),
        );
        let cases = [
            ((false, 100, 0.1), latency, Ordering::Less),
            ((true, 100, 0.8), latency, Ordering::Greater),
            ((true, 100, 0.85), latency, Ordering::Equal),
            ((true, 100, 1.3), latency, Ordering::Less),
            ((true, 100, 0.9), turns, Ordering::Greater),
            ((true, 100, 1.0), turns, Ordering::Equal),
        ];
        for ((passed, score, share), aim, order) in cases {
            assert_eq!(
                Rank {
                    passed,
                    score,
                    share
                }
                .against(Rank::OLD, aim),
                order,
                "{passed} {share}"
            );
        }
    }

    #[test]
    fn text_needs_two_passes_of_three() {
        let cases: [(&[bool], _); 5] = [
            (&[true], None),
            (&[true, true], Some(true)),
            (&[true, false], None),
            (&[true, false, true], Some(true)),
            (&[true, false, false], Some(false)),
        ];
        for (passes, verdict) in cases {
            assert_eq!(text_graduates(passes), verdict);
        }
    }
}
