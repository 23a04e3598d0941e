//! Works out from the traffic whether an execution has written to its site, and how far it got.

use itertools::Itertools;

use super::action_log::ActionLog;
use super::typed_text::carries;
use crate::browser::{Exchange, ResourceType};
use crate::locator::control_words::{dangers_in_url, has_phrase_from, is_irreversible};
use crate::runner::baseline::AcceptedWrite;
use crate::runner::exchanges::is_call;
use crate::runner::signature::is_graphql_query;
use crate::runner::site_client::SiteClient;
use crate::skills::Step;

/// How far a failed run got with making its record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteProgress {
    NotStarted,

    /// The site accepted a write, but that may have been a search or one page of a longer form.
    Partial,

    Complete,
}

/// Returns the distinct writes that the site accepted after any sign-in, in order.
///
/// A host outside the skill's own may be the site's API, or a third party such as analytics. A
/// write to it counts if it carries the run's id. It also counts if it carries what the route
/// typed, and its action sent no write to the site itself.
pub fn accepted_writes(
    client: &SiteClient,
    actions: &ActionLog,
    run_id: &str,
) -> Vec<AcceptedWrite> {
    let sign_in = actions.sign_in_action(client);
    let mut sent = client.exchanges(|exchange| {
        is_call(exchange.kind)
            && exchange.is_write()
            && !is_graphql_query(&exchange.payload)
            && exchange.caused_by_action
            && exchange.action > sign_in
    });
    sent.sort_by_key(|exchange| exchange.action);

    let is_own_write = |exchange: &Exchange| {
        if client.site.owns(&exchange.url) || carries(&exchange.payload, run_id) {
            return true;
        }
        let action_wrote_to_site = sent
            .iter()
            .any(|other| other.action == exchange.action && client.site.owns(&other.url));
        !action_wrote_to_site && actions.typed_texts.any_is_in_body(exchange, sign_in)
    };

    let mut writes = Vec::new();
    for exchange in &sent {
        if !exchange.was_accepted() || !is_own_write(exchange) {
            continue;
        }

        let write = AcceptedWrite {
            action: exchange.action,
            endpoint: without_ids(&client.endpoint(exchange), run_id),
            was_redirected: exchange.status.is_some_and(|status| status >= 300),
        };
        if !writes.contains(&write) {
            writes.push(write);
        }
    }
    writes
}

/// Replaces each segment of an endpoint that has a digit or the run's id with `*`.
fn without_ids(endpoint: &str, run_id: &str) -> String {
    let is_id = |segment: &str| {
        segment.contains(run_id) || segment.chars().any(|character| character.is_ascii_digit())
    };
    endpoint
        .split('/')
        .map(|segment| if is_id(segment) { "*" } else { segment })
        .join("/")
}

/// Returns how far a run with these accepted `writes` got.
///
/// `baseline_writes` are those of a passing run. `steps_left` are the steps that the run would
/// still have taken.
pub fn write_progress<'a>(
    writes: &[AcceptedWrite],
    baseline_writes: Option<&[AcceptedWrite]>,
    actions: &ActionLog,
    steps_left: impl Iterator<Item = &'a Step>,
) -> WriteProgress {
    if writes.is_empty() {
        return WriteProgress::NotStarted;
    }

    let is_complete = match baseline_writes {
        Some(expected) if !expected.is_empty() => includes_last_writes(writes, expected),
        _ => last_possible_writer_wrote(writes, actions, steps_left),
    };
    let is_search = |write: &AcceptedWrite| has_phrase_from(&write.endpoint, "search");
    if is_complete {
        WriteProgress::Complete
    } else if writes.iter().all(is_search) {
        WriteProgress::NotStarted
    } else {
        WriteProgress::Partial
    }
}

/// Returns whether `writes` got as far as the last action that wrote in a passing run.
///
/// Writes are counted, because some sites send every form and query to one endpoint.
fn includes_last_writes(writes: &[AcceptedWrite], expected: &[AcceptedWrite]) -> bool {
    let last_action = expected.last().map(|write| write.action);
    expected
        .iter()
        .filter(|write| Some(write.action) == last_action)
        .all(|write| count_like(write, writes) >= count_like(write, expected))
}

