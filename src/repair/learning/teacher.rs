//! Asks the teacher to revise the doer's notes, to test one hypothesis.

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Value, json};

use super::episode::Episode;
use super::notes::Notes;
use super::revision::{InvalidRevision, Revision, check_added_text};
use crate::agent::{AgentContext, Turn};
use crate::clock;
use crate::diagnostic::{one_line, quoted, shortened};
use crate::model::{ModelError, ToolCall};
use crate::outcome::{Aim, Iteration};
use crate::repair::job::Job;
use crate::repair::rejection::Rejection;
use crate::runner::Fault;
use crate::secret::{Scrubbed, scrub};
use crate::skills::guide_body;

/// How many responses the teacher may give before one must be valid.
const MAX_TRIES: usize = 3;

const MAX_GOTCHAS: usize = 8;
const MAX_RESOURCE_CHARS: usize = 24_000;
const MAX_RESULT_CHARS: usize = 700;
const MAX_PAGE_ERRORS_PER_TURN: usize = 5;

/// The teacher's answer.
pub enum Advice {
    Revise(Box<Revision>),
    Stop {
        reason: String,

        /// What the guide of a first route should warn of, a line each.
        gotchas: Vec<String>,
    },
}

/// Shows the teacher the last episode, and returns its advice. With no episode, the teacher answers
/// a maintainer's change request.
pub async fn ask_teacher(
    job: &Job<'_>,
    agent_context: &AgentContext,
    notes: &Notes,
    history: &[Iteration],
    episode: Option<&Episode>,
) -> Result<Advice, Rejection> {
    job.report_progress("the teacher is reading the attempt");

    let values = prompt_values(job, notes, history, episode);
    let mut chat = agent_context
        .prompts
        .start_chat("teacher", &values, &["revise", "stop"])
        .map_err(Fault::from)?;
    let screenshot = episode.and_then(|episode| episode.screenshot.clone());
    chat.attach(Scrubbed::default(), screenshot);

    let mut complaint = String::new();
    for _ in 0..MAX_TRIES {
        let teacher = &agent_context.teacher;
        let reply = teacher.reply(&mut chat, &agent_context.meter).await?;

        let advice = match reply.calls.as_slice() {
            [call] if call.tool == "stop" => Ok(Advice::Stop {
                reason: quoted(call.text("reason").unwrap_or_default()),
                gotchas: gotchas_in(call, job, episode),
            }),
            [call] => Revision::from_call(job, notes, call, episode)
                .map(|revision| Advice::Revise(Box::new(revision))),
            _ => Err(InvalidRevision::NotOneCall),
        };
        complaint = match advice {
            Ok(advice) => return Ok(advice),
            Err(invalid) => invalid.to_string(),
        };

        for call in &reply.calls {
            chat.add_tool_result(call, scrub(&complaint));
        }
        if reply.calls.is_empty() {
            chat.add_user_message(scrub(&complaint));
        }
    }

    let message = format!("the teacher was told {MAX_TRIES} times: {complaint}");
    Err(ModelError::InvalidReply(message).into())
}

/// Returns the lines of a `stop` call's gotchas, without those that break a rule.
fn gotchas_in(call: &ToolCall, job: &Job<'_>, episode: Option<&Episode>) -> Vec<String> {
    let lines = call.text("gotchas").unwrap_or_default().lines();
    lines
        .map(|line| one_line(&scrub(line.trim_start_matches(['-', '*', ' ']))))
        .filter(|line| !line.is_empty() && check_added_text(job, line, "", episode).is_ok())
        .take(MAX_GOTCHAS)
        .map(|line| format!("- {line}"))
        .collect()
}

/// Returns the resources by name, those that the guide names first. Those past the limit are cut.
fn shown_resources(notes: &Notes) -> IndexMap<&str, String> {
    let guide = notes.guide.as_deref().unwrap_or_default();
    let resources = notes
        .resources
        .iter()
        .sorted_by_key(|(name, _)| !guide.contains(*name));

    let mut shown = IndexMap::new();
    let mut room = MAX_RESOURCE_CHARS;
    for (name, text) in resources {
        let text = shortened(&scrub(text), room);
        room = room.saturating_sub(text.chars().count());
        shown.insert(name.as_str(), text);
    }
    shown
}

/// Returns the values for the teacher's prompt template.
fn prompt_values(
    job: &Job<'_>,
    notes: &Notes,
    history: &[Iteration],
    episode: Option<&Episode>,
) -> Value {
    let objective = match job.request.aim {
        Aim::Optimize(objective) => Some(objective),
        Aim::Repair | Aim::Learn => None,
    };
    let guide = match &notes.guide {
        _ if !job.changes_text() => None,
        Some(guide) => Some(guide_body(guide)),
        None => Some("There is none yet."),
    };
    let iterations: Vec<Value> = history.iter().map(summarize).collect();

    json!({
        "goal": job.skill().contract().goal,
        "today": clock::today(),
        "objective": objective,
        "strategy": notes.strategy(),
        "guide": guide,
        "resources": guide.map(|_| shown_resources(notes)),
        "is_first_route": job.request.aim == Aim::Learn,
        "agent_transcript": episode.map(|episode| &episode.agent_transcript),
        "iterations": iterations,
        "request": job.request.change_request,
        "findings": episode.map(|episode| &episode.findings),
        "transcript": episode.map(|episode| transcript(&episode.turns, &episode.last_page)),
    })
}

/// An iteration's outcome may hold what the contract expects, so the summary leaves it out.
fn summarize(iteration: &Iteration) -> Value {
    json!({
        "number": iteration.number,
        "passed": iteration.passed,
        "score": iteration.score,
        "turns": iteration.turns,
        "reverted": iteration.reverted,
        "hypothesis": iteration.hypothesis,
    })
}

/// Writes out each turn with the URL of its page. Only the last page is given in full.
fn transcript(turns: &[Turn], last_page: &str) -> String {
    let mut lines = Vec::new();

    for turn in turns {
        let page = turn.snapshot.lines().next().unwrap_or("no page");
        lines.push(format!("Turn {}, at {page}", turn.number));
        if !turn.said.is_empty() {
            lines.push(format!("  said: {}", quoted(&turn.said)));
        }

        for called in &turn.calls {
            let status = if called.worked { "done" } else { "FAILED" };
            let result = shortened(&called.result, MAX_RESULT_CHARS);
            lines.push(format!("  {}", called.call));
            lines.push(format!("    {status}: {}", result.replace('\n', "\n    ")));
        }
        for error in turn.page_errors.iter().take(MAX_PAGE_ERRORS_PER_TURN) {
            lines.push(format!("  meanwhile: {error}"));
        }
    }

    if !last_page.is_empty() {
        lines.push(format!("\nThe page on which it ended:\n{last_page}"));
    }
    lines.join("\n")
}
