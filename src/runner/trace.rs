//! Summarises an execution: as a trace for people, and as a recording for the baseline.

use itertools::Itertools;

use super::baseline::CaseRecording;
use super::effects::add_effects;
use super::evidence::EvidenceWriter;
use super::exchanges::{describe_exchange, is_call};
use super::fault::Fault;
use super::har::har_of;
use super::site_client::SiteClient;
use super::steps::log::StepLog;
use super::writes::action_log::ActionLog;
use super::writes::progress::accepted_writes;
use crate::browser::{Exchange, ResourceType};
use crate::diagnostic::quoted;
use crate::outcome::Trace;
use crate::outcome::evidence_files::{CONSOLE_LOG, NETWORK_LOG};
use crate::secret::{scrub, scrub_also};
use crate::template::Scope;

/// A trace keeps this many console errors, and as many failed requests.
pub const MAX_TRACE_LINES: usize = 30;

const MAX_LINE_LENGTH: usize = 2000;

/// A recording keeps this many endpoints in each of its lists.
const MAX_ENDPOINTS: usize = 200;

/// Returns the steps that were taken, the current URL, and the latest errors.
pub fn trace(client: &SiteClient, steps: &StepLog) -> Trace {
    let mut console_errors = Vec::new();
    if let Some(page) = &client.page {
        let notices = page.notices();
        console_errors.extend(notices.console_errors);
        console_errors.extend(notices.exceptions);
    }
    console_errors.sort_by_key(|(action, _)| *action);

    let failed_requests = client.exchanges(Exchange::has_failed);
    Trace {
        steps: steps.traced.clone(),
        page: client.url().map(String::from),
        console_errors: latest_lines(console_errors.into_iter().map(|(_, text)| text)),
        failed_requests: latest_lines(failed_requests.iter().map(describe_exchange)),
        ..Trace::default()
    }
}

/// Saves the network, the console and any pictures of an attempt that has failed, and gives each
/// step its part of them. `cookies` are hidden along with the secrets.
pub fn save_trace_of_failure(
    client: &SiteClient,
    steps: &mut StepLog,
    evidence: &mut EvidenceWriter<'_>,
    cookies: &[String],
) -> Result<(), Fault> {
    let exchanges = client.exchanges(|_| true);
    let console = console_lines(client);

    let actions_after = steps
        .actions_before
        .iter()
        .skip(1)
        .chain([&client.latest_action]);
    for ((step, before), after) in steps
        .traced
        .iter_mut()
        .zip(&steps.actions_before)
        .zip(actions_after)
    {
        let is_own = |action: usize| *before < action && action <= *after;
        let requests = exchanges.iter().filter(|exchange| {
            is_own(exchange.action) && (is_call(exchange.kind) || exchange.has_failed())
        });
        let lines = console.iter().filter(|(action, _)| is_own(*action));

        step.details.requests = latest_lines(requests.map(describe_exchange));
        step.details.console = latest_lines(lines.map(|(_, line)| line.clone()));
    }

    if !exchanges.is_empty() {
        evidence.save_file(NETWORK_LOG, har_of(&exchanges, cookies).as_bytes())?;
    }
    if !console.is_empty() {
        let text = console.iter().map(|(_, line)| line).join("\n");
        evidence.save_file(CONSOLE_LOG, scrub_also(&text, cookies).as_bytes())?;
    }
    match steps.pictures.take() {
        Some(pictures) => pictures.save(evidence, &mut steps.traced, cookies),
        None => Ok(()),
    }
}

/// Returns all that the console has shown if that was kept, and otherwise its errors.
fn console_lines(client: &SiteClient) -> Vec<(usize, String)> {
    let notices = client
        .page
        .as_ref()
        .map(|page| page.notices())
        .unwrap_or_default();
    if !notices.console_log.is_empty() {
        return notices.console_log;
    }
    let errors = notices.console_errors.into_iter().chain(notices.exceptions);
    errors.sorted_by_key(|(action, _)| *action).collect()
}

/// Returns the last few lines. Each is scrubbed before it is cut, so no half of a secret is left.
fn latest_lines(lines: impl Iterator<Item = String>) -> Vec<String> {
    lines
        .tail(MAX_TRACE_LINES)
        .map(|line| scrub(line).chars().take(MAX_LINE_LENGTH).collect())
        .collect()
}

/// Returns the failed requests, console errors and dismissed dialogs, each with its action number.
pub fn page_errors(client: &SiteClient) -> Vec<(usize, String)> {
    let notices = client
        .page
        .as_ref()
        .map(|page| page.notices())
        .unwrap_or_default();

    let mut errors = Vec::new();
    let failed =
        client.exchanges(|exchange| exchange.has_failed() && exchange.kind != ResourceType::Other);
    for exchange in failed {
        errors.push((exchange.action, describe_exchange(&exchange)));
    }

    let labelled_notices = [
        ("console error", notices.console_errors),
        ("uncaught", notices.exceptions),
        ("a dialog was dismissed", notices.dismissed_dialogs),
    ];
    for (label, notices) in labelled_notices {
        for (action, text) in notices {
            errors.push((action, format!("{label}: {}", quoted(&text))));
        }
    }

    errors.sort_by_key(|(action, _)| *action);
    errors
}

/// Returns all that an execution has seen so far.
pub fn recording(
    client: &SiteClient,
    scope: &Scope,
    steps: &StepLog,
    actions: &ActionLog,
) -> CaseRecording {
    let exchanges = client.exchanges(|exchange| exchange.kind != ResourceType::Other);

    let mut observations = steps.observations.clone();
    add_effects(&mut observations, client, actions);

    let background = distinct_endpoints(client, &exchanges, |exchange| {
        !exchange.is_page && (exchange.has_failed() || exchange.is_long_running())
    });
    let writes = distinct_endpoints(client, &exchanges, |exchange| {
        exchange.is_write() && actions.is_before_commit(exchange.action)
    });

    CaseRecording {
        inputs: scope.inputs_and_variables(),
        run_id: scope.run_id.clone(),
        outputs: scope.outputs.clone(),
        steps: observations,
        final_page: steps.final_page.clone(),
        background,
        writes,
        accepted_writes: Some(accepted_writes(client, actions, &scope.run_id)),
        ..CaseRecording::default()
    }
}

fn distinct_endpoints(
    client: &SiteClient,
    exchanges: &[Exchange],
    is_wanted: impl Fn(&Exchange) -> bool,
) -> Vec<String> {
    exchanges
        .iter()
        .filter(|exchange| is_wanted(exchange))
        .map(|exchange| client.endpoint(exchange))
        .unique()
        .take(MAX_ENDPOINTS)
        .collect()
}
