//! The demo's six steps. Each is a real round of checks or follows from one, so the walkthrough
//! completes only if the product works.

use super::shop::Shop;
use crate::alerts::Message;
use crate::daemon::{Round, Selection, run_round};
use crate::diagnostic::Diagnostic;
use crate::outcome::{Cause, Repair, Run, Verdict};
use crate::records::RunRecord;
use crate::services::{ServiceError, Services};

/// Something for the front end to show.
pub enum DemoEvent<'a> {
    Heading(&'a str),
    Check(&'a RunRecord),
    Repair(&'a Repair),
    Message(&'a Message),
    Note(&'a str),
}

/// How the walkthrough ended.
pub enum Ending {
    /// Every step went as planned. This holds the services over the repaired files.
    Completed(Box<Services>),

    /// A check failed that should have passed, or its failure was not repaired.
    CheckFailed(Option<Cause>),
}

pub async fn run_walkthrough(
    services: &Services,
    shop: &Shop,
    show: &dyn Fn(DemoEvent),
) -> Result<Ending, ServiceError> {
    show(DemoEvent::Heading(
        "1. The shop works, so every check passes and nobody hears a thing",
    ));
    let healthy_round = check_all(services, show).await?;
    if let Some(failure) = first_failure(&healthy_round) {
        return Ok(Ending::CheckFailed(failure.cause));
    }

    show(DemoEvent::Heading(
        "2. The shop is redesigned: a button is renamed, and the price moves and loses its class",
    ));
    shop.toggle_redesign();
    let broken_round = check_all(services, show).await?;
    let Some(failure) = first_failure(&broken_round) else {
        return Err(Diagnostic::new("the redesign broke no skill").into());
    };
    let Some(repair) = find_repair(services, failure).await? else {
        return Ok(Ending::CheckFailed(failure.cause));
    };

    show(DemoEvent::Heading(
        "3. A repair is found without a model, and proven",
    ));
    show(DemoEvent::Repair(&repair));

    show(DemoEvent::Heading(
        "4. The owner gets one email. With GitHub set up, it links to a pull request",
    ));
    for message in &broken_round.delivered {
        show(DemoEvent::Message(message));
    }

    show(DemoEvent::Heading("5. The owner merges the repair"));
    repair.apply(&services.workspace().root)?;
    for change in &repair.changes {
        show(DemoEvent::Note(&format!("applied to {}", change.path)));
    }

    show(DemoEvent::Heading(
        "6. The next check passes, and the all-clear goes out",
    ));
    let (repaired_services, _mistakes) = services.reloaded_with_working_channels();
    let repaired_round = check_all(&repaired_services, show).await?;
    for message in &repaired_round.delivered {
        show(DemoEvent::Message(message));
    }

    match first_failure(&repaired_round) {
        Some(failure) => Ok(Ending::CheckFailed(failure.cause)),
        None => Ok(Ending::Completed(Box::new(repaired_services))),
    }
}

/// Runs a round over every skill, and shows its checks in the order of the skills' ids.
async fn check_all(services: &Services, show: &dyn Fn(DemoEvent)) -> Result<Round, ServiceError> {
    let mut round = run_round(services, Selection::All).await?;
    round.checks.sort_by_key(|check| check.run.skill.clone());

    for check in &round.checks {
        show(DemoEvent::Check(check));
    }
    Ok(round)
}

fn first_failure(round: &Round) -> Option<&Run> {
    round
        .checks
        .iter()
        .map(|check| &check.run)
        .find(|run| !run.verdict.passed())
}

/// Returns the repair that a round found for its failed run.
async fn find_repair(services: &Services, failure: &Run) -> Result<Option<Repair>, ServiceError> {
    let incidents = services.records().incidents();
    let incident = incidents.open_for(&failure.skill).await?;

    // An error is a problem on our side, and not the redesign.
    if failure.verdict != Verdict::Fail {
        return Ok(None);
    }
    Ok(incident.and_then(|incident| incident.value.repair().cloned()))
}
