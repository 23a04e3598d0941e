//! The result of `heal`, `learn` and `optimize`.

use serde::Serialize;

use crate::health::ProposalState;
use crate::outcome::{Aim, Proof, Proposal, Repair, RepairReport, StepChange, Study, Suggestion};
use crate::secret::Scrubbed;
use crate::workspace::Workspace;

/// What a search for a change came to, and what became of its proposal.
#[derive(Serialize)]
pub struct ChangeResponse<'a> {
    pub skill: &'a str,
    pub environment: Option<&'a str>,
    pub result: &'static str,
    pub by: Option<&'static str>,
    pub reason: Option<Scrubbed>,
    pub diff: Option<Scrubbed>,
    pub trials: usize,
    pub model_calls: u64,
    /// It starts at 0. The front end sets it, since only that knows when the request began.
    pub duration_ms: u64,
    pub proposal: Option<Proposal>,
    pub proof: Option<&'a Scrubbed<Proof>>,
    pub steps: Option<&'a Scrubbed<Vec<StepChange>>>,
    pub suggestion: Option<&'a Scrubbed<Suggestion>>,
    pub study: Option<&'a Scrubbed<Study>>,
}

impl<'a> ChangeResponse<'a> {
    pub fn new(
        workspace: &'a Workspace,
        skill: &'a str,
        aim: Aim,
        report: &'a RepairReport,
        proposal: Option<&ProposalState>,
    ) -> Self {
        let change = report.result.repair();
        let reason = report
            .result
            .reason()
            .or(proposal.and_then(ProposalState::obstacle));

        Self {
            skill,
            environment: workspace.environment(),
            result: report.result.name(aim),
            by: change.map(Repair::found_by),
            reason: reason.cloned(),
            diff: change.map(Repair::diff),
            trials: report.trials,
            model_calls: report.study.as_ref().map_or(0, |study| study.spend.calls),
            duration_ms: 0,
            proposal: proposal.and_then(ProposalState::proposal).cloned(),
            proof: change.map(|change| &change.proof),
            steps: change.map(|change| &change.steps),
            suggestion: report.suggestion.as_ref(),
            study: report.study.as_ref(),
        }
    }
}
