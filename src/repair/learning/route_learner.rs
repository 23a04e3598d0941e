//! The loop for a route: attempt, replay, rank, teach.

use std::cmp::Ordering;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::json;
use tokio::time::Instant;

use super::candidate::{Candidate, Flaw};
use super::coach::Coach;
use super::notes::Notes;
use super::score::Rank;
use super::sitting::Sitting;
use super::teacher::Advice;
use crate::clock;
use crate::outcome::{Aim, Iteration, Repair, Spend};
use crate::repair::lab::{Rejection, TrialRunner};
use crate::repair::proof::front_page_fails;
use crate::repair::{Job, ModelHelp};
use crate::secret::scrub;
use crate::skills::Mode;

pub(super) struct RouteLearner<'a> {
    pub lab: &'a TrialRunner<'a>,
    pub job: &'a Job<'a>,
    pub model_help: &'a ModelHelp<'a>,
    /// They outlive the loop, which its deadline may cut off.
    iterations: &'a Mutex<Vec<Iteration>>,
}

/// An iteration that has begun.
pub(super) struct Round {
    pub sitting: Sitting,
    pub row: Iteration,
}

pub async fn learn(
    lab: &TrialRunner<'_>,
    job: &Job<'_>,
    model_help: &ModelHelp<'_>,
    iterations: &Mutex<Vec<Iteration>>,
) -> Result<Repair, Rejection> {
    let (route_learner, skill) = (
        RouteLearner {
            lab,
            job,
            model_help,
            iterations,
        },
        job.patient.skill,
    );
    let mut coach = Coach::new(job.aim, Notes::of(&skill.files));
    // No model is paid for what could never be proven.
    if !model_help.is_drafting && (job.aim != Aim::Repair || route_learner.edits_text()) {
        front_page_fails(lab, skill).await?;
    }
    if !model_help.seed.is_empty() {
        match route_learner.candidate(&model_help.seed).await {
            Ok(candidate) => return route_learner.graduate(candidate, &coach.notes).await,
            Err(flaw) if flaw.declined.is_final => return Err(flaw.declined),
            Err(flaw) => tracing::debug!("{}", flaw.declined.reason),
        }
    }
    if model_help.request.is_some()
        && let Some(stopped) = route_learner.consult(&mut coach, None).await?
    {
        return Err(Rejection::outright(stopped));
    }
    if route_learner.edits_text() {
        route_learner.learn_text(coach).await
    } else {
        route_learner.learn_route(coach).await
    }
}

