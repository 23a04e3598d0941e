//! Applies the teacher's `revise` call to the notes, and holds the result to the rules.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use super::episode::Episode;
use super::new_guide;
use super::notes::{MAX_STRATEGY_CHARS, Notes, Section};
use crate::agent::review::{self, ReviewError};
use crate::diagnostic::one_line;
use crate::locator::similarity::mentions;
use crate::model::{InvalidCall, ToolCall};
use crate::repair::baseline::MIN_DISTINCTIVE_LENGTH;
use crate::repair::job::Job;
use crate::secret::scrub;
use crate::skills::{guide_body, is_guide_too_long};

const MAX_HYPOTHESIS_CHARS: usize = 400;

/// Matches a reference to an element of a snapshot, such as `e12`.
static ELEMENT_REF: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\be\d{1,4}\b").expect("a fixed pattern"));

/// New notes, and what they are meant to test.
pub struct Revision {
    pub notes: Notes,
    pub hypothesis: String,
}

/// Why the teacher must answer again. Each message is sent to the teacher.
#[derive(Debug, thiserror::Error)]
pub enum InvalidRevision {
    #[error("Make one call, to `revise` or to `stop`.")]
    NotOneCall,

    #[error("{0}")]
    BadArguments(#[from] InvalidCall),

    #[error("Cite one of the turns 1 to {turns}.")]
    NoTurnCited { turns: u64 },

    #[error("Change something, or call `stop`.")]
    Unchanged,

    #[error("The strategy is past {MAX_STRATEGY_CHARS} characters. Merge or delete rules.")]
    StrategyTooLong,

    #[error("SKILL.md is past 500 lines or 5,000 tokens.")]
    GuideTooLong,

    #[error("Write it again: {0}.")]
    Objection(ReviewError),

    #[error("Write no answers: an output's value is another next time.")]
    HoldsAnswer,

    #[error("Write no refs: they expire. Name the control by its role and name.")]
    HoldsElementRef,
}

impl Revision {
    /// Returns the revision that `call` makes to the `old` notes, which `episode` was run with.
    pub fn from_call(
        job: &Job<'_>,
        old: &Notes,
        call: &ToolCall,
        episode: Option<&Episode>,
    ) -> Result<Self, InvalidRevision> {
        let cited_turn = cited_turn(call, episode)?;
        let notes = apply(job, old, call);
        if notes == *old {
            return Err(InvalidRevision::Unchanged);
        }
        if notes.is_strategy_too_long() {
            return Err(InvalidRevision::StrategyTooLong);
        }
        if notes.guide != old.guide && notes.guide.as_deref().is_some_and(is_guide_too_long) {
            return Err(InvalidRevision::GuideTooLong);
        }

        let hypothesis = one_line(&scrub(call.text("hypothesis").unwrap_or_default()));
        let mut hypothesis: String = hypothesis.chars().take(MAX_HYPOTHESIS_CHARS).collect();

        let old_text = old.full_text();
        let new_text = notes.full_text();
        let added = new_text
            .lines()
            .filter(|line| !old_text.contains(line))
            .join("\n");
        if let Some(episode) = episode {
            let known = format!("{} {old_text}", job.skill().contract().goal);
            review::check_text(&format!("{added}\n{hypothesis}"), &known, &episode.site)
                .map_err(InvalidRevision::Objection)?;
            if adds_answer(episode, &added, &known) {
                return Err(InvalidRevision::HoldsAnswer);
            }
        }
        if ELEMENT_REF.is_match(&added) {
            return Err(InvalidRevision::HoldsElementRef);
        }

        if let Some(turn) = cited_turn {
            hypothesis = format!("Turn {turn}: {hypothesis}");
        }
        Ok(Self { notes, hypothesis })
    }
}

/// Returns the turn that a call cites as its evidence. It must cite one if there were any.
fn cited_turn(call: &ToolCall, episode: Option<&Episode>) -> Result<Option<u64>, InvalidRevision> {
    let arguments = call.arguments()?;

    let turns = episode.map_or(0, |episode| episode.turns.len() as u64);
    if turns == 0 {
        return Ok(None);
    }
    match arguments.get("turn").and_then(Value::as_u64) {
        Some(turn) if (1..=turns).contains(&turn) => Ok(Some(turn)),
        _ => Err(InvalidRevision::NoTurnCited { turns }),
    }
}

fn apply(job: &Job<'_>, old: &Notes, call: &ToolCall) -> Notes {
    let mut notes = old.clone();
    for section in Section::ALL {
        if let Some(text) = call.text(section.argument()) {
            notes[section] = text.trim().to_owned();
        }
    }

    // The teacher writes only the body of the guide. Any front matter of its own is dropped.
    if job.changes_text()
        && let Some(text) = call.text("skill_md")
    {
        let front_matter = match &old.guide {
            Some(guide) => guide[..guide.len() - guide_body(guide).len()].to_owned(),
            None => new_guide::front_matter(job.skill()),
        };
        notes.guide = Some(format!("{front_matter}{}\n", guide_body(text).trim_end()));
    }
    notes
}

/// Returns whether `added` gives away an output of the episode that the `known` text does not.
fn adds_answer(episode: &Episode, added: &str, known: &str) -> bool {
    // The values of a failed attempt are no answers, and may be worth a warning.
    if episode.failure.is_some() {
        return false;
    }

    let mut answers = episode.outputs.values().filter_map(Value::as_str);
    answers.any(|answer| {
        answer.len() >= MIN_DISTINCTIVE_LENGTH
            && !mentions(known, answer)
            && mentions(added, answer)
    })
}
