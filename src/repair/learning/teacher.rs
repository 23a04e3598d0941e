//! Asks the teacher for one hypothesis, and holds its edit to the rules.

use regex::Regex;
use serde_json::{Value, json};

use super::new_guide::front_matter;
use super::notes::{LONGEST_STRATEGY, Notes, PARTS};
use super::route_learner::RouteLearner;
use super::sitting::Sitting;
use crate::agent::{Turn, review};
use crate::clock;
use crate::diagnostic::{one_line, quoted};
use crate::locator::similarity::mentions;
use crate::model::{Call, ModelError};
use crate::outcome::Aim;
use crate::repair::lab::Rejection;
use crate::runner::Fault;
use crate::secret::{Scrubbed, scrub};
use crate::skills::{guide_body, is_guide_too_long};

const TRIES: usize = 3;
const LONGEST_RESULT: usize = 700;
const LONGEST_HYPOTHESIS: usize = 400;

pub enum Advice {
    Revise { notes: Notes, hypothesis: String },
    Stop(String),
}

impl RouteLearner<'_> {
    /// With no sitting, it answers a maintainer's request.
    pub(super) async fn teach(
        &self,
        notes: &Notes,
        last: Option<&Sitting>,
    ) -> Result<Advice, Rejection> {
        let (agent_context, skill) = (self.model_help.agent_context, self.job.patient.skill);
        (self.lab.progress)("the teacher is reading the attempt");
        // An iteration's outcome may hold what the contract expects, so it stays out.
        let iterations = self.iterations().iter().map(|it| {
            json!({"number": it.number, "passed": it.passed, "score": it.score, "turns": it.turns, "reverted": it.reverted, "hypothesis": it.hypothesis})
        }).collect::<Vec<_>>();
        let brief = json!({
            "goal": skill.contract().goal,
            "today": clock::today(),
            "objective": if let Aim::Optimize(objective) = self.job.aim { Some(objective) } else { None },
            "strategy": notes.strategy(),
            "guide": self.edits_text().then(|| notes.guide.as_deref().map_or("There is none yet.", guide_body)),
            "iterations": iterations,
            "request": self.model_help.request,
            "findings": last.map(|last| &last.findings),
            "transcript": last.map(|last| transcript(&last.turns)),
        });
        let mut chat = agent_context
            .prompts
            .chat("teacher", &brief, &["revise", "stop"])
            .map_err(Fault::from)?;
        chat.show(
            Scrubbed::default(),
            last.and_then(|last| last.picture.clone()),
        );
        let mut complaint = String::new();
        for _ in 0..TRIES {
            let reply = agent_context
                .teacher
                .reply(&mut chat, &agent_context.meter)
                .await?;
            let advice = match &reply.calls[..] {
                [call] if call.tool == "stop" => Ok(Advice::Stop(quoted(
                    call.text("reason").unwrap_or_default(),
                ))),
                [call] => self.revised(notes, call, last),
                _ => Err("Make one call, to `revise` or to `stop`.".into()),
            };
            complaint = match advice {
                Ok(advice) => return Ok(advice),
                Err(complaint) => complaint,
            };
            reply
                .calls
                .iter()
                .for_each(|call| chat.answer(call, scrub(&complaint)));
            if reply.calls.is_empty() {
                chat.say(scrub(&complaint));
            }
        }
        Err(ModelError::Nonsense(format!("the teacher was told {TRIES} times: {complaint}")).into())
    }

    fn revised(&self, old: &Notes, call: &Call, last: Option<&Sitting>) -> Result<Advice, String> {
        let (arguments, skill) = (call.arguments.as_ref()?, self.job.patient.skill);
        let turns = last.map_or(0, |last| last.turns.len());
        let turn = arguments.get("turn").and_then(Value::as_u64).unwrap_or(0);
        if turns > 0 && !(1..=turns as u64).contains(&turn) {
            return Err(format!("Cite one of the turns 1 to {turns}."));
        }
        let mut notes = old.clone();
        for (part, (argument, _)) in notes.parts.iter_mut().zip(PARTS) {
            *part = call
                .text(argument)
                .map_or_else(|| part.clone(), |text| text.trim().to_owned());
        }
        if let Some(body) = call.text("skill_md").filter(|_| self.edits_text()) {
            let head = old.guide.as_ref().map_or_else(
                || front_matter(skill),
                |guide| guide[..guide.len() - guide_body(guide).len()].into(),
            );
            notes.guide = Some(format!("{head}{}\n", guide_body(body).trim_end()));
        }
        let is_long = |notes: &Notes| notes.guide.as_deref().is_some_and(is_guide_too_long);
        match () {
            () if notes == *old => return Err("Change something, or call `stop`.".into()),
            () if !notes.fits() => {
                return Err(format!(
                    "The strategy is past {LONGEST_STRATEGY} characters. Merge or delete rules."
                ));
            }
            () if is_long(&notes) && notes.guide != old.guide => {
                return Err("SKILL.md is past 500 lines or 5,000 tokens.".into());
            }
            () => {}
        }
        let hypothesis: String = one_line(&scrub(call.text("hypothesis").unwrap_or_default()))
            .chars()
            .take(LONGEST_HYPOTHESIS)
            .collect();
        let whole = |notes: &Notes| {
            format!(
                "{}\n{}",
                notes.parts.join("\n"),
                notes.guide.as_deref().unwrap_or_default()
            )
        };
        let (before, after) = (whole(old), whole(&notes));
        let added = after
            .lines()
            .filter(|line| !before.contains(line))
            .collect::<Vec<_>>()
            .join("\n");
        if let Some(last) = last {
            let known = format!("{} {before}", skill.contract().goal);
            review::by_code(&format!("{added}\n{hypothesis}"), &known, &last.site)
                .map_err(|flaw| format!("Write it again: {flaw}."))?;
            // The values of a failed attempt are no answers, and may be worth a warning.
            let answers = last
                .outputs
                .values()
                .filter_map(Value::as_str)
                .filter(|_| last.failure.is_none());
            if answers
                .filter(|answer| answer.len() > 2 && !mentions(&known, answer))
                .any(|answer| mentions(&added, answer))
            {
                return Err("Write no answers: an output's value is another next time.".into());
            }
        }
        if Regex::new(r"\be\d{1,4}\b")
            .expect("a fixed pattern")
            .is_match(&added)
        {
            return Err(
                "Write no refs: they expire. Name the control by its role and name.".into(),
            );
        }
        let cited = if turns > 0 {
            format!("Turn {turn}: ")
        } else {
            String::new()
        };
        Ok(Advice::Revise {
            notes,
            hypothesis: cited + &hypothesis,
        })
    }
}

/// Each turn with its page's address. Only the last page is given whole.
fn transcript(turns: &[Turn]) -> String {
    let mut lines = Vec::new();
    for turn in turns {
        lines.push(format!(
            "Turn {}, at {}",
            turn.number,
            turn.snapshot.lines().next().unwrap_or("no page")
        ));
        lines.extend((!turn.said.is_empty()).then(|| format!("  said: {}", quoted(&turn.said))));
        for called in &turn.calls {
            let result: String = called.result.chars().take(LONGEST_RESULT).collect();
            lines.push(format!(
                "  {}\n    {}: {}",
                called.call,
                if called.worked { "done" } else { "FAILED" },
                result.replace('\n', "\n    ")
            ));
        }
        lines.extend(
            turn.troubles
                .iter()
                .take(5)
                .map(|trouble| format!("  meanwhile: {trouble}")),
        );
    }
    lines.extend(
        turns
            .last()
            .map(|last| format!("\nThe last snapshot:\n{}", last.snapshot)),
    );
    lines.join("\n")
}
