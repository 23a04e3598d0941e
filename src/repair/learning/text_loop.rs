//! The learning loop for a skill in agent mode, where what changes is the guide.
//!
//! Each attempt is made by whoever runs the skill's checks, from the files that it loads.

use super::acceptance::{review_repair, unreviewed_repair};
use super::episode::run_doer_episode;
use super::iteration::{LearningLoop, OpenIteration, run_episode};
use super::notes::Notes;
use super::score::{Rank, Verdict, text_verdict};
use super::text_proof::{TextAttempt, proof_of_text, proof_without_attempts};
use crate::agent::AgentContext;
use crate::outcome::{Aim, Objective, Proof, Repair};
use crate::repair::job::Job;
use crate::repair::rejection::Rejection;

/// Iterates until a new text has beaten the old one often enough, and then proves it.
pub async fn learn_text(
    job: &Job<'_>,
    agent_context: &AgentContext,
    learning: LearningLoop<'_>,
) -> Result<Repair, Rejection> {
    let mut text_loop = TextLoop {
        job,
        agent_context,
        learning,
        old_notes: Notes::read(&job.skill().files),
        reviewed_notes: None,
        old_attempt: None,
        wins: Vec::new(),
    };
    loop {
        if let Some(repair) = text_loop.iterate().await? {
            return Ok(repair);
        }
    }
}

struct TextLoop<'a, 'l> {
    job: &'a Job<'a>,
    agent_context: &'a AgentContext,
    learning: LearningLoop<'l>,
    old_notes: Notes,

    /// The latest notes that the reviewer has approved.
    reviewed_notes: Option<Notes>,

    old_attempt: Option<TextAttempt>,

    /// For each attempt with the current text since its first win, whether it beat the old text.
    wins: Vec<bool>,
}

impl TextLoop<'_, '_> {
    /// Makes one attempt, and prepares the next. Returns the change once there is one to propose.
    async fn iterate(&mut self) -> Result<Option<Repair>, Rejection> {
        let is_old_text = self.learning.notes().has_same_guide_as(&self.old_notes);

        // No guard stands between an agent and this machine, so nothing reaches it unreviewed.
        if !is_old_text && self.job.skill().own_agent().is_some() {
            let untried = proof_without_attempts(self.learning.notes(), self.old_attempt.as_ref());
            let reviewed = self.reviewed_repair(untried).await?;
            if !reviewed.proof.unrun_scripts.is_empty() {
                return Ok(Some(reviewed));
            }
        }

        let mut iteration = self.learning.begin().await?;
        let attempt = attempt_of(&iteration);
        let is_sound = self.is_sound(&attempt, is_old_text);
        if attempt.passed {
            iteration.mark_passed("the contract held");
        }

        let aim = self.job.request.aim;
        if is_old_text {
            if is_sound && aim == Aim::Repair {
                self.learning.record(&iteration);
                return Err(Rejection::TextRecovered);
            }
            if !attempt.passed && self.old_attempt.is_none() {
                self.add_exploration(&mut iteration).await;
            }
            self.old_attempt = Some(attempt.clone());
        }

        let rank = Rank {
            passed: is_sound,
            score: iteration.summary.score,
            relative_cost: relative_cost(&attempt, self.old_attempt.as_ref(), aim),
        };
        let is_win = !is_old_text && is_sound && (aim == Aim::Repair || rank.beats_current(aim));

        // A model's success may be chance, so a text that wins is tried again unchanged.
        if is_win || !self.wins.is_empty() {
            self.wins.push(is_win);
            match text_verdict(&self.wins) {
                Verdict::Accepted => {
                    self.learning.record(&iteration);
                    return self.accept(&attempt).await.map(Some);
                }
                Verdict::Undecided if iteration.episode.fatal_error.is_none() => {
                    self.learning.end_for_repeat(&iteration);
                    return Ok(None);
                }
                Verdict::Undecided | Verdict::Rejected => self.wins.clear(),
            }
        }

        self.learning.rank(&mut iteration, rank);
        match self.learning.end(iteration).await? {
            Some(reason) => Err(self.learning.give_up(reason)),
            None => Ok(None),
        }
    }

