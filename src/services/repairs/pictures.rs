//! Saves the pictures that a search has taken, in the search's own evidence folder.

use crate::outcome::evidence_files::element_picture;
use crate::outcome::{Repair, RepairOutcome, RepairReport, Suggestion};
use crate::records::{EvidenceFiles, ReferenceScreenshots};
use crate::secret::Scrubbed;

/// Saves a report's pictures, and uploads all that is in the folder.
///
/// `reference` are the screenshots of a check that passed with the old route, if there are any.
pub(super) async fn save_pictures(
    evidence: EvidenceFiles<'_>,
    folder: &str,
    report: &mut RepairReport,
    reference: Option<&ReferenceScreenshots>,
) {
    let pictures = std::mem::take(&mut report.pictures);
    for picture in &pictures {
        if let Err(error) = evidence.write(folder, &picture.name, &picture.png).await {
            tracing::warn!("{} was not kept: {error}", picture.name);
        }
    }

    if !pictures.is_empty() {
        if let RepairOutcome::Repaired(repair) = &mut report.result {
            add_old_pictures(evidence, folder, repair, reference).await;
        } else if let Some(suggestion) = &mut report.suggestion {
            *suggestion = Scrubbed::new(&Suggestion {
                evidence: Some(folder.to_owned()),
                ..Suggestion::clone(suggestion)
            });
        }
    }

    if evidence.folder_path(folder).exists() {
        evidence.upload(folder).await;
    }
}

/// Copies the picture of each changed step's old element, which the next good check would replace.
async fn add_old_pictures(
    evidence: EvidenceFiles<'_>,
    folder: &str,
    repair: &mut Repair,
    reference: Option<&ReferenceScreenshots>,
) {
    let mut steps = repair.steps.clone().into_inner();
    for step in &mut steps {
        let (Some(position), Some(reference)) = (step.position, reference) else {
            continue;
        };
        let name = element_picture(position);
        let copy = format!("old-{name}");
        if let Some(png) = evidence.read(&reference.run, &name).await
            && evidence.write(folder, &copy, &png).await.is_ok()
        {
            step.old_picture = Some(copy);
        }
    }

    let mut proof = repair.proof.clone().into_inner();
    proof.evidence = Some(folder.to_owned());
    repair.steps = Scrubbed::new(&steps);
    repair.proof = Scrubbed::new(&proof);
}
