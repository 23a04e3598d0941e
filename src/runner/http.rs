//! The `request` step: HTTP with the run's cookies, with or without a browser.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use url::Url;

use super::perform::StepContext;
use super::redirects::{Log, Reply, Sender};
use super::{Execution, Fault, RunContext, Taken, client, parse_proxy};
use crate::browser::{Cookie, Exchange, Gate};
use crate::diagnostic::{Diagnostic, quoted};
use crate::http::{is_write, reports_failure};
use crate::locator::meaning::says;
use crate::secret::{is_credential_name, remember_tokens_in_form, remember_tokens_in_json};
use crate::skills::{Request, Skill};
use crate::template::{Scope, Template, escape};

/// A larger reply is left out of the baseline.
const LARGEST_KEPT_REPLY: usize = 256 << 10;

pub struct Http {
    pub proxy: Option<Url>,
    /// The contract's, for its own hosts.
    pub headers: Vec<(String, String)>,
    /// A browser keeps its own, which these are copied from and to.
    pub cookies: Vec<Cookie>,
    pub exchanges: Vec<Exchange>,
    pub gate: Option<Gate>,
    /// A write was begun. If the whole run timed out meanwhile, `exchanges` does not have it.
    pub has_begun_a_write: bool,
    /// As JSON if it was that, and otherwise as text.
    pub last_reply: Option<Value>,
}

impl Http {
    pub fn new(
        run_context: &RunContext,
        skill: &Skill,
        scope: &Scope,
        cookies: Vec<Cookie>,
    ) -> Result<Self, Diagnostic> {
        let contract = skill.contract();
        let proxy = contract.proxy.as_ref().map(|proxy| {
            parse_proxy(proxy, scope).map_err(|error| skill.in_contract(&proxy.span, error))
        });
        let headers = contract.headers.iter().map(|(name, value)| {
            let text = scope
                .text(value)
                .and_then(|text| header_pair(name, &text).map(|_| text));
            Ok((
                name.clone(),
                text.map_err(|error| skill.in_contract(&value.span, error))?,
            ))
        });
        let (proxy, headers) = (
            proxy.transpose()?.or_else(|| run_context.proxy.clone()),
            headers.collect::<Result<_, Diagnostic>>()?,
        );
        Ok(Self {
            proxy,
            headers,
            cookies,
            exchanges: Vec::new(),
            gate: None,
            has_begun_a_write: false,
            last_reply: None,
        })
    }
}

