//! The `request` step: HTTP with the run's cookies, with or without a browser.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

use super::context::{Clearance, StepContext};
use crate::diagnostic::quoted;
use crate::http::FIRST_ERROR_STATUS;
use crate::http::is_write;
use crate::locator::control_words::has_phrase_from;
use crate::runner::fault::Fault;
use crate::runner::http::redirects::Response;
use crate::runner::http::request::build_request;
use crate::runner::http::response::{parse_body, without_credentials};
use crate::runner::json_pointer::value_at;
use crate::secret::is_credential_name;
use crate::skills::{Expectation, RequestAction, dangers_of_action};
use crate::template::escape;

/// A larger response is left out of the baseline.
const MAX_OBSERVED_RESPONSE_BYTES: usize = 256 << 10;

// The bounds of the pause before a request is repeated. It doubles each time.
const MIN_PAUSE: Duration = Duration::from_millis(250);
const MAX_PAUSE: Duration = Duration::from_secs(2);

/// Sends a step's request. One that only reads is repeated until the response has its outputs.
pub async fn send(context: &mut StepContext<'_>, request: &RequestAction) -> Result<(), Fault> {
    let step = &context.planned.step;
    let may_repeat = !is_write(&request.method)
        && !request.read.is_empty()
        && !step.irreversible
        && !step.optional
        && dangers_of_action(&step.action).is_empty();
    let deadline = Instant::now() + context.options.idle_timeout.unwrap_or(context.timeout);

    let mut pause = MIN_PAUSE;
    loop {
        let result = send_once(context, request).await;
        let is_not_there_yet = match &result {
            Err(Fault::Unreadable(_)) => true,
            Err(Fault::BadResponse) => {
                context.observation.status == Some(http::StatusCode::NOT_FOUND.as_u16())
            }
            Ok(()) => awaits_value(context, request),
            Err(_) => false,
        };
        if !may_repeat || !is_not_there_yet || Instant::now() >= deadline {
            return result;
        }

        tokio::time::sleep_until(deadline.min(Instant::now() + pause)).await;
        pause = MAX_PAUSE.min(2 * pause);
    }
}

/// Returns whether the reply has `null` for an output that the contract expects to have a value.
fn awaits_value(context: &StepContext<'_>, request: &RequestAction) -> bool {
    let mut expectations = context.skill.contract().expect.iter();
    expectations.any(|expectation| match &expectation.value {
        Expectation::Output(name, _) => {
            request.read.contains_key(name) && context.scope.outputs.get(name) == Some(&Value::Null)
        }
        _ => false,
    })
}

async fn send_once(context: &mut StepContext<'_>, request: &RequestAction) -> Result<(), Fault> {
    context.observation.status = None;
    let http_request = build_request(request, &context.client.site, context.scope)?;
    if context.begin_action(None).await? == Clearance::Stop {
        return Ok(());
    }

    if let Some(page) = &context.client.page {
        page.end_action();
        context.client.http.cookies = page.cookies().await?;
    }
    context.client.http.last_response = None;
    context.client.http.has_begun_a_write |= is_write(&request.method);
    let response = send_and_record(context, http_request).await?;

    let body = parse_body(&response.body);
    context.client.http.note_response(&body);
    context.observation.status = Some(response.status);
    if response.body.len() <= MAX_OBSERVED_RESPONSE_BYTES && !body.is_string() {
        context.observation.response = Some(without_credentials(&body));
    }

    if response.status >= FIRST_ERROR_STATUS {
        return Err(Fault::BadResponse);
    }
    read_outputs(context, request, response.status, &body)
}

/// Sends a request. However that ends, its exchanges are kept and the page gets its cookies.
async fn send_and_record(
    context: &mut StepContext<'_>,
    request: http::Request<String>,
) -> Result<Response, Fault> {
    let client = &mut *context.client;
    let sender = client
        .http
        .sender(context.run_context, &client.site, client.latest_action)?;
    let sender = Arc::new(sender);
    let response = tokio::time::timeout(context.timeout, sender.send(request)).await;

    let log = sender.take_log();
    client.http.exchanges.extend(log.exchanges);
    client.http.cookies = log.cookies;
    if let Some(page) = &client.page {
        let received = std::mem::take(&mut *client.http.received_cookies.lock());
        page.set_cookies(&received).await?;
    }
    response.unwrap_or(Err(Fault::Loading))
}

fn read_outputs(
    context: &mut StepContext<'_>,
    request: &RequestAction,
    status: u16,
    body: &Value,
) -> Result<(), Fault> {
    for (name, pointer) in &request.read {
        let pointer = context.scope.render(pointer, escape::json_pointer)?;
        let Some(value) = value_at(body, &pointer) else {
            return Err(Fault::Unreadable(match body {
                Value::String(text) => format!("the reply is not JSON: {}", quoted(text)),
                _ => format!("the reply has nothing at {pointer}"),
            }));
        };
        context.set_output(name, value.clone())?;

        let sign_in = context.actions.sign_in_action(context.client);
        if context.client.latest_action > sign_in
            && !is_credential_name(name)
            && reads_new_record(request, status, &pointer)
        {
            context.actions.new_record_outputs.push(name.clone());
        }
    }
    Ok(())
}

/// Returns whether a pointer reads a record that the request made, and not one that a search found.
fn reads_new_record(request: &RequestAction, status: u16, pointer: &str) -> bool {
    if !is_write(&request.method) {
        return false;
    }
    if status == http::StatusCode::CREATED.as_u16() {
        return true;
    }

    let picks_from_list = pointer
        .split('/')
        .any(|segment| segment.parse::<usize>().is_ok() || segment.contains('='));
    let is_search = picks_from_list || has_phrase_from(&request.url.with_placeholder(""), "search");
    !is_search
}
