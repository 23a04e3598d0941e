//! The signs that a guide is out of date, in an attempt that passed all the same.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::diagnostic::quoted;
use crate::outcome::Spend;

/// How many passes say what is usual. A lasting change becomes usual after half of them.
const REMEMBERED_PASSES: usize = 7;
const MIN_PASSES_TO_COMPARE: usize = 3;

/// An attempt is costly at this many times the usual turns, and at least this many more.
const TURNS_FACTOR: u64 = 2;
const MIN_EXTRA_TURNS: u64 = 3;

const TOKENS_FACTOR: u64 = 3;

/// How an agent got on with a guide in one attempt.
#[derive(Clone, Debug, Default)]
pub struct GuideUse {
    /// What the attempt cost. Its calls are its turns. Not every agent reports this.
    pub spend: Option<Spend>,

    /// The addresses and controls that the guide names, and that the site no longer has.
    pub dead: Vec<String>,

    /// The addresses that the guide names, and that have answered.
    pub alive: Vec<String>,
}

/// What shows that a guide is out of date.
#[derive(Clone, Debug, Default)]
pub struct Decay {
    /// The addresses and controls that it names, and that are gone.
    pub dead: Vec<String>,

    /// Says how far the attempt was from what is usual, if it took far more.
    pub excess: Option<String>,
}

impl Decay {
    /// Describes each sign in words that follow "SKILL.md is out of date:".
    pub fn signs(&self) -> Vec<String> {
        let gone = self
            .dead
            .iter()
            .map(|name| format!("it names {}, which is gone", quoted(name)));
        gone.chain(self.excess.clone()).collect()
    }
}

/// What one pass took. Money is compared in tokens, because a provider's cache makes the price of
/// the same work vary several times over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effort {
    pub turns: u64,
    pub tokens: u64,
}

impl GuideUse {
    pub fn effort(&self) -> Option<Effort> {
        let spend = self.spend.as_ref()?;
        Some(Effort {
            turns: spend.calls,
            tokens: spend.input_tokens + spend.output_tokens,
        })
    }

    /// Returns the decay that the attempt shows, given what `earlier` passes of its case took.
    pub fn decay(&self, earlier: &[Effort]) -> Decay {
        Decay {
            dead: self.dead.clone(),
            excess: self
                .effort()
                .and_then(|effort| excess_over_usual(effort, earlier)),
        }
    }
}

fn excess_over_usual(effort: Effort, earlier: &[Effort]) -> Option<String> {
    if earlier.len() < MIN_PASSES_TO_COMPARE {
        return None;
    }
    let usual_turns = median(earlier.iter().map(|pass| pass.turns));
    let usual_tokens = median(earlier.iter().map(|pass| pass.tokens));

    let Effort { turns, tokens } = effort;
    if turns >= TURNS_FACTOR * usual_turns && turns >= usual_turns + MIN_EXTRA_TURNS {
        return Some(format!(
            "it took {turns} turns, and usually takes {usual_turns}"
        ));
    }
    if usual_tokens > 0 && tokens >= TOKENS_FACTOR * usual_tokens {
        return Some(format!(
            "it cost {tokens} tokens, and usually costs {usual_tokens}"
        ));
    }
    None
}

fn median(values: impl Iterator<Item = u64>) -> u64 {
    let sorted: Vec<u64> = values.sorted().collect();
    sorted[sorted.len() / 2]
}

/// Returns the efforts to remember, the latest last.
pub fn latest_efforts(earlier: &[Effort], new: &[Effort]) -> Vec<Effort> {
    let all = earlier.iter().chain(new).copied();
    all.tail(REMEMBERED_PASSES).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_far_more_than_usual_is_decay() {
        let effort = |(turns, tokens)| Effort { turns, tokens };
        for (earlier, now, expected) in [
            (&[(4, 900), (4, 900)][..], (20, 9000), None),
            (
                &[(4, 900), (30, 9000), (3, 800)],
                (8, 1900),
                Some("8 turns, and usually takes 4"),
            ),
            (&[(4, 900); 3], (7, 1900), None),
            (&[(1, 900); 3], (3, 2000), None),
            (
                &[(4, 900); 3],
                (4, 2700),
                Some("2700 tokens, and usually costs 900"),
            ),
            (&[(4, 0); 3], (4, 0), None),
        ] {
            let earlier: Vec<Effort> = earlier.iter().copied().map(effort).collect();
            let sign = excess_over_usual(effort(now), &earlier);
            assert_eq!(sign.is_some(), expected.is_some(), "{now:?}");
            assert!(
                sign.unwrap_or_default()
                    .contains(expected.unwrap_or_default())
            );
        }
    }
}
