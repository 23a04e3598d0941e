//! Applies the teacher's `revise` call to the notes, and holds the result to the rules.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Match, Regex};
use serde_json::Value;

use super::episode::Episode;
use super::guide_edits::{InvalidEdit, edit_guide};
use super::notes::{MAX_STRATEGY_CHARS, Notes, Section};
use crate::agent::review::{self, ReviewError};
use crate::diagnostic::{one_line, text_of};
use crate::locator::similarity::mentions;
use crate::model::{InvalidCall, ToolCall};
use crate::repair::baseline::MIN_DISTINCTIVE_LENGTH;
use crate::repair::job::Job;
use crate::secret::scrub;
use crate::skills::{Expectation, OutputRule, is_guide_too_long};

const MAX_HYPOTHESIS_CHARS: usize = 400;

/// Matches a reference to an element of a snapshot, such as `e12`.
static ELEMENT_REF: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\be\d{1,4}\b").expect("a fixed pattern"));

/// Matches a number of several digits. A single digit may be that of an item in a list.
static FIGURE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\d[\d.,]*\d").expect("a fixed pattern"));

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

    #[error("Change the guide with `edits`, or call `stop`. An agent loads no strategy.")]
    GuideUnchanged,

    #[error("{0}")]
    BadEdit(#[from] InvalidEdit),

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
        let mut notes = old.clone();
        if job.changes_text() {
            edit_guide(job.skill(), &mut notes, call)?;
            if notes.has_same_guide_as(old) {
                return Err(InvalidRevision::GuideUnchanged);
            }
        } else {
            edit_strategy(&mut notes, call);
            if notes == *old {
                return Err(InvalidRevision::Unchanged);
            }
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
        check_added_text(job, &added, &old_text, episode)?;
        if let Some(episode) = episode {
            let known = format!("{} {old_text}", job.skill().contract().goal);
            review::check_text(&hypothesis, &known, &episode.site)
                .map_err(InvalidRevision::Objection)?;
        }

        if job.changes_text() {
            notes.reasons.push(hypothesis.clone());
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

    // The transcript of the user's own agent has no numbers.
    let turns = episode.map_or(0, |episode| episode.turns.len() as u64);
    if turns == 0 || episode.is_some_and(|episode| episode.agent_transcript.is_some()) {
        return Ok(None);
    }
    match arguments.get("turn").and_then(Value::as_u64) {
        Some(turn) if (1..=turns).contains(&turn) => Ok(Some(turn)),
        _ => Err(InvalidRevision::NoTurnCited { turns }),
    }
}

fn edit_strategy(notes: &mut Notes, call: &ToolCall) {
    for section in Section::ALL {
        if let Some(text) = call.text(section.argument()) {
            notes[section] = text.trim().to_owned();
        }
    }
}

/// Holds the lines that the teacher adds to `old_text` to the rules.
pub fn check_added_text(
    job: &Job<'_>,
    added: &str,
    old_text: &str,
    episode: Option<&Episode>,
) -> Result<(), InvalidRevision> {
    let known = format!("{} {old_text}", job.skill().contract().goal);
    if let Some(episode) = episode {
        review::check_text(added, &known, &episode.site).map_err(InvalidRevision::Objection)?;
    }

    let is_given_away =
        |answer: &String| shows_answer(added, answer) && !shows_answer(&known, answer);
    if answers(job, episode).iter().any(is_given_away) {
        return Err(InvalidRevision::HoldsAnswer);
    }
    if ELEMENT_REF
        .find_iter(added)
        .any(|found| !mentions(old_text, found.as_str()))
    {
        return Err(InvalidRevision::HoldsElementRef);
    }
    Ok(())
}

/// Returns whether a text has an answer, or the answer's figure in any notation.
fn shows_answer(text: &str, answer: &str) -> bool {
    if answer.len() >= MIN_DISTINCTIVE_LENGTH && mentions(text, answer) {
        return true;
    }

    let digits_of = |figure: Match| figure.as_str().replace(['.', ','], "");
    let Ok(figure) = FIGURE.find_iter(answer).map(digits_of).exactly_one() else {
        return false;
    };
    FIGURE
        .find_iter(text)
        .any(|other| digits_of(other) == figure)
}

/// Returns the values with which an agent could pass without looking at the site.
fn answers(job: &Job<'_>, episode: Option<&Episode>) -> Vec<String> {
    let mut answers = Vec::new();

    // The values of a failed attempt are no answers, and may be worth a warning.
    if let Some(episode) = episode
        && episode.failure.is_none()
    {
        answers.extend(
            episode
                .outputs
                .values()
                .filter(|value| value.is_string() || value.is_number())
                .map(text_of),
        );
    }

    // The teacher may have seen the right value on a page, even if the attempt did not read it.
    if job.changes_text()
        && let Ok((scope, _)) = job.scope_and_site()
    {
        for expectation in job.skill().contract().expectations() {
            if let Expectation::Output(_, rules) = expectation {
                let pinned = rules
                    .iter()
                    .filter(|rule| matches!(rule, OutputRule::Equals(_)));
                answers.extend(pinned.filter_map(|rule| scope.text(rule.template()).ok()));
            }
        }
    }
    answers
}
