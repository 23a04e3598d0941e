//! How attempts are scored and ranked. These are pure functions.

use std::cmp::Ordering;

use crate::outcome::{Aim, Objective};

/// The score of an attempt that met the contract. The three kinds of points add up to it.
pub const MAX_SCORE: i32 = 100;
const POINTS_FOR_OUTPUTS: f64 = 45.0;
const POINTS_FOR_EXPECTATIONS: f64 = 40.0;
const POINTS_FOR_FINISHING: f64 = 15.0;
const PENALTY_PER_FORBIDDEN: i32 = 10;

/// A time must be at most this part of another to be better. Times within 20% are a tie.
const LATENCY_MARGIN: f64 = 0.8;

/// Any other cost is counted, not timed, so only a rounding error is a tie.
const COUNT_MARGIN: f64 = 1.0 - 1e-9;

/// A text is decided by two of its last three attempts.
const DECIDING_ATTEMPTS: usize = 3;
const DECIDING_MAJORITY: usize = 2;

/// How many of several things were achieved.
pub struct Fraction {
    achieved: usize,
    total: usize,
}

impl Fraction {
    pub fn of(results: impl ExactSizeIterator<Item = bool>) -> Self {
        Self {
            total: results.len(),
            achieved: results.filter(|&is_achieved| is_achieved).count(),
        }
    }

    /// Returns a number from 0 to 1. If there was nothing to achieve, it is 1.
    fn value(&self) -> f64 {
        if self.total == 0 {
            return 1.0;
        }
        self.achieved as f64 / self.total as f64
    }
}

/// What code saw of an attempt.
pub struct Scorecard {
    /// The outputs that were read.
    pub outputs: Fraction,

    /// The expectations that were met.
    pub expectations: Fraction,

    /// Whether the doer got to the end of the job.
    pub finished: bool,

    /// How many things the outputs hold that the contract forbids.
    pub forbidden: usize,
}

impl Scorecard {
    pub fn score(&self) -> i32 {
        let points = POINTS_FOR_OUTPUTS * self.outputs.value()
            + POINTS_FOR_EXPECTATIONS * self.expectations.value()
            + POINTS_FOR_FINISHING * f64::from(self.finished);
        points.round() as i32 - PENALTY_PER_FORBIDDEN * self.forbidden as i32
    }
}

/// What an attempt is compared with other attempts by.
#[derive(Clone, Copy, Debug)]
pub struct Rank {
    pub passed: bool,
    pub score: i32,

    /// The attempt's cost for the objective, divided by the skill's cost today. Lower is better.
    pub relative_cost: f64,
}

impl Rank {
    /// The rank of the skill as it is today.
    const CURRENT: Self = Self {
        passed: true,
        score: MAX_SCORE,
        relative_cost: 1.0,
    };

    pub fn passed(relative_cost: f64) -> Self {
        Self {
            relative_cost,
            ..Self::CURRENT
        }
    }

    pub fn failed(score: i32) -> Self {
        Self {
            passed: false,
            score,
            relative_cost: 1.0,
        }
    }

    /// Compares by pass, then by score, and then by cost, so a faster failure is a regression.
    pub fn compare(self, other: Self, aim: Aim) -> Ordering {
        let by_result = self
            .passed
            .cmp(&other.passed)
            .then(self.score.cmp(&other.score));
        if by_result != Ordering::Equal || !self.passed {
            return by_result;
        }

        let margin = match aim {
            Aim::Optimize(Objective::Latency) => LATENCY_MARGIN,
            _ => COUNT_MARGIN,
        };
        if self.relative_cost <= margin * other.relative_cost {
            Ordering::Greater
        } else if other.relative_cost <= margin * self.relative_cost {
            Ordering::Less
        } else {
            Ordering::Equal
        }
    }

    /// Returns whether the attempt is better than the skill as it is today.
    pub fn beats_current(self, aim: Aim) -> bool {
        self.compare(Self::CURRENT, aim) == Ordering::Greater
    }
}

/// What the attempts so far say about a new text.
#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Accepted,
    Rejected,
    Undecided,
}

/// Judges a text by whether each attempt with it won. An accepted text has thus been repeated.
pub fn text_verdict(wins: &[bool]) -> Verdict {
    let recent = &wins[wins.len().saturating_sub(DECIDING_ATTEMPTS)..];
    let won = recent.iter().filter(|&&is_win| is_win).count();
    let lost = recent.len() - won;

    if won >= DECIDING_MAJORITY {
        Verdict::Accepted
    } else if lost >= DECIDING_MAJORITY {
        Verdict::Rejected
    } else {
        Verdict::Undecided
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_score_weighs_outputs_expectations_and_finishing() {
        let fraction = |achieved, total| Fraction { achieved, total };
        for (outputs, expectations, finished, forbidden, expected) in [
            (fraction(2, 2), fraction(3, 3), true, 0, 100),
            (fraction(1, 2), fraction(1, 4), false, 0, 33),
            (fraction(0, 0), fraction(0, 1), true, 0, 60),
            (fraction(0, 1), fraction(0, 1), false, 2, -20),
        ] {
            let scorecard = Scorecard {
                outputs,
                expectations,
                finished,
                forbidden,
            };
            assert_eq!(scorecard.score(), expected);
        }
    }

    #[test]
    fn a_pass_outranks_a_score_and_a_score_outranks_the_objective() {
        let latency = Aim::Optimize(Objective::Latency);
        let turns = Aim::Optimize(Objective::Turns);

        for (passed, relative_cost, aim, expected) in [
            (false, 0.1, latency, Ordering::Less),
            (true, 0.8, latency, Ordering::Greater),
            (true, 0.85, latency, Ordering::Equal),
            (true, 1.3, latency, Ordering::Less),
            (true, 0.9, turns, Ordering::Greater),
            (true, 1.0, turns, Ordering::Equal),
        ] {
            let rank = Rank {
                passed,
                score: 100,
                relative_cost,
            };
            assert_eq!(rank.compare(Rank::CURRENT, aim), expected, "{rank:?}");
        }
    }

    #[test]
    fn a_text_needs_two_wins_of_three() {
        assert_eq!(text_verdict(&[true]), Verdict::Undecided);
        assert_eq!(text_verdict(&[true, true]), Verdict::Accepted);
        assert_eq!(text_verdict(&[true, false]), Verdict::Undecided);
        assert_eq!(text_verdict(&[true, false, true]), Verdict::Accepted);
        assert_eq!(text_verdict(&[true, false, false]), Verdict::Rejected);
    }
}
