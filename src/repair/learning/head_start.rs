//! What search and the baseline can tell the doer, so that a repair begins at the break.

use crate::agent::{HeadStart, KnownStep};
use crate::diagnostic::{quoted, text_of};
use crate::repair::candidate::CandidateStep;
use crate::repair::job::Job;
use crate::repair::search::Summary;
use crate::runner::CaseRecording;
use crate::skills::Action;

const MAX_REFUSALS_SHOWN: usize = 3;

/// Returns the steps that got furthest in the search, and what is known of the one that fails.
pub fn head_start(job: &Job<'_>, summary: &Summary) -> HeadStart {
    let mut steps = summary.steps_before_failure(job.skill());

    // Any other step would only fail again, but an address that is gone still shows a page.
    if let Some(failing) = &summary.step
        && matches!(failing.step().action, Action::Open(_))
    {
        steps.push(failing.clone());
    }

    let mut findings = Vec::new();
    if let Some(failure) = summary.failure_of_step() {
        findings.push(format!("The route stops at {failure}"));
    }
    if let Some(element) = &summary.old_element {
        findings.push(format!(
            "That step's element used to be {}.",
            element.with_place()
        ));
    }
    let baseline = job.subject().baseline();
    if let Some(recording) = baseline.and_then(|baseline| baseline.cases.get(job.request.case)) {
        findings.extend(describe_baseline(recording, summary.step.as_ref()));
    }
    for reason in summary.refusals().take(MAX_REFUSALS_SHOWN) {
        findings.push(format!("Search: {reason}"));
    }

    HeadStart {
        steps: steps.iter().map(known_step).collect(),
        findings,
    }
}

fn known_step(step: &CandidateStep) -> KnownStep {
    match step.origin {
        Some(index) if !step.changed => KnownStep::Old(index),
        replaces => KnownStep::Changed {
            step: Box::new(step.step().clone()),
            replaces,
        },
    }
}

/// Describes what the failing step used to send, and what each step used to read.
fn describe_baseline(recording: &CaseRecording, failing: Option<&CandidateStep>) -> Vec<String> {
    let mut findings = Vec::new();
    let origin = failing.and_then(|step| step.origin);
    if let Some(observation) = origin.and_then(|origin| recording.steps.get(origin)) {
        let writes = observation
            .signatures
            .iter()
            .filter(|sent| sent.may_write && !sent.is_background);
        findings.extend(writes.map(|sent| format!("It used to send {}.", sent.endpoint())));
    }

    for (number, observation) in (1..).zip(&recording.steps) {
        if let Some(value) = &observation.value {
            findings.push(format!(
                "Step {number} used to read {}.",
                quoted(&text_of(value))
            ));
        }
    }
    findings
}
