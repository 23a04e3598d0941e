//! A candidate goes through the proof, and then through the review.

use super::candidate::Candidate;
use super::new_guide;
use super::notes::Notes;
use super::route_learner::RouteLearner;
use crate::agent::review::{self, Objection};
use crate::outcome::{Aim, Proof, Repair};
use crate::repair::lab::Rejection;
use crate::repair::proof::prove_improvement;
use crate::repair::{repair, search};
use crate::runner::Site;
use crate::secret::Scrubbed;

impl RouteLearner<'_> {
    pub(super) async fn graduate(
        &self,
        candidate: Candidate,
        notes: &Notes,
    ) -> Result<Repair, Rejection> {
        let (lab, job, old) = (self.lab, self.job, self.job.patient.skill);
        let mut repair = match candidate {
            Candidate::Mended(draft) => {
                // A maintainer may ask for more than the smallest change that passes.
                let doubtful = if self.model_help.request.is_some() {
                    0
                } else {
                    draft.0.len()
                };
                repair::proven(
                    lab,
                    job,
                    search::cut_down(lab, job.patient, draft, doubtful).await?,
                )
                .await?
            }
            Candidate::Whole {
                skill,
                change,
                measured,
            } => {
                let gains = measured.map(|measured| measured.gains).unwrap_or_default();
                let proof = Proof {
                    gains,
                    ..prove_improvement(lab, job, &skill).await?
                };
                let guide = (job.aim == Aim::Learn && old.files.guide.is_none())
                    .then(|| new_guide::of_route(&skill, notes));
                self.offering([change].into_iter().chain(guide).collect(), &proof)
            }
        };
        repair.changes.extend(notes.changes(&old.files));
        self.reviewed(repair).await
    }

    pub(super) fn offering(&self, changes: Vec<crate::outcome::Change>, proof: &Proof) -> Repair {
        let skill = self.job.patient.skill.id().to_owned();
        Repair {
            aim: self.job.aim,
            skill,
            changes,
            steps: Scrubbed::default(),
            proof: Scrubbed::new(proof),
            study: None,
        }
    }

    /// A rejection is final: asking again until the reviewer agrees would be no review.
    pub(super) async fn reviewed(&self, mut repair: Repair) -> Result<Repair, Rejection> {
        let skill = self.job.patient.skill;
        (self.lab.progress)("reviewing what was learned");
        let scope = skill.scope(
            &self.job.run_context.vault,
            &skill.contract().every_case()[0],
        );
        let site = scope
            .and_then(|scope| Site::of(skill, &scope))
            .map_err(crate::runner::Fault::from)?;
        match review::changes(
            self.model_help.agent_context,
            &skill.contract().goal,
            &site,
            &repair.changes,
        )
        .await
        {
            Ok(()) => {}
            Err(Objection::Model(error)) => return Err(error.into()),
            Err(objection) => {
                return Err(Rejection::outright(format!(
                    "a change passed its proof, but {objection}"
                )));
            }
        }
        let mut proof = repair.proof.into_inner();
        let approved = self.lab.approved_writes().into_iter();
        proof.caveats.extend(approved.map(|write| format!("The model's attempts sent {write}, which the old route never did. A model reviewed and approved that write.")));
        repair.proof = Scrubbed::new(&proof);
        Ok(repair)
    }
}