fn count_like(wanted: &AcceptedWrite, writes: &[AcceptedWrite]) -> usize {
    writes.iter().filter(|write| write.is_like(wanted)).count()
}

/// Returns whether the route's last step that may write was reached, and sent one of `writes`.
///
/// With no passing run to compare with, only that step is known not to lead up to a later write.
fn last_possible_writer_wrote<'a>(
    writes: &[AcceptedWrite],
    actions: &ActionLog,
    mut steps_left: impl Iterator<Item = &'a Step>,
) -> bool {
    if steps_left.any(|step| step.action.may_write()) {
        return false;
    }
    let Some(last_writer) = actions.possible_writers().next_back() else {
        return false;
    };
    writes.iter().any(|write| write.action == last_writer)
}

/// Returns whether anything went out that may have made a change, on whichever host and whatever
/// the response was. A caller's job is not repeated after that.
pub fn has_sent_a_write(client: &SiteClient, actions: &ActionLog) -> bool {
    client.http.has_begun_a_write
        || may_have_written_since(client, actions, 0)
        || has_sent_a_beacon(client, actions)
}

/// Returns whether an action such as a click sent a beacon, or any beacon carried typed text.
///
/// A beacon to another host usually counts a visit, but that host may be the site's API.
fn has_sent_a_beacon(client: &SiteClient, actions: &ActionLog) -> bool {
    let writers: Vec<usize> = actions.possible_writers().collect();
    let beacons = client.exchanges(|exchange| exchange.kind == ResourceType::Beacon);

    beacons.iter().any(|beacon| {
        let is_from_writer = beacon.caused_by_action && writers.contains(&beacon.action);
        is_from_writer || actions.typed_texts.any_is_in_body(beacon, 0)
    })
}

/// Returns whether anything that may have changed the site went out after the action `since`.
pub fn may_have_written_since(client: &SiteClient, actions: &ActionLog, since: usize) -> bool {
    let writers: Vec<usize> = actions
        .possible_writers()
        .filter(|&number| number > since)
        .collect();

    // A write over a socket cannot be told from a query, and what a worker sends is not seen.
    if let Some(page) = &client.page {
        let messages = page.socket_messages();
        if messages.iter().any(|message| message.action > since) {
            return true;
        }
        if page.has_workers() && !writers.is_empty() {
            return true;
        }
    }

    let may_change_site = |exchange: &Exchange| {
        let is_from_writer = exchange.caused_by_action && writers.contains(&exchange.action);
        match exchange.kind {
            ResourceType::Document | ResourceType::Fetch => {
                exchange.is_write() || (is_from_writer && names_a_change(exchange.url.path()))
            }
            ResourceType::Beacon => is_from_writer && client.site.owns(&exchange.url),
            ResourceType::Script | ResourceType::Other => false,
        }
    };
    let changes = client.exchanges(|exchange| exchange.action > since && may_change_site(exchange));
    !changes.is_empty()
}

/// Returns whether a path names a change. Some sites save with a GET, as in `/cart/add?id=7`.
fn names_a_change(path: &str) -> bool {
    has_phrase_from(path, "change") || is_irreversible(&dangers_in_url(path))
}

/// Returns a write of the latest action that the site refused, unless it accepted another.
pub fn refused_write(client: &SiteClient) -> Option<Exchange> {
    let writes = client.exchanges(|exchange| {
        exchange.action == client.latest_action
            && exchange.caused_by_action
            && is_call(exchange.kind)
            && exchange.is_write()
            && client.site.owns(&exchange.url)
            && !client.is_background(exchange)
    });
    if writes.iter().any(Exchange::was_accepted) {
        return None;
    }

    writes
        .into_iter()
        .find(|write| write.has_failed() || write.reports_failure)
}
