//! Takes what was learned through the proof, and then through the review.

use super::new_guide;
use super::notes::Notes;
use super::replay::ReplayedRoute;
use crate::agent::AgentContext;
use crate::agent::review::{self, ReviewError};
use crate::outcome::{Aim, FileChange, Proof, Repair};
use crate::repair::job::Job;
use crate::repair::rejection::Rejection;
use crate::repair::{proof, search};
use crate::runner::Signature;
use crate::secret::Scrubbed;

/// Proves and reviews a route, and returns it as a repair together with the notes that led to it.
pub async fn accept_route(
    job: &Job<'_>,
    agent_context: &AgentContext,
    route: ReplayedRoute,
    notes: &Notes,
) -> Result<Repair, Rejection> {
    let old_files = &job.skill().files;

    let mut repair = match route {
        ReplayedRoute::Edited(candidate) => {
            // A maintainer may ask for more than the smallest change that passes.
            let doubtful_edits = match job.request.change_request {
                Some(_) => Vec::new(),
                None => (0..candidate.edits.len()).collect(),
            };
            let candidate = search::minimize(job, candidate, doubtful_edits).await?;
            proof::prove_repair(job, &candidate).await?
        }
        ReplayedRoute::New {
            rendered,
            measurement,
        } => {
            let mut proof = proof::prove_improvement(job, &rendered.skill).await?;
            if let Some(measurement) = measurement {
                proof.gains = measurement.gains;
            }

            let mut changes = vec![rendered.change];
            if job.request.aim == Aim::Learn && old_files.guide.is_none() {
                changes.push(new_guide::write(&rendered.skill, notes));
            }
            unreviewed_repair(job, changes, &proof)
        }
    };

    // A test has no folder of its own for notes.
    if !job.skill().steps_are_calls {
        repair.changes.extend(notes.changes(old_files));
    }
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
    for write in job.runner.approved_writes().iter().map(Signature::endpoint) {
        proof.caveats.push(format!(
            "The model's attempts sent {write}, which the old route never did. \
             A model reviewed and approved that write."
        ));
    }
    repair.proof = Scrubbed::new(&proof);
    Ok(repair)
}