    /// Returns whether an attempt passed with nothing to be put right.
    fn is_sound(&self, attempt: &TextAttempt, is_old_text: bool) -> bool {
        // A site that has changed may well take more turns than it used to.
        let is_only_about_cost = is_old_text
            || self
                .old_attempt
                .as_ref()
                .is_some_and(|old| old.passed && old.decay.dead.is_empty());
        let costs_too_much = is_only_about_cost && attempt.decay.excess.is_some();
        attempt.passed && attempt.decay.dead.is_empty() && !costs_too_much
    }

    /// Has the doer try the job in a browser, after the user's own agent has failed at it.
    ///
    /// An agent that stops at a dead address shows the teacher nothing of the way that works now.
    async fn add_exploration(&self, iteration: &mut OpenIteration) {
        if self.job.skill().own_agent().is_none() || iteration.episode.fatal_error.is_some() {
            return;
        }
        self.job
            .report_progress("the doer is looking for the way that works now");

        let case = self.job.request.case;
        match run_doer_episode(self.job, self.agent_context, &self.old_notes, case, None).await {
            Ok(explored) => iteration.episode.add_exploration(explored),
            Err(rejection) => tracing::debug!("the doer could not explore: {rejection}"),
        }
    }

    /// Gives each other case one attempt. A model would see a holdout's inputs, so none is run.
    async fn accept(&mut self, attempt: &TextAttempt) -> Result<Repair, Rejection> {
        let job = self.job;
        let notes = self.learning.notes();

        for case in 0..job.skill().contract().checked_cases().len() {
            if case == job.request.case {
                continue;
            }
            job.report_progress(&format!("proving: case {case}"));

            let episode = run_episode(job, self.agent_context, notes, case, None).await?;
            if let Some(rejection) = episode.fatal_error {
                return Err(rejection);
            }
            if let Some(message) = episode.failure {
                return Err(Rejection::TextFailed { case, message });
            }
        }

        let proof = proof_of_text(job, notes, self.old_attempt.as_ref(), attempt);
        self.reviewed_repair(proof).await
    }

    /// Returns the current notes as a repair. The reviewer is asked only once about the same notes.
    async fn reviewed_repair(&mut self, mut proof: Proof) -> Result<Repair, Rejection> {
        let skill = self.job.skill();
        let notes = self.learning.notes();

        // The doer only ever reads a script.
        if skill.own_agent().is_none() || !self.agent_context.runs_changed_scripts {
            proof.unrun_scripts = notes.changed_scripts(&skill.files);
        }
        let repair = unreviewed_repair(self.job, notes.guide_changes(&skill.files), &proof);
        if self.reviewed_notes.as_ref() == Some(notes) {
            return Ok(repair);
        }

        let repair = review_repair(self.job, self.agent_context, repair).await?;
        self.reviewed_notes = Some(notes.clone());
        Ok(repair)
    }
}

fn attempt_of(iteration: &OpenIteration) -> TextAttempt {
    let episode = &iteration.episode;
    TextAttempt {
        passed: episode.failure.is_none(),
        decay: episode.decay.clone(),
        spend: episode.spend.clone(),
        duration_ms: iteration.summary.duration_ms,
    }
}

/// Returns the cost of an attempt divided by that of the attempt with the old text.
fn relative_cost(new: &TextAttempt, old: Option<&TextAttempt>, aim: Aim) -> f64 {
    let (Some(old), Aim::Optimize(objective)) = (old, aim) else {
        return 1.0;
    };
    match (objective, &new.spend, &old.spend) {
        (Objective::Latency, ..) => new.duration_ms as f64 / old.duration_ms as f64,
        (_, Some(new), Some(old)) => new.calls as f64 / old.calls as f64,
        _ => 1.0,
    }
}
