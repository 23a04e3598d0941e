//! The learning loop for a skill in agent mode, where what changes is the text that the doer
//! follows.

use std::time::Duration;

use super::acceptance::{review_repair, unreviewed_repair};
use super::episode::run_episode;
use super::iteration::LearningLoop;
use super::notes::Notes;
use super::score::{Rank, Verdict, text_verdict};
use crate::agent::AgentContext;
use crate::clock::format_elapsed;
use crate::outcome::{Aim, Gain, Iteration, Objective, Proof, Repair};
use crate::repair::job::Job;
use crate::repair::rejection::Rejection;

/// Iterates until a new text has beaten the old one often enough, and then proves it.
pub async fn learn_text(
    job: &Job<'_>,
    agent_context: &AgentContext,
    mut learning: LearningLoop<'_>,
) -> Result<Repair, Rejection> {
    let aim = job.request.aim;
    let old_notes = Notes::read(&job.skill().files);
    let mut with_old_text: Option<Iteration> = None;

    // For each attempt with the current text since its first win, whether it beat the old text.
    let mut wins: Vec<bool> = Vec::new();

    loop {
        let mut iteration = learning.begin().await?;
        let is_old_text = *learning.notes() == old_notes;
        let passed = iteration.episode.failure.is_none();
        if passed {
            iteration.mark_passed("the contract held");
        }

        if is_old_text {
            if passed && aim == Aim::Repair {
                learning.record(&iteration);
                return Err(Rejection::TextRecovered);
            }
            with_old_text = Some(iteration.summary.clone());
        }

        let rank = Rank {
            passed,
            score: iteration.summary.score,
            relative_cost: relative_cost(&iteration.summary, with_old_text.as_ref(), aim),
        };
        let is_win = !is_old_text && passed && (aim == Aim::Repair || rank.beats_current(aim));

        // A model's success may be chance, so a text that wins is tried again unchanged.
        if is_win || !wins.is_empty() {
            wins.push(is_win);
            match text_verdict(&wins) {
                Verdict::Accepted => {
                    learning.record(&iteration);
                    let notes = learning.notes();
                    check_other_cases(job, agent_context, notes).await?;

                    let proof = text_proof(job, with_old_text.as_ref(), &iteration.summary);
                    let repair = unreviewed_repair(job, notes.changes(&job.skill().files), &proof);
                    return review_repair(job, agent_context, repair).await;
                }
                Verdict::Undecided if iteration.episode.fatal_error.is_none() => {
                    learning.end_for_repeat(&iteration);
                    continue;
                }
                Verdict::Undecided | Verdict::Rejected => wins.clear(),
            }
        }

        learning.rank(&mut iteration, rank);
        if let Some(reason) = learning.end(iteration).await? {
            return Err(learning.give_up(reason));
        }
    }
}

/// Gives each other case one attempt. The doer would see a holdout's inputs, so no holdout is run.
async fn check_other_cases(
    job: &Job<'_>,
    agent_context: &AgentContext,
    notes: &Notes,
) -> Result<(), Rejection> {
    for case in 0..job.skill().contract().checked_cases().len() {
        if case == job.request.case {
            continue;
        }
        job.report_progress(&format!("proving: case {case}"));

        let episode = run_episode(job, agent_context, notes, case).await?;
        if let Some(rejection) = episode.fatal_error {
            return Err(rejection);
        }
        if let Some(message) = episode.failure {
            return Err(Rejection::TextFailed { case, message });
        }
    }
    Ok(())
}

/// Returns the proof of a text that has passed the job's case twice, and each other case once.
fn text_proof(job: &Job<'_>, old: Option<&Iteration>, new: &Iteration) -> Proof {
    let contract = job.skill().contract();
    let cases = contract.checked_cases().len();
    let mut proof = Proof {
        of_text: true,
        passed: cases + 1,
        cases,
        ..Proof::default()
    };

    if !contract.holdout.is_empty() {
        let caveat = "No holdout was run, as a model would have seen it.";
        proof.caveats.push(caveat.to_owned());
    }
    match old {
        Some(old) if old.passed => proof.gains = gains(old, new),
        Some(_) => proof.old_failures = 1,
        None => {}
    }
    proof
}

fn gains(old: &Iteration, new: &Iteration) -> Vec<Gain> {
    let time = |iteration: &Iteration| format_elapsed(Duration::from_millis(iteration.duration_ms));
    vec![
        Gain {
            what: "turns".to_owned(),
            before: old.turns.to_string(),
            after: new.turns.to_string(),
        },
        Gain {
            what: "time".to_owned(),
            before: time(old),
            after: time(new),
        },
    ]
}

/// Returns the cost of an attempt divided by that of the attempt with the old text.
fn relative_cost(new: &Iteration, old: Option<&Iteration>, aim: Aim) -> f64 {
    let (Some(old), Aim::Optimize(objective)) = (old, aim) else {
        return 1.0;
    };
    match objective {
        Objective::Latency => new.duration_ms as f64 / old.duration_ms as f64,
        Objective::Turns | Objective::Reliability => new.turns as f64 / old.turns as f64,
    }
}
