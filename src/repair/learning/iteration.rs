//! How an iteration begins and ends, in each of the learning loops alike.

use std::cmp::Ordering;

use indexmap::IndexSet;
use itertools::Itertools;
use serde_json::json;
use tokio::time::Instant;

use super::agent_episode::run_agent_episode;
use super::episode::{Episode, run_doer_episode};
use super::log::IterationLog;
use super::notes::Notes;
use super::score::Rank;
use super::teacher::{Advice, ask_teacher};
use super::tracker::NotesTracker;
use crate::agent::{AgentContext, HeadStart};
use crate::clock;
use crate::outcome::Iteration;
use crate::repair::job::Job;
use crate::repair::rejection::{Rejection, StopReason};
use crate::secret::scrub;

/// Carries the doer's notes from one iteration to the next, and records each iteration.
pub struct LearningLoop<'a> {
    job: &'a Job<'a>,
    agent_context: &'a AgentContext,
    log: &'a IterationLog,
    tracker: NotesTracker,

    /// What the first attempt starts from. A later one starts afresh, as the cause of a break may
    /// lie in an earlier step.
    head_start: Option<HeadStart>,

    /// The notes that the best route so far was found with.
    kept_notes: Option<Notes>,

    /// The traps that the attempts have met, a line each.
    gotchas: IndexSet<String>,
}

/// Has whoever runs the skill make one attempt with the given notes.
pub async fn run_episode(
    job: &Job<'_>,
    agent_context: &AgentContext,
    notes: &Notes,
    case: usize,
    head_start: Option<&HeadStart>,
) -> Result<Episode, Rejection> {
    match job.skill().own_agent() {
        Some(agent) if job.changes_text() => {
            Box::pin(run_agent_episode(job, agent_context, agent, notes, case)).await
        }
        _ => {
            Box::pin(run_doer_episode(
                job,
                agent_context,
                notes,
                case,
                head_start,
            ))
            .await
        }
    }
}

/// An iteration whose episode has been run, and which has not been recorded yet.
pub struct OpenIteration {
    pub episode: Episode,
    pub summary: Iteration,
}

impl<'a> LearningLoop<'a> {
    pub fn new(
        job: &'a Job<'a>,
        agent_context: &'a AgentContext,
        log: &'a IterationLog,
        head_start: Option<HeadStart>,
    ) -> Self {
        Self {
            job,
            agent_context,
            log,
            tracker: NotesTracker::new(job.request.aim, Notes::read(&job.skill().files)),
            head_start,
            kept_notes: None,
            gotchas: IndexSet::new(),
        }
    }

    /// Returns the notes that the doer follows.
    pub fn notes(&self) -> &Notes {
        &self.tracker.notes
    }

    /// Marks the current notes as those of the best route.
    pub fn keep_notes(&mut self) {
        self.kept_notes = Some(self.notes().clone());
    }

    /// Returns the notes of the best route, with the gotchas of all attempts.
    pub fn best_notes(&self) -> Notes {
        let mut notes = self.kept_notes.as_ref().unwrap_or(self.notes()).clone();
        notes.gotchas = self.gotchas.iter().join("\n");
        notes
    }

    /// Begins an iteration, and runs its episode.
    pub async fn begin(&mut self) -> Result<OpenIteration, Rejection> {
        self.agent_context.meter.begin_iteration()?;
        let number = self.log.next_number();
        let started = Instant::now();
        let is_own_agent = self.job.changes_text() && self.job.skill().own_agent().is_some();
        let worker = if is_own_agent { "agent" } else { "doer" };
        self.job
            .report_progress(&format!("iteration {number}: the {worker} is at work"));

        let case = self.job.request.case;
        let head_start = self.head_start.take();
        let episode = run_episode(
            self.job,
            self.agent_context,
            self.notes(),
            case,
            head_start.as_ref(),
        )
        .await?;
        self.gotchas.extend(episode.gotchas.iter().cloned());

        let summary = Iteration {
            number,
            hypothesis: self.tracker.hypothesis.clone(),
            score: episode.score,
            turns: episode.turn_count(),
            duration_ms: clock::millis(started.elapsed()),
            outcome: episode.failure.clone().unwrap_or_default(),
            ..Iteration::default()
        };
        Ok(OpenIteration { episode, summary })
    }

