//! Diagnoses a fault: has its evidence gathered and weighed, and adds hints for a person.

use serde_json::Value;

use super::failure::Failure;
use super::gather::FailureContext;
use super::rules::{Evidence, Finding, triage};
use crate::clock::format_elapsed;
use crate::locator::syntax::TextMatcher;
use crate::outcome::Cause;
use crate::runner::fault::Fault;
use crate::runner::phrases::is_challenge;
use crate::runner::site_client::SiteClient;
use crate::skills::{Action, PlannedStep};
use crate::template::Scope;

/// What a control's similarity to a target gains from having the same role.
const SAME_ROLE_BONUS: f64 = 0.3;

/// A control that is less similar than this is not offered as a hint.
const MIN_HINT_SIMILARITY: f64 = 0.3;

/// Finds the cause of a fault. `failed_step` is `None` if it was the contract that failed.
pub async fn diagnose(
    context: &FailureContext<'_>,
    fault: &Fault,
    failed_step: Option<&PlannedStep>,
) -> Failure {
    let evidence = context.gather_evidence(fault, failed_step).await;
    let finding = triage(fault, &evidence);
    let label = describe_fault(context.client, fault, failed_step, &evidence);
    let mut failure = Failure::new(context.skill, fault, &finding, failed_step, &label);

    if let Some(facts) = evidence.facts {
        failure.controls = facts.controls;
    }
    if let Some(response) = context.client.last_response() {
        failure.controls.extend(keys_in(response));
    }

    match fault {
        Fault::Missing if finding.cause == Cause::Drift => {
            if let Some(planned) = failed_step
                && let Some(control) = closest_control(planned, &failure.controls, context.scope)
            {
                failure.report.notes.push(("closest".into(), control));
            }
        }
        Fault::Late => {
            let help = "if the site or this machine is often this slow, raise `step_timeout`";
            failure.report = failure.report.help(help);
        }
        Fault::HostNotAllowed(host) => {
            let help = format!("if you trust it, add `hosts: [{host}]` to check.yaml");
            failure.report = failure.report.help(help);
        }
        _ => {}
    }
    failure
}

/// Finds the cause of a test's failure. The test's runner has its own words for the fault.
pub async fn find_cause(
    context: &FailureContext<'_>,
    fault: &Fault,
    failed_step: Option<&PlannedStep>,
) -> (Finding, Vec<String>) {
    let evidence = context.gather_evidence(fault, failed_step).await;
    let finding = triage(fault, &evidence);
    (
        finding,
        evidence
            .facts
            .map(|facts| facts.controls)
            .unwrap_or_default(),
    )
}

/// Diagnoses the fault of a step that had its full timeout.
///
/// If a missing element has appeared by now, the site is slow and has not changed.
pub async fn diagnose_after_full_timeout(
    context: &FailureContext<'_>,
    fault: &Fault,
    failed_step: Option<&PlannedStep>,
) -> Failure {
    let failure = diagnose(context, fault, failed_step).await;
    if matches!(fault, Fault::Missing)
        && failure.cause == Cause::Drift
        && let Some(planned) = failed_step
        && has_appeared(context, &planned.step.action).await
    {
        return diagnose(context, &Fault::Late, failed_step).await;
    }
    failure
}

/// Returns whether all that an action needs is known to be on the page now.
async fn has_appeared(context: &FailureContext<'_>, action: &Action) -> bool {
    // These two have a second target, or an option, which may be what is missing.
    if matches!(action, Action::Drag(..) | Action::Select(..)) {
        return false;
    }
    let Some(target) = action.target() else {
        return false;
    };

    let matches = context.client.find(target, context.scope).await;
    matches.is_ok_and(|matches| matches.len() == 1)
}

/// Returns whether the page is a CAPTCHA or a bot wall.
pub async fn shows_challenge(client: &SiteClient) -> bool {
    let Some(page) = &client.page else {
        return false;
    };
    let status = page.document().and_then(|document| document.status);
    let facts = page.facts().await;
    facts.is_ok_and(|facts| is_challenge(&facts, status))
}

/// Describes a fault with the page and the timeout, where those help.
fn describe_fault(
    client: &SiteClient,
    fault: &Fault,
    failed_step: Option<&PlannedStep>,
    evidence: &Evidence,
) -> String {
    let timeout = match failed_step {
        Some(planned) => format_elapsed(client.timeout_of(&planned.step)),
        None => format_elapsed(client.step_timeout),
    };
    let page = match evidence.page_status() {
        Some(status @ 400..500) => format!("{} ({status})", client.relative_url()),
        _ => client.relative_url(),
    };

    match fault {
        Fault::Missing | Fault::Unready(_) | Fault::StillThere => {
            format!("{fault} after {timeout} on {page}")
        }
        Fault::Late => format!("{fault} of {timeout} on {page}"),
        Fault::Ambiguous { .. } | Fault::Hung => format!("{fault} on {page}"),
        _ => fault.to_string(),
    }
}

/// Returns the control that is most like a step's target.
///
/// This is a hint for a person, by words alone. A repair weighs far more.
fn closest_control(planned: &PlannedStep, controls: &[String], scope: &Scope) -> Option<String> {
    let part = planned.step.action.target()?.last();
    if part.is_selector() {
        return None;
    }
    let Some(TextMatcher::Quoted(name)) = &part.name else {
        return None;
    };
    let name = scope.text(name).ok()?.to_lowercase();

    let (closest, _) = controls
        .iter()
        .map(|control| (control, similarity(control, &part.kind, &name)))
        .filter(|(_, score)| *score >= MIN_HINT_SIMILARITY)
        .max_by(|(_, left), (_, right)| left.total_cmp(right))?;
    Some(closest.clone())
}

/// Compares a control, such as `button "Save"`, with a role and a lowercase name.
fn similarity(control: &str, role: &str, name: &str) -> f64 {
    let (control_role, quoted_name) = control.split_once(' ').unwrap_or((control, ""));
    let control_name = quoted_name.trim_matches('"').to_lowercase();

    let mut score = strsim::sorensen_dice(name, &control_name);
    if control_role == role {
        score += SAME_ROLE_BONUS;
    }
    score
}

/// Returns the keys in a response at any depth. Of a list, only the first item is looked at.
fn keys_in(response: &Value) -> Vec<String> {
    match response {
        Value::Array(items) => items.first().map(keys_in).unwrap_or_default(),
        Value::Object(fields) => {
            let mut keys = Vec::new();
            for (key, value) in fields {
                keys.push(key.clone());
                keys.extend(keys_in(value));
            }
            keys
        }
        _ => Vec::new(),
    }
}
