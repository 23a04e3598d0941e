//! Takes what was learned through the proof, and then through the review.

use itertools::Itertools;

use super::new_guide;
use super::notes::Notes;
use super::replay::{ReplayFailure, ReplayedRoute};
use crate::agent::AgentContext;
use crate::agent::review::{self, ReviewError};
use crate::outcome::{Aim, FileChange, Proof, Repair};
use crate::repair::candidate::{Candidate, Operation};
use crate::repair::job::Job;
use crate::repair::rejection::Rejection;
use crate::repair::{proof, search};
use crate::runner::Signature;
use crate::secret::Scrubbed;
use crate::skills::{Skill, Step, guide_sections};

/// A route that has passed its proof, and has not been reviewed yet.
pub struct ProvenRoute {
    repair: Repair,

    /// The skill with its new route, unless that is a repair of the old one.
    pub new_skill: Option<Skill>,

    pub failure_on_other_date: Option<String>,
}

impl ProvenRoute {
    /// Returns the change to the route, and those that keep the guide and the strategy in step.
    pub fn changes_with(&self, job: &Job<'_>, notes: &Notes) -> Vec<FileChange> {
        let old = job.skill();
        let mut notes = notes.clone();
        if let Some(new) = &self.new_skill {
            notes.guide = match &notes.guide {
                Some(guide) => {
                    let guide = guide_sections::with_route(guide, old, new);
                    Some(guide_sections::with_gotchas(&guide, &notes.gotchas))
                }
                None if job.request.aim == Aim::Learn => Some(new_guide::write(new, &notes)),
                None => None,
            };
        }

        let mut changes = self.repair.changes.clone();

        // A test has no folder of its own for notes.
        if !old.steps_are_calls {
            changes.extend(notes.guide_changes(&old.files));
            changes.extend(notes.strategy_change(&old.files));
        }
        changes
    }
}

/// Proves and reviews a route, and returns it as a repair together with the notes that led to it.
pub async fn accept_route(
    job: &Job<'_>,
    agent_context: &AgentContext,
    route: ReplayedRoute,
    notes: &Notes,
) -> Result<Repair, ReplayFailure> {
    let proven = prove_route(job, route).await?;
    Ok(review_route(job, agent_context, &proven, notes).await?)
}

pub async fn prove_route(
    job: &Job<'_>,
    route: ReplayedRoute,
) -> Result<ProvenRoute, ReplayFailure> {
    match route {
        ReplayedRoute::Edited { candidate, choices } => {
            let doubtful = doubtful_edits(job, &candidate, &choices);
            let candidate = search::minimize(job, candidate, doubtful).await?;
            Ok(ProvenRoute {
                repair: proof::prove_repair(job, &candidate).await?,
                new_skill: None,
                failure_on_other_date: None,
            })
        }
        ReplayedRoute::New {
            rendered,
            measurement,
        } => {
            let mut proven = proof::prove_improvement(job, &rendered.skill).await?;
            if let Some(measurement) = measurement {
                proven.proof.gains = measurement.gains;
            }
            Ok(ProvenRoute {
                repair: unreviewed_repair(job, vec![rendered.change], &proven.proof),
                new_skill: Some(rendered.skill),
                failure_on_other_date: proven.failure_on_other_date,
            })
        }
    }
}

/// Returns the indices of the edits that may be taken back if the route passes without them.
fn doubtful_edits(job: &Job<'_>, candidate: &Candidate, choices: &[Step]) -> Vec<usize> {
    // A maintainer may ask for more than the smallest change that passes.
    if job.request.change_request.is_some() {
        return Vec::new();
    }

    // A filter may matter only for other inputs.
    let adds_choice = |operation: &Operation| matches!(operation, Operation::Insert { step, .. } if choices.contains(step));
    (0..candidate.edits.len())
        .filter(|&index| !candidate.edits[index].operations.iter().any(adds_choice))
        .collect()
}

/// Has the reviewer read a proven route together with its notes.
pub async fn review_route(
    job: &Job<'_>,
    agent_context: &AgentContext,
    route: &ProvenRoute,
    notes: &Notes,
) -> Result<Repair, Rejection> {
    let repair = Repair {
        changes: route.changes_with(job, notes),
        ..route.repair.clone()
    };
    review_repair(job, agent_context, repair).await
}

/// Wraps proven changes to the job's own skill as a repair.
pub fn unreviewed_repair(job: &Job<'_>, changes: Vec<FileChange>, proof: &Proof) -> Repair {
    Repair {
        aim: job.request.aim,
        skill: job.skill().id().to_owned(),
        changes,
        steps: Scrubbed::default(),
        proof: Scrubbed::new(proof),
        study: None,
    }
}

/// Has the reviewer read a repair's changes, and adds a caveat for each write that it approved
/// during the attempts.
///
/// An objection is final: asking again until the reviewer agrees would be no review.
pub async fn review_repair(
    job: &Job<'_>,
    agent_context: &AgentContext,
    mut repair: Repair,
) -> Result<Repair, Rejection> {
    job.report_progress("reviewing what was learned");
    let (_, site) = job.scope_and_site()?;
    let goal = &job.skill().contract().goal;

    match review::review_changes(agent_context, goal, &site, &repair.changes).await {
        Ok(()) => {}
        Err(ReviewError::Model(error)) => return Err(error.into()),
        Err(objection) => return Err(Rejection::ReviewFailed(objection)),
    }

    let mut proof = repair.proof.into_inner();
    let approved_writes = job.runner.approved_writes();
    for write in approved_writes.iter().map(Signature::endpoint).unique() {
        proof.caveats.push(format!(
            "The model's attempts sent {write}, which the old route never did. \
             A model reviewed and approved that write."
        ));
    }
    repair.proof = Scrubbed::new(&proof);
    Ok(repair)
}
