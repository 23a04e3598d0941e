//! Takes out the edits that a candidate does not need.

use super::probe::Prober;
use crate::repair::candidate::{Candidate, CandidateStep, Edit, Operation, have_same_steps};
use crate::repair::job::Job;
use crate::repair::judge::enters_value;
use crate::repair::rejection::Rejection;
use crate::repair::requests::{Comparer, Comparison, Tolerance};
use crate::repair::trials::{Pass, TrialMode, TrialOutcome};
use crate::runner::Signature;
use crate::skills::Skill;

/// Takes back each of the `doubtful_edits`, by index, if the route has the same effects without it.
pub async fn minimize(
    job: &Job<'_>,
    mut candidate: Candidate,
    doubtful_edits: Vec<usize>,
) -> Result<Candidate, Rejection> {
    for index in doubtful_edits.into_iter().rev() {
        let edit = &candidate.edits[index];
        let full_steps = candidate.steps(job.skill());
        let shorter = candidate.without(index);
        let steps = shorter.steps(job.skill());
        if must_stay(job.skill(), edit) || have_same_steps(&steps, &full_steps) {
            continue;
        }

        job.report_progress(&format!("checking that it is needed: {}", edit.explanation));
        if let Some(without) = probe(job, &steps).await?
            && let Some(with) = probe(job, &full_steps).await?
            && have_same_effects(&with.requests, &without.requests)
        {
            candidate = shorter;
        }
    }
    Ok(candidate)
}

/// A choice may matter only for other inputs, and a cleanup that fails leaves a record.
fn must_stay(skill: &Skill, edit: &Edit) -> bool {
    edit.operations.iter().any(|operation| {
        let adds_choice =
            matches!(operation, Operation::Insert { step, .. } if enters_value(&step.action));
        adds_choice
            || operation
                .concerns()
                .is_some_and(|origin| origin >= skill.steps.len())
    })
}

async fn probe(job: &Job<'_>, steps: &[CandidateStep]) -> Result<Option<Pass>, Rejection> {
    let mut prober = Prober::new(job);
    let outcome = prober.probe(steps, TrialMode::Probe).await;
    prober.finish().await;

    match outcome? {
        TrialOutcome::Passed(pass) => Ok(Some(pass)),
        _ => Ok(None),
    }
}

/// Returns whether the shorter route makes the same writes, and asks for nothing in another way.
fn have_same_effects(full: &[Signature], shorter: &[Signature]) -> bool {
    let comparer = Comparer {
        tolerance: Tolerance::Ids,
        ..Comparer::default()
    };
    let is_among = |others: &[Signature], request: &Signature| {
        matches!(
            comparer.best(others, request),
            Comparison::Same | Comparison::SameEndpoint
        )
    };

    let mut writes = full.iter().filter(|request| request.may_write);
    let mut with_values = shorter
        .iter()
        .filter(|request| request.may_write || !request.parameters.is_empty());

    // A filter may be one more request to an address that both routes call.
    let mut refinements = full.iter().filter(|request| {
        !request.parameters.is_empty()
            && comparer.best(shorter, request) != Comparison::OtherEndpoint
    });
    writes.all(|write| is_among(shorter, write))
        && with_values.all(|request| is_among(full, request))
        && refinements.all(|request| is_among(shorter, request))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_detour_may_go_but_not_a_filter_or_a_write() {
        let requests = |texts: &[&str]| {
            texts
                .iter()
                .map(|text| Signature::example(text))
                .collect::<Vec<_>>()
        };
        let shorter = requests(&["GET /offers?item=Ada"]);

        for (further_request, expected) in [
            ("GET /help", true),
            ("GET /offers?item=Ada&condition=new", false),
            ("POST /basket item=Ada", false),
        ] {
            let full = requests(&["GET /offers?item=Ada", further_request]);
            assert_eq!(
                have_same_effects(&full, &shorter),
                expected,
                "{further_request}"
            );
        }
    }
}
