//! What is done with a change that a command or an agent asked for, and the answer that they get.

use serde::Serialize;

use super::{Checked, Error, Pipeline};
use crate::health::ProposalState;
use crate::outcome::{Aim, Proof, Proposal, Repair, RepairReport, Study};
use crate::secret::Scrubbed;

#[derive(Clone, Copy, clap::Args)]
pub struct Delivery {
    /// Write a proven change to the skill's files
    #[arg(long)]
    pub apply: bool,
    /// Open a pull request for it, or write a patch when GitHub is not set up
    #[arg(long)]
    pub propose: bool,
}

#[derive(Serialize)]
pub struct ChangeAnswer<'a> {
    pub skill: &'a str,
    pub result: &'static str,
    pub by: Option<&'static str>,
    pub reason: Option<Scrubbed>,
    pub diff: Option<Scrubbed>,
    pub trials: usize,
    pub model_calls: u64,
    /// For the caller to fill in.
    pub duration_ms: u64,
    pub proposal: Option<Proposal>,
    pub proof: Option<&'a Scrubbed<Proof>>,
    pub study: Option<&'a Scrubbed<Study>>,
}

impl Pipeline {
    /// `failure` is what a repair mends.
    pub async fn hand_over<'a>(
        &self,
        skill: &'a str,
        aim: Aim,
        healing: &'a RepairReport,
        failure: Option<&Checked>,
        delivery: Delivery,
    ) -> Result<ChangeAnswer<'a>, Error> {
        let repair = healing.result.repair();
        let offer = match repair.filter(|_| delivery.propose) {
            Some(repair) => Some(self.propose(failure, repair).await?),
            None => None,
        };
        repair
            .filter(|_| delivery.apply)
            .map(|repair| repair.apply(&self.workspace.root))
            .transpose()?;
        Ok(ChangeAnswer {
            skill,
            result: healing.result.name(aim),
            by: repair.map(Repair::by),
            reason: healing
                .result
                .reason()
                .or(offer.as_ref().and_then(ProposalState::obstacle))
                .cloned(),
            diff: repair.map(Repair::diff),
            trials: healing.trials,
            model_calls: healing.study.as_ref().map_or(0, |study| study.spend.calls),
            duration_ms: 0,
            proposal: offer.as_ref().and_then(ProposalState::proposal).cloned(),
            proof: repair.map(|repair| &repair.proof),
            study: healing.study.as_ref(),
        })
    }
}
