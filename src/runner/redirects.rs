//! Sends the HTTP request of a `request` step, and follows its redirects as the Fetch standard does.
//!
//! tower-http decides what each redirect leads to. Every hop comes back through [`Sender::send_one`], so that it is
//! held to the skill's hosts and the gate, takes the right cookies, and is recorded.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chrono::DateTime;
use http::header::{self, HeaderMap, HeaderName};
use http_body_util::{LengthLimitError, Limited};
use reqwest::tls::TlsInfo;
use reqwest::{Body, Client};
use tower::ServiceExt;
use tower_http::follow_redirect::FollowRedirect;
use tower_http::follow_redirect::policy::{FilterCredentials, PolicyExt, clone_body_fn};
use url::Url;

use super::http::header_pair;
use super::{Fault, Site, jar};
use crate::browser::{Cookie, Exchange, Gate, Kind, Outgoing, Payload};
use crate::clock::Time;
use crate::diagnostic::{Diagnostic, root_cause};
use crate::secret::remember_tokens_in_message;

const MAX_REDIRECTS: usize = 20;
const MAX_REPLY: usize = 16 << 20;

pub struct Reply {
    pub status: u16,
    /// Decoded by the charset that it declares.
    pub body: String,
}

/// Sends one step's request and its redirects.
pub struct Sender {
    pub client: Client,
    pub site: Site,
    pub gate: Option<Gate>,
    /// The contract's, for its own hosts.
    pub headers: Vec<(String, String)>,
    /// The number of the step's action.
    pub action: usize,
    pub log: Mutex<Log>,
}

/// What the hops have done so far. It is read even if the step runs out of time.
#[derive(Default)]
pub struct Log {
    pub cookies: Vec<Cookie>,
    /// The ones among them that the replies set.
    pub received_cookies: Vec<Cookie>,
    pub exchanges: Vec<Exchange>,
}

impl Sender {
    pub async fn send(self: &Arc<Self>, request: http::Request<String>) -> Result<Reply, Fault> {
        let sender = Arc::clone(self);
        let hops = tower::service_fn(move |request| {
            let sender = Arc::clone(&sender);
            async move { sender.send_one(request).await }
        });
        let keep_body = clone_body_fn(|body: &String| Some(body.clone()));
        let policy = FilterCredentials::new().and::<_, String, Fault>(keep_body);
        let response = FollowRedirect::with_policy(hops, policy)
            .oneshot(request)
            .await?;

        let status = response.status().as_u16();
        let limited = response.map(|body| Body::wrap(Limited::new(body, MAX_REPLY)));
        let body = reqwest::Response::from(limited)
            .text()
            .await
            .map_err(|error| self.unreadable(&error))?;
        self.update_latest(|exchange| exchange.ended = true);
        Ok(Reply { status, body })
    }

    pub fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn send_one(
        &self,
        request: http::Request<String>,
    ) -> Result<http::Response<Body>, Fault> {
        let (head, body) = request.into_parts();
        let method = head.method.as_str();
        self.update_latest(|redirected| redirected.ended = true);
        if self.log().exchanges.len() > MAX_REDIRECTS {
            return Err(self.broke_off("too many redirects".into()));
        }
        let url =
            Url::parse(&head.uri.to_string()).map_err(|error| self.broke_off(error.to_string()))?;
        self.permit(method, &url)?;

        let headers = self.headers_for(&url, head.headers)?;
        remember_tokens_in_message(&url, as_texts(&headers));
        let exchange = Exchange::new(method, url.clone(), Kind::Fetch, self.action);
        self.log().exchanges.push(Exchange {
            is_page: true,
            payload: Payload::of(&body),
            ..exchange
        });

        let mut request = self
            .client
            .request(head.method, url.clone())
            .headers(headers);
        if !body.is_empty() {
            request = request.body(body);
        }
        let response = request
            .send()
            .await
            .map_err(|error| self.broke_off(root_cause(&error)))?;
        self.record_response(&url, &response);
        Ok(response.into())
    }

    fn permit(&self, method: &str, url: &Url) -> Result<(), Fault> {
        if !self.site.allows(url) {
            return Err(Fault::Astray(url.host_str().unwrap_or_default().to_owned()));
        }
        let outgoing = Outgoing {
            method,
            url,
            kind: Kind::Fetch,
            is_page: false,
            from: "",
            after_navigation: false,
            is_to_new_record: false,
        };
        if self.gate.as_ref().is_some_and(|gate| !gate(&outgoing)) {
            return Err(Fault::Forbidden(format!(
                "it would send {}",
                self.site.endpoint(method, url)
            )));
        }
        Ok(())
    }

    /// The step's own headers replace the contract's and the cookies.
    fn headers_for(&self, url: &Url, own: HeaderMap) -> Result<HeaderMap, Diagnostic> {
        let cookies =
            jar::header(&self.log().cookies, url).map(|cookies| ("cookie".to_owned(), cookies));
        let mut headers = HeaderMap::new();
        for (name, value) in self.headers.iter().chain(&cookies) {
            headers.extend([header_pair(name, value)?]);
        }
        headers.extend(own);
        Ok(headers)
    }

    fn record_response(&self, url: &Url, response: &reqwest::Response) {
        remember_tokens_in_message(url, as_texts(response.headers()));
        self.update_latest(|exchange| {
            exchange.answer(
                response.status().as_u16(),
                response.headers().keys().map(HeaderName::as_str),
            );
            exchange.certificate_expires = certificate_expiry(response);
        });

        let mut log = self.log();
        for line in response.headers().get_all(header::SET_COOKIE) {
            if let Some(cookie) = line.to_str().ok().and_then(|line| jar::parse(line, url)) {
                log.received_cookies.push(cookie.clone());
                jar::store(&mut log.cookies, cookie);
            }
        }
    }

    fn unreadable(&self, error: &reqwest::Error) -> Fault {
        let mut causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| {
            error.source()
        });
        if causes.any(|cause| cause.is::<LengthLimitError>()) {
            let error = Diagnostic::new("the reply is past the limit of 16 MiB");
            return error.help("ask for less, or use `download`").into();
        }
        self.broke_off(root_cause(error))
    }

    fn broke_off(&self, why: String) -> Fault {
        self.update_latest(|exchange| {
            exchange.ended = true;
            exchange.status = None;
            exchange.failure = Some(why);
        });
        Fault::BadReply
    }

    fn update_latest(&self, update: impl FnOnce(&mut Exchange)) {
        if let Some(exchange) = self.log().exchanges.last_mut() {
            update(exchange);
        }
    }
}

fn as_texts(headers: &HeaderMap) -> impl Iterator<Item = (&str, &str)> {
    headers
        .iter()
        .filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)))
}

fn certificate_expiry(response: &reqwest::Response) -> Option<Time> {
    let certificate = response.extensions().get::<TlsInfo>()?.peer_certificate()?;
    let (_, certificate) = x509_parser::parse_x509_certificate(certificate).ok()?;
    DateTime::from_timestamp(certificate.validity().not_after.timestamp(), 0)
}
