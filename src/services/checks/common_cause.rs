//! Works out what a failed check has in common with others.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::health::{CauseDetail, CommonCause};
use crate::outcome::{Cause, Verdict};
use crate::runner::FinishedRun;
use crate::secret::{Scrubbed, scrub};
use crate::skills::{Action, Skill};
use crate::workspace::Workspace;

/// The start of a message that says where a skill failed, which differs from skill to skill.
static PLACE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(\S+:\d+|step \d+):? ").expect("a fixed pattern"));

/// Returns the cause of a run that has not passed.
pub fn common_cause_of(workspace: &Workspace, finished: &FinishedRun) -> Option<CommonCause> {
    let run = &finished.run;
    let cause = run.cause?;
    if cause.verdict() == Verdict::Error {
        return Some(CommonCause {
            cause,
            host: String::new(),
            detail: CauseDetail::None,
        });
    }

    // Without a site, nothing shows that two skills have anything in common.
    let host = Some(workspace.authority_of(&run.skill)).filter(|host| !host.is_empty())?;
    let lost_element = workspace
        .skill(&run.skill)
        .and_then(|skill| element_of_failed_step(skill, finished));
    let detail = match (cause, lost_element) {
        (Cause::SiteDown | Cause::Blocked | Cause::Login, _) => CauseDetail::None,
        (Cause::Drift, Some(element)) => CauseDetail::Element(element),
        _ => CauseDetail::Message(scrub(PLACE.replace(run.message.as_ref()?, ""))),
    };
    Some(CommonCause {
        cause,
        host,
        detail,
    })
}

/// Returns the target of the step that failed, or the fields that it reads from a reply.
fn element_of_failed_step(skill: &Skill, finished: &FinishedRun) -> Option<Scrubbed> {
    let has_failed_at_step = finished.run.step.is_some();
    if !has_failed_at_step {
        return None;
    }

    let failed = finished.trace.steps.last()?;
    let (_verb, argument) = failed.text.split_once(": ")?;

    // The steps of a test are in its trace alone.
    let Some(planned) = skill
        .steps
        .iter()
        .find(|planned| planned.step.to_string() == failed.text)
    else {
        return Some(scrub(argument));
    };

    let element = match &planned.step.action {
        Action::Request(request) if !request.read.is_empty() => {
            format!("field {}", request.read.values().join(", "))
        }
        action => action
            .target()
            .map_or_else(|| argument.to_owned(), ToString::to_string),
    };
    Some(scrub(element))
}