    /// Returns how an iteration ranks against the best one before it. If it is worse, the teacher's
    /// last revision is taken back.
    pub fn rank(&mut self, iteration: &mut OpenIteration, rank: Rank) -> Ordering {
        let order = self.tracker.record_attempt(rank, clock::today());
        iteration.summary.reverted = order == Ordering::Less;
        order
    }

    /// Records an iteration, and has the teacher prepare the next. If there is to be no next one,
    /// returns the reason.
    pub async fn end(&mut self, iteration: OpenIteration) -> Result<Option<StopReason>, Rejection> {
        self.record(&iteration);

        let episode = iteration.episode;
        if let Some(rejection) = episode.fatal_error {
            return Err(rejection);
        }
        if let Some(reason) = self.reason_to_stop() {
            return Ok(Some(reason));
        }
        self.consult_teacher(Some(&episode)).await
    }

    /// Records an iteration that is to be repeated with the same notes.
    pub fn end_for_repeat(&mut self, iteration: &OpenIteration) {
        self.record(iteration);
        self.tracker.hypothesis = Some("An unchanged repeat.".to_owned());
    }

    fn reason_to_stop(&self) -> Option<StopReason> {
        if self.job.request.change_request.is_some() {
            return Some(StopReason::ChangeRequestAttempted);
        }
        if let Some(stalled) = self.tracker.stalled() {
            return Some(stalled);
        }
        let budget = self.agent_context.meter.check_iterations();
        budget.err().map(StopReason::BudgetSpent)
    }

    /// Has the teacher revise the notes. If it stops the loop instead, returns the reason.
    ///
    /// With no episode, the teacher answers a maintainer's change request.
    pub async fn consult_teacher(
        &mut self,
        episode: Option<&Episode>,
    ) -> Result<Option<StopReason>, Rejection> {
        let history = self.log.to_vec();
        let advice = ask_teacher(
            self.job,
            self.agent_context,
            self.notes(),
            &history,
            episode,
        );
        let revision = match advice.await? {
            Advice::Revise(revision) => revision,
            Advice::Stop { reason, gotchas } => {
                self.gotchas.extend(gotchas);
                return Ok(Some(StopReason::TeacherStopped(reason)));
            }
        };
        self.tracker.notes = revision.notes;
        self.tracker.hypothesis = Some(revision.hypothesis);

        let file_name = format!("strategy-{}.json", self.log.next_number());
        let journal = &self.agent_context.journal;
        journal.save_json(&file_name, &self.notes().strategy());
        Ok(None)
    }

    /// Saves an iteration's evidence, reports it to the watcher, and adds it to the log.
    pub fn record(&self, iteration: &OpenIteration) {
        let episode = &iteration.episode;
        let mut summary = iteration.summary.clone();

        // An iteration's spend is everything since the last one's, so it includes its teacher and
        // its reviews.
        let earlier_spend = self.log.total_spend();
        summary.spend = self.agent_context.meter.spend().since(&earlier_spend);
        summary.outcome = scrub(&summary.outcome).into_inner();

        let journal = &self.agent_context.journal;
        let name = format!("iteration-{}", summary.number);
        let evidence = json!({
            "iteration": summary,
            "findings": episode.findings,
            "turns": episode.turns,
            "transcript": episode.agent_transcript,
        });
        journal.save_json(&format!("{name}.json"), &evidence);
        if let Some(screenshot) = &episode.screenshot {
            journal.save_screenshot(&format!("{name}.png"), screenshot);
        }

        self.job.context.watcher.iteration(&summary);
        self.log.push(summary);
    }

    /// Returns the rejection for a loop that stopped without a result.
    pub fn give_up(&self, reason: StopReason) -> Rejection {
        Rejection::GaveUp {
            aim: self.job.request.aim,
            reason,
            last_outcome: self.log.last_outcome(),
        }
    }
}

impl OpenIteration {
    pub fn mark_passed(&mut self, outcome: &str) {
        self.episode.findings.push(format!("It passed: {outcome}."));
        self.summary.passed = true;
        self.summary.outcome = outcome.to_owned();
    }

    /// Notes that the contract held, but the episode's route was rejected. `finding` says so to the
    /// teacher.
    pub fn mark_rejected(&mut self, rejection: Rejection, finding: &str) {
        let finding = format!("The contract held, but {finding}");
        self.episode.findings.push(finding);
        self.summary.outcome = rejection.to_string();
        self.episode.fatal_error = rejection.is_final().then_some(rejection);
    }
}