impl Execution<'_> {
    pub(super) async fn request(
        &mut self,
        request: &Request,
        doing: &mut StepContext<'_, '_>,
    ) -> Result<Taken, Fault> {
        let message = self.compose(request)?;
        if !self.begin(doing, None).await? {
            return Ok(Taken::Previewed);
        }
        if let Some(page) = self.page() {
            page.end_action();
            self.http.cookies = page.cookies().await?;
        }
        self.http.last_reply = None;
        self.http.has_begun_a_write |= is_write(&request.method);
        let Reply { status, body } = self.send(message, doing.timeout).await?;
        let reply = serde_json::from_str(&body).unwrap_or_else(|_| Value::from(body.as_str()));
        remember_tokens_in_json("", &reply);
        if reply.is_string() && !body.trim().contains(char::is_whitespace) {
            remember_tokens_in_form(body.trim());
        }
        if let Some(exchange) = self.http.exchanges.last_mut() {
            exchange.reports_failure = reports_failure(&reply);
        }
        doing.sighting.status = Some(status);
        doing.sighting.reply = (body.len() <= LARGEST_KEPT_REPLY && !reply.is_string())
            .then(|| without_credentials(&reply));
        let reply = self.http.last_reply.insert(reply).clone();
        if status >= 400 {
            return Err(Fault::BadReply);
        }
        for (name, pointer) in &request.read {
            let pointer = self.scope.render(pointer, escape::json_pointer)?;
            let value = super::pointer::pointed(&reply, &pointer).ok_or_else(|| match &reply {
                Value::String(text) => {
                    Fault::Unreadable(format!("the reply is not JSON: {}", quoted(text)))
                }
                _ => Fault::Unreadable(format!("the reply has nothing at {pointer}")),
            })?;
            self.give(name, value.clone())?;
            if self.actions > self.sign_in_action()
                && !is_credential_name(name)
                && reads_a_new_record(request, status, &pointer)
            {
                self.created_ids.push(name.clone());
            }
        }
        Ok(Taken::Done)
    }

    fn compose(&self, request: &Request) -> Result<http::Request<String>, Diagnostic> {
        let mut headers = HeaderMap::new();
        for (name, value) in &request.headers {
            headers.extend([header_pair(name, &self.scope.text(value)?)?]);
        }
        let declared = headers
            .get(header::CONTENT_TYPE)
            .and_then(|kind| kind.to_str().ok())
            .map(String::from);
        let (kind, body) = match &request.body {
            None => (None, None),
            Some(Value::String(text)) => {
                let template: Template = text.parse().map_err(Diagnostic::new)?;
                let kind =
                    declared.unwrap_or_else(|| kind_of_text(&template.outline("0")).to_owned());
                let escape = match () {
                    _ if template.outline("").is_empty() => escape::none,
                    _ if kind.contains("json") => escape::json_string,
                    _ if kind.contains("form-urlencoded") => escape::form,
                    _ => escape::none,
                };
                (Some(kind), Some(self.scope.render(&template, escape)?))
            }
            Some(data) => (
                declared.or(Some("application/json".into())),
                Some(self.fill_in(data)?.to_string()),
            ),
        };
        headers.extend(
            kind.map(|kind| header_pair("content-type", &kind))
                .transpose()?,
        );
        let url = self
            .site
            .resolve(&self.scope.render(&request.url, escape::url)?)?;
        let mut message = http::Request::new(body.unwrap_or_default());
        *message.method_mut() = request.method.parse().unwrap_or_default();
        *message.uri_mut() = url.as_str().parse().map_err(|error| {
            Diagnostic::new(format!(
                "{} cannot be requested: {error}",
                quoted(url.as_str())
            ))
            .help("write such characters with percent signs")
        })?;
        *message.headers_mut() = headers;
        Ok(message)
    }

    fn fill_in(&self, data: &Value) -> Result<Value, Diagnostic> {
        Ok(match data {
            Value::String(text) => self
                .scope
                .text(&text.parse().map_err(Diagnostic::new)?)?
                .into(),
            Value::Array(items) => items
                .iter()
                .map(|item| self.fill_in(item))
                .collect::<Result<_, _>>()?,
            Value::Object(fields) => {
                let fields = fields
                    .iter()
                    .map(|(key, value)| Ok((key.clone(), self.fill_in(value)?)));
                Value::Object(fields.collect::<Result<_, Diagnostic>>()?)
            }
            other => other.clone(),
        })
    }

    /// Sends the request, and takes over its exchanges and cookies however it ends.
    async fn send(
        &mut self,
        message: http::Request<String>,
        timeout: Duration,
    ) -> Result<Reply, Fault> {
        let sender = Arc::new(Sender {
            client: client(self.run_context, self.http.proxy.as_ref())?,
            site: self.site.clone(),
            gate: self.http.gate.clone(),
            headers: self.http.headers.clone(),
            action: self.actions,
            log: Mutex::new(Log {
                cookies: self.http.cookies.clone(),
                ..Log::default()
            }),
        });
        let reply = tokio::time::timeout(timeout, sender.send(message)).await;

        let log = std::mem::take(&mut *sender.log());
        self.http.exchanges.extend(log.exchanges);
        self.http.cookies = log.cookies;
        if let Some(page) = self.page() {
            page.set_cookies(&log.received_cookies).await?;
        }
        reply.unwrap_or(Err(Fault::Loading))
    }
}

/// Whether a value in the reply is of a record that the request made, and not of one that a posted search found.
fn reads_a_new_record(request: &Request, status: u16, pointer: &str) -> bool {
    let picks_from_a_list = pointer
        .split('/')
        .any(|part| part.parse::<usize>().is_ok() || part.contains('='));
    let is_search = picks_from_a_list || says(&request.url.outline(""), "search");
    is_write(&request.method) && (status == 201 || !is_search)
}

pub(super) fn header_pair(
    name: &str,
    value: &str,
) -> Result<(HeaderName, HeaderValue), Diagnostic> {
    let pair = HeaderName::try_from(name)
        .ok()
        .zip(HeaderValue::try_from(value).ok());
    pair.ok_or_else(|| {
        Diagnostic::new(format!("the header `{name}` cannot be sent"))
            .help("a name has no spaces, and a value no line breaks")
    })
}

/// For a body with no `Content-Type`.
pub fn kind_of_text(text: &str) -> &'static str {
    if text.trim_start().starts_with(['{', '[']) && serde_json::from_str::<Value>(text).is_ok() {
        "application/json"
    } else if text
        .split('&')
        .all(|pair| pair.contains('=') && !pair.contains(char::is_whitespace))
    {
        "application/x-www-form-urlencoded"
    } else {
        "text/plain; charset=utf-8"
    }
}

/// A reply may hand out a token that nobody declared, and that has no place in a baseline.
pub fn without_credentials(reply: &Value) -> Value {
    let is_credential = |key: &str| {
        ["token", "secret", "password", "session", "apikey"]
            .iter()
            .any(|word| key.to_lowercase().replace('_', "").contains(word))
    };
    match reply {
        Value::Array(items) => items.iter().map(without_credentials).collect(),
        Value::Object(fields) => {
            let field = |key: &String, value: &Value| {
                if value.is_string() && is_credential(key) {
                    Value::from("[secret]")
                } else {
                    without_credentials(value)
                }
            };
            fields
                .iter()
                .map(|(key, value)| (key.clone(), field(key, value)))
                .collect()
        }
        other => other.clone(),
    }
}