impl RouteLearner<'_> {
    async fn learn_route(&self, mut coach: Coach) -> Result<Repair, Rejection> {
        let (aim, mut best) = (self.job.aim, None);
        let stopped = loop {
            let mut round = self.begin(&coach).await?;
            let (mut rank, mut improvement) = (
                Rank {
                    passed: false,
                    score: round.row.score,
                    share: 1.0,
                },
                None,
            );
            if round.sitting.failure.is_none() {
                match self.candidate(&round.sitting.deeds).await {
                    Ok(Candidate::Whole {
                        skill,
                        change,
                        measured: Some(measured),
                    }) => {
                        rank = Rank {
                            passed: true,
                            share: measured.share,
                            ..rank
                        };
                        let gains = measured.gains.iter().map(|gain| {
                            format!("{} {}, from {}", gain.what, gain.after, gain.before)
                        });
                        round.passes(gains.collect::<Vec<_>>().join("; "));
                        improvement = Some(Candidate::Whole {
                            skill,
                            change,
                            measured: Some(measured),
                        });
                    }
                    Ok(candidate) => match self.graduate(candidate, &coach.notes).await {
                        Ok(repair) => {
                            round.passes("the route was proven".into());
                            self.record(round.row, &round.sitting);
                            return Ok(repair);
                        }
                        Err(declined) => round.fails(Flaw {
                            finding: FAILED_PROOF.into(),
                            declined,
                        }),
                    },
                    Err(flaw) => round.fails(flaw),
                }
            }
            let (notes, order) = (coach.notes.clone(), coach.weigh(rank, clock::today()));
            if order == Ordering::Greater && rank.against(Rank::OLD, aim) == Ordering::Greater {
                best = improvement.map(|candidate| (candidate, notes));
            }
            if let Some(stopped) = self.end(round, order, &mut coach).await? {
                break stopped;
            }
        };
        match best {
            Some((candidate, notes)) => self.graduate(candidate, &notes).await,
            None => Err(self.gave_up(&stopped)),
        }
    }

    /// A skill in agent mode has no route to mend or improve.
    pub fn edits_text(&self) -> bool {
        self.job.aim != Aim::Learn && self.job.patient.skill.mode() == Mode::Agent
    }

    pub async fn begin(&self, coach: &Coach) -> Result<Round, Rejection> {
        self.model_help.agent_context.meter.begin_iteration()?;
        let (number, started) = (self.iterations().len() + 1, Instant::now());
        (self.lab.progress)(&format!("iteration {number}: the doer is at work"));
        let sitting = self.sit(&coach.notes, self.job.case).await?;
        let row = Iteration {
            number,
            hypothesis: coach.hypothesis.clone(),
            score: sitting.score,
            turns: sitting.turns.len(),
            duration_ms: clock::millis(started.elapsed()),
            outcome: sitting.failure.clone().unwrap_or_default(),
            ..Iteration::default()
        };
        Ok(Round { sitting, row })
    }

    /// Records the round, and has the teacher prepare the next. It gives the reason if there is to be none.
    pub async fn end(
        &self,
        mut round: Round,
        order: Ordering,
        coach: &mut Coach,
    ) -> Result<Option<String>, Rejection> {
        round.row.reverted = order == Ordering::Less;
        self.record(round.row, &round.sitting);
        round.sitting.halt.take().map_or(Ok(()), Err)?;
        let stopped = None
            .or_else(|| {
                self.model_help
                    .request
                    .as_ref()
                    .map(|_| "a request for changes gets one attempt".into())
            })
            .or_else(|| coach.has_stalled())
            .or_else(|| {
                self.model_help
                    .agent_context
                    .meter
                    .check_iterations()
                    .err()
                    .map(|spent| spent.to_string())
            });
        match stopped {
            None => self.consult(coach, Some(&round.sitting)).await,
            stopped => Ok(stopped),
        }
    }

    async fn consult(
        &self,
        coach: &mut Coach,
        last: Option<&Sitting>,
    ) -> Result<Option<String>, Rejection> {
        match self.teach(&coach.notes, last).await? {
            Advice::Revise { notes, hypothesis } => {
                (coach.notes, coach.hypothesis) = (notes, Some(hypothesis))
            }
            Advice::Stop(why) => return Ok(Some(format!("the teacher stopped: {why}"))),
        }
        self.model_help.agent_context.journal.keep(
            &format!("strategy-{}.json", self.iterations().len() + 1),
            &coach.notes.strategy(),
        );
        Ok(None)
    }

    /// An iteration's spend is all since the last one's, so it includes its teacher and its reviews.
    pub fn record(&self, mut row: Iteration, sitting: &Sitting) {
        let (agent_context, mut earlier) = (self.model_help.agent_context, Spend::default());
        self.iterations()
            .iter()
            .for_each(|iteration| earlier.add(&iteration.spend));
        (row.spend, row.outcome) = (
            agent_context.meter.spend().since(&earlier),
            scrub(&row.outcome).into_inner(),
        );
        let name = format!("iteration-{}", row.number);
        agent_context.journal.keep(
            &format!("{name}.json"),
            &json!({"iteration": row, "findings": sitting.findings, "turns": sitting.turns}),
        );
        sitting.picture.iter().for_each(|picture| {
            agent_context
                .journal
                .keep_picture(&format!("{name}.png"), picture)
        });
        (self.model_help.on_iteration)(&row);
        self.iterations().push(row);
    }

    pub fn gave_up(&self, stopped: &str) -> Rejection {
        let last = self
            .iterations()
            .last()
            .map(|last| format!(" The last attempt: {}.", last.outcome.trim_end_matches('.')));
        let found = if matches!(self.job.aim, Aim::Optimize(_)) {
            "Nothing better was found"
        } else {
            "No attempt passed"
        };
        Rejection::outright(format!(
            "{found}, and {stopped}.{}",
            last.unwrap_or_default()
        ))
    }

    pub fn iterations(&self) -> MutexGuard<'_, Vec<Iteration>> {
        self.iterations
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

/// The proof runs the holdouts, so its own words stay away from the teacher.
const FAILED_PROOF: &str =
    "its route replayed, and then failed the proof, which repeats it with further inputs";

impl Round {
    pub fn passes(&mut self, outcome: String) {
        self.sitting.findings.push(format!("It passed: {outcome}."));
        (self.row.passed, self.row.outcome) = (true, outcome);
    }

    fn fails(&mut self, Flaw { declined, finding }: Flaw) {
        self.sitting
            .findings
            .push(format!("The contract held, but {finding}"));
        self.row.outcome.clone_from(&declined.reason);
        self.sitting.halt = Some(declined).filter(|declined| declined.is_final);
    }
}
