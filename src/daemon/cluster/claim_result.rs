//! Makes one run of the results that a claim has gathered.

use crate::clock;
use crate::health::combine_locations;
use crate::outcome::{Cause, Run, Verdict};
use crate::records::Claim;
use crate::runner::FinishedRun;
use crate::secret::{Scrubbed, scrub};

/// Returns the run to record for a claim that will get no more results.
pub fn combine_results(claim: &Claim, skill: &str) -> FinishedRun {
    let worker_stopped = claim.results.is_empty() && claim.irreversible_begun_at.is_some();

    let mut finished = if worker_stopped {
        offline_run(
            skill,
            "its worker stopped, and may have taken an irreversible step, so it is not tried again",
        )
    } else if !claim.quorum.locations.is_empty() {
        apply_quorum(claim, skill)
    } else if let Some(result) = claim.results.get(Claim::result_key(None)) {
        result.clone()
    } else {
        offline_run(skill, "no worker finished the check within an hour")
    };

    let run = &mut finished.run;
    run.committed |= worker_stopped;
    run.slot = claim.slot;
    // With no hash, the files would seem to have changed, and the skill would be due again at once.
    if run.hash.is_none() {
        run.hash.clone_from(&claim.hash);
    }
    finished
}

/// Weighs the locations' results, and keeps the trace of the one that stands for them all.
fn apply_quorum(claim: &Claim, skill: &str) -> FinishedRun {
    let results: Vec<Option<&FinishedRun>> = claim
        .quorum
        .locations
        .iter()
        .map(|name| claim.results.get(name))
        .collect();
    let runs: Vec<Option<&Run>> = results
        .iter()
        .map(|result| result.map(|result| &result.run))
        .collect();

    let (chosen_index, run) = combine_locations(skill, &claim.quorum, &runs, clock::now());
    match chosen_index.and_then(|index| results[index]) {
        Some(chosen) => FinishedRun {
            run,
            ..chosen.clone()
        },
        None => FinishedRun {
            run,
            ..offline_run(skill, "")
        },
    }
}

/// Returns the run of a check that no worker finished.
fn offline_run(skill: &str, message: &str) -> FinishedRun {
    let run = Run {
        verdict: Verdict::Error,
        cause: Some(Cause::Offline),
        message: Some(scrub(message)),
        ..Run::blank(skill, clock::now())
    };
    FinishedRun::unattempted(run, Scrubbed::default())
}
