//! The story that the demo tells. Each part is checked, so it cannot end well unless the product works.

use super::Shop;
use crate::alerts::Message;
use crate::daemon::{Round, once};
use crate::diagnostic::Diagnostic;
use crate::outcome::{Repair, Verdict};
use crate::pipeline::{Checked, Error, Pipeline};

pub enum Scene<'a> {
    Heading(&'a str),
    Check(&'a Checked),
    Repair(&'a Repair),
    Message(&'a Message),
    Remark(&'a str),
}

/// It gives the pipeline over the repaired files, or the check that went against the story.
pub async fn tour(
    pipeline: &Pipeline,
    shop: &Shop,
    show: &dyn Fn(Scene),
) -> Result<Result<Pipeline, Checked>, Error> {
    let show_checks = |round: &mut Round| {
        round.checks.sort_by(|a, b| a.run.skill.cmp(&b.run.skill));
        round
            .checks
            .iter()
            .for_each(|checked| show(Scene::Check(checked)));
    };
    let failure = |round: Round| {
        round
            .checks
            .into_iter()
            .find(|checked| !checked.run.verdict.passed())
    };

    show(Scene::Heading(
        "1. The shop works, so every check passes and nobody hears a thing",
    ));
    let mut healthy = once(pipeline, true).await?;
    show_checks(&mut healthy);
    if let Some(checked) = failure(healthy) {
        return Ok(Err(checked));
    }

    show(Scene::Heading(
        "2. The shop is redesigned: a button is renamed, and the price moves and loses its class",
    ));
    shop.redesign();
    let mut broken = once(pipeline, true).await?;
    show_checks(&mut broken);
    let letters = std::mem::take(&mut broken.letters);
    let failed = failure(broken).ok_or_else(|| Diagnostic::new("the redesign broke no skill"))?;
    let incident = pipeline
        .incident_of(&failed.run.skill)
        .await?
        .filter(|_| failed.run.verdict == Verdict::Fail);
    let Some(repair) = incident
        .as_ref()
        .and_then(|incident| incident.value.repair())
    else {
        return Ok(Err(failed));
    };

    show(Scene::Heading(
        "3. A repair is found without a model, and proven",
    ));
    show(Scene::Repair(repair));
    show(Scene::Heading(
        "4. The owner gets one email. With GitHub set up, it links to a pull request",
    ));
    letters
        .iter()
        .for_each(|letter| show(Scene::Message(letter)));

    show(Scene::Heading("5. The owner merges the repair"));
    repair.apply(&pipeline.workspace.root)?;
    for change in &repair.changes {
        show(Scene::Remark(&format!("applied to {}", change.path)));
    }

    show(Scene::Heading(
        "6. The next check passes, and the all-clear goes out",
    ));
    let merged = pipeline.reloaded(true).0;
    let mut mended = once(&merged, true).await?;
    show_checks(&mut mended);
    mended
        .letters
        .iter()
        .for_each(|letter| show(Scene::Message(letter)));
    Ok(failure(mended).map_or(Ok(merged), Err))
}
