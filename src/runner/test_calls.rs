//! What a check and a trial both do with a call of a Playwright test.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::fault::Fault;
use super::site_client::SiteClient;
use super::test_connection::TestConnection;
use crate::browser::{
    BrowserContext, BrowserError, ContextOptions, Element, ElementHandle, Exchange,
    OutgoingRequest, Payload, ResourceType,
};
use crate::clock;
use crate::playwright::{Call, Command, Done, RecordedCall};
use crate::secret::Secret;
use crate::skills::ReadAction;
use crate::template::Scope;

/// A shorter password, or one of letters alone, would be scrubbed from other text too.
const MIN_PASSWORD_LENGTH: usize = 8;

/// How much longer than its limit a call is awaited. Python's calls have their own timeouts instead.
const LIMIT_GRACE: Duration = Duration::from_secs(30);

/// Joins the browser of a call if that is still to do, and makes the call's page the current one.
pub async fn join_browser(
    client: &mut SiteClient,
    call: &Call,
    options: ContextOptions,
) -> Result<(), BrowserError> {
    if call.request.is_some() {
        return Ok(());
    }
    let tab = call.tab.as_ref().ok_or(BrowserError::Ended)?;

    let page = match &client.page {
        Some(page) => Arc::clone(page),
        None => Arc::new(BrowserContext::join(&call.browser, options).await?),
    };
    page.select_tab(tab).await?;

    if client.page.is_none() {
        page.set_gate(client.http.gate.clone());
        client.page = Some(page);
        client.set_call_timeout(client.step_timeout);
    }
    Ok(())
}

/// Gives the variables of the call at `index` the values that they have in `call`.
pub fn set_variables(scope: &mut Scope, index: usize, call: &RecordedCall) {
    for variable in &call.variables {
        let name = RecordedCall::qualified_name(index, variable);
        scope.variables.insert(name, variable.value.clone());
    }
}

/// Has the scrubber hide what a call enters into a password field, declared as a secret or not.
pub fn remember_password(call: &Call, field: &Element) {
    if field.attribute("type") == "password"
        && let Some(password) = call.arguments.first().and_then(Value::as_str)
        && password.len() >= MIN_PASSWORD_LENGTH
        && !password.chars().all(char::is_alphabetic)
    {
        Secret::new(password);
    }
}

/// Returns what our own `read` gives for the elements that a test reads or asserts on.
pub async fn read_value(
    handles: &[ElementHandle],
    read: &ReadAction,
) -> Result<Option<Value>, BrowserError> {
    let texts = ElementHandle::read_all(handles, read.attribute.as_deref()).await?;
    let mut texts = texts.into_iter().flatten().map(Value::from);
    Ok(if read.all {
        Some(texts.collect())
    } else {
        texts.next()
    })
}

/// Has the test make its call, with another locator if there are `links`.
///
/// A request that the runner sends by itself must pass the gate, and is added to the traffic.
pub async fn perform(
    client: &mut SiteClient,
    test: &TestConnection,
    call: &Call,
    links: Option<Value>,
    limit: Option<Duration>,
) -> Result<Done, Fault> {
    let exchange = admit_request(client, call)?;

    let command = Command::Perform {
        links,
        limit_ms: limit.map(clock::millis),
    };
    let done = match limit {
        Some(limit) => test.ask_within(&command, limit + LIMIT_GRACE).await?,
        None => test.ask(&command).await?,
    };

    if let Some(mut exchange) = exchange {
        exchange.status = done.status;
        exchange.failure = done
            .error
            .as_ref()
            .and_then(|error| error.lines().next())
            .map(String::from);
        exchange.ended = true;
        client.http.exchanges.push(exchange);
    }
    Ok(done)
}

/// Returns the exchange for a call that is a request, or a fault if the gate refuses it.
fn admit_request(client: &SiteClient, call: &Call) -> Result<Option<Exchange>, Fault> {
    let Some(request) = &call.request else {
        return Ok(None);
    };
    let refusal = || {
        Fault::Forbidden(format!(
            "its {} request was not let through",
            request.method
        ))
    };

    // The runner resolves a path against its own base URL, which is taken to be the site.
    let mut url = match client.site.resolve(&request.url) {
        Ok(url) => url,
        Err(_) if client.http.gate.is_none() => return Ok(None),
        Err(_) => return Err(refusal()),
    };
    if !request.query.is_empty() {
        let added = url::form_urlencoded::parse(request.query.as_bytes());
        url.query_pairs_mut().extend_pairs(added);
    }

    let payload = request
        .body
        .as_deref()
        .map_or(Payload::Unknown, Payload::from_text);
    let outgoing = OutgoingRequest {
        payload: payload.clone(),
        ..OutgoingRequest::new(&request.method, &url, ResourceType::Fetch)
    };
    if client
        .http
        .gate
        .as_ref()
        .is_some_and(|gate| !gate(&outgoing))
    {
        return Err(refusal());
    }

    Ok(Some(Exchange {
        payload,
        ..Exchange::new(
            &request.method,
            url.clone(),
            ResourceType::Fetch,
            client.latest_action,
        )
    }))
}
