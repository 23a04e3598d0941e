//! Diagnoses a fault: has its evidence gathered and weighed, and adds hints for a person.

use std::time::Duration;

use itertools::Itertools;
use serde_json::Value;
use tokio::time::Instant;

use super::failure::Failure;
use super::gather::FailureContext;
use super::rules::{Evidence, Finding, triage};
use crate::browser::ElementHandle;
use crate::clock::format_elapsed;
use crate::diagnostic::quoted;
use crate::locator::syntax::TextMatcher;
use crate::outcome::Cause;
use crate::runner::fault::Fault;
use crate::runner::phrases::is_challenge;
use crate::runner::query::to_query;
use crate::runner::site_client::SiteClient;
use crate::skills::{Action, Expectation, PlannedStep};
use crate::template::Scope;

/// What a control's similarity to a target gains from having the same role.
const SAME_ROLE_BONUS: f64 = 0.3;

/// A control that is less similar than this is not offered as a hint.
const MIN_HINT_SIMILARITY: f64 = 0.3;

/// After its timeout, a missing element is looked for at least this long, to tell slow from gone.
const MIN_GRACE: Duration = Duration::from_millis(1500);

/// Finds the cause of a fault. `failed_step` is `None` if it was the contract that failed.
pub async fn diagnose(
    context: &FailureContext<'_>,
    fault: &Fault,
    failed_step: Option<&PlannedStep>,
) -> Failure {
    let evidence = context.gather_evidence(fault, failed_step).await;
    let finding = triage(fault, &evidence);
    let label = describe_fault(context, fault, failed_step, &evidence);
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
        Fault::Unmet { span, .. } => {
            if let Some(text) = closest_text(context, span).await {
                failure.message += &format!("; the closest text is {}", quoted(&text));
                failure.report.notes.push(("closest".into(), quoted(&text)));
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

    if failure.cause.is_repairable()
        && let Some(host) = host_of_passed_over_tab(context.client)
    {
        let note = format!(
            "a tab on {host} was passed over; if the route belongs there, add `hosts: [{host}]` to check.yaml"
        );
        failure.report.notes.push(("note".into(), note));
    }
    failure
}

fn host_of_passed_over_tab(client: &SiteClient) -> Option<String> {
    let tabs = client.page.as_ref()?.tabs();
    let passed_over = tabs
        .iter()
        .filter(|tab| tab.is_passed_over && tabs.len() > 1);
    passed_over
        .filter_map(|tab| url::Url::parse(&tab.url).ok())
        .find_map(|url| url.host_str().map(String::from))
}

/// Returns the text on the page that is most like that of the `see` at this place in the contract.
async fn closest_text(
    context: &FailureContext<'_>,
    span: &std::ops::Range<usize>,
) -> Option<String> {
    let cases = context.skill.contract().all_cases();
    let unmet = cases
        .iter()
        .flat_map(|case| &case.expect)
        .find(|expectation| expectation.span == *span)?;
    let Expectation::See(wanted) = &unmet.value else {
        return None;
    };
    if context.scope.holds_secret(wanted) {
        return None;
    }

    let wanted = context.scope.text(wanted).ok()?.to_lowercase();
    let pieces = context.client.page.as_ref()?.seen_pieces().await.ok()?;
    let (closest, _) = pieces
        .iter()
        // A piece that has the text itself is hidden by what is around it.
        .filter(|piece| !piece.to_lowercase().contains(&wanted))
        .flat_map(|piece| passages_like(piece, &wanted))
        .map(|passage| {
            let score = strsim::sorensen_dice(&wanted, &passage.to_lowercase());
            (passage, score)
        })
        .filter(|(_, score)| *score >= MIN_HINT_SIMILARITY)
        .max_by(|(_, left), (_, right)| left.total_cmp(right))?;
    Some(closest)
}

/// Returns a short piece whole, and of a long one each run of a few more words than `wanted` has.
fn passages_like(piece: &str, wanted: &str) -> Vec<String> {
    let length = 2 * wanted.split_whitespace().count() + 1;
    let words = piece.split_whitespace().collect_vec();
    if words.len() <= length {
        return vec![piece.to_owned()];
    }
    words.windows(length).map(|run| run.join(" ")).collect()
}

/// Gives the missing element of a step some more time, and more still on a page that is loading.
pub async fn wait_for_late_element(context: &FailureContext<'_>, planned: &PlannedStep) {
    let Some(page) = &context.client.page else {
        return;
    };
    let timeout = context.client.timeout_of(&planned.step);

    let started = Instant::now();
    while !has_appeared(context, &planned.step.action).await {
        let is_loading = page.shows_loading_sign().await.unwrap_or(false);
        let grace = if is_loading { timeout } else { timeout / 4 };
        if started.elapsed() > grace.max(MIN_GRACE) {
            return;
        }
        page.next_change().await;
    }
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
    let mut matches = matches.unwrap_or_default();
    if !action.interacts() && context.client.test.is_none() {
        matches = ElementHandle::keep_seen(
            &matches,
            &to_query(target, context.scope).unwrap_or_default(),
        )
        .await
        .unwrap_or_default();
    }
    let reads_list = matches!(action, Action::Read(read) if read.all);
    matches.len() == 1 || (reads_list && !matches.is_empty())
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
    context: &FailureContext<'_>,
    fault: &Fault,
    failed_step: Option<&PlannedStep>,
    evidence: &Evidence,
) -> String {
    let client = context.client;
    let timeout = match failed_step {
        Some(planned) => format_elapsed(client.timeout_of(&planned.step)),
        None => format_elapsed(client.step_timeout),
    };
    let page = match evidence.page_status() {
        Some(status @ 400..500) => format!("{} ({status})", client.relative_url()),
        _ => client.relative_url(),
    };

    // Such a step has not waited out its timeout.
    let is_known_to_be_missing = failed_step.is_some_and(|planned| {
        let drifts = &context.run_context.confirmed_drifts;
        drifts
            .pages_without(&client.site, &planned.step)
            .contains(&client.relative_url())
    });

    match fault {
        Fault::Missing if is_known_to_be_missing => format!("{fault} on {page}"),
        Fault::Missing | Fault::MissingPart(_) | Fault::Unready(_) | Fault::StillThere => {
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
