//! Sends the request of a `request` step, and follows its redirects as the Fetch standard does.
//!
//! tower-http decides what each redirect leads to. Every hop comes back through
//! [`Sender::send_hop`], so that it is held to the skill's hosts and the gate, takes the right
//! cookies, and is recorded.

use std::error::Error;
use std::sync::Arc;

use chrono::DateTime;
use http::header::{self, HeaderMap, HeaderName};
use http_body_util::{LengthLimitError, Limited};
use parking_lot::Mutex;
use reqwest::tls::TlsInfo;
use reqwest::{Body, Client};
use tower::ServiceExt;
use tower_http::follow_redirect::FollowRedirect;
use tower_http::follow_redirect::policy::{FilterCredentials, PolicyExt, clone_body_fn};
use url::Url;

use super::cookies::{self, ReceivedCookies};
use super::request::append_header;
use crate::browser::{
    Cookie, Exchange, Gate, OutgoingRequest, Payload, ResourceType, harmless_headers,
};
use crate::clock::Time;
use crate::diagnostic::{Diagnostic, root_cause};
use crate::runner::fault::Fault;
use crate::runner::site::Site;
use crate::secret::remember_tokens_in_message;

const MAX_REDIRECTS: usize = 20;
const MAX_RESPONSE_BYTES: usize = 16 << 20;

/// The response of the last hop.
pub struct Response {
    pub status: u16,

    /// The body, decoded by its byte order mark, or else by its `Content-Type`, or else as UTF-8.
    pub body: String,
}

/// Sends one step's request and its redirects.
pub struct Sender {
    pub client: Client,

    pub site: Site,

    pub gate: Option<Gate>,

    /// The contract's headers.
    pub headers: Vec<(String, String)>,

    /// The number of the step's action.
    pub action: usize,

    pub received_cookies: ReceivedCookies,

    pub log: Mutex<HopLog>,
}

/// What the hops have done so far. It is read even if the step runs out of time.
#[derive(Default)]
pub struct HopLog {
    pub cookies: Vec<Cookie>,

    pub exchanges: Vec<Exchange>,
}

impl Sender {
    /// Sends a request, follows its redirects, and reads the last response.
    pub async fn send(self: &Arc<Self>, request: http::Request<String>) -> Result<Response, Fault> {
        let sender = Arc::clone(self);
        let hops = tower::service_fn(move |request| {
            let sender = Arc::clone(&sender);
            async move { sender.send_hop(request).await }
        });
        let keep_body = clone_body_fn(|body: &String| Some(body.clone()));
        let policy = FilterCredentials::new().and::<_, String, Fault>(keep_body);
        let response = FollowRedirect::with_policy(hops, policy)
            .oneshot(request)
            .await?;

        let status = response.status().as_u16();
        let limited = response.map(|body| Body::wrap(Limited::new(body, MAX_RESPONSE_BYTES)));
        let body = reqwest::Response::from(limited)
            .text()
            .await
            .map_err(|error| self.fail_reading_body(&error))?;

        self.update_latest_exchange(|exchange| exchange.ended = true);
        Ok(Response { status, body })
    }

    /// Takes what the hops have done so far.
    pub fn take_log(&self) -> HopLog {
        std::mem::take(&mut *self.log.lock())
    }

    async fn send_hop(
        &self,
        request: http::Request<String>,
    ) -> Result<http::Response<Body>, Fault> {
        // Any hop before this one has ended in a redirect.
        self.update_latest_exchange(|redirected| redirected.ended = true);
        let redirect_count = self.log.lock().exchanges.len();
        if redirect_count > MAX_REDIRECTS {
            return Err(self.fail_latest_exchange("too many redirects".into()));
        }

        let (head, body) = request.into_parts();
        let method = head.method.as_str();
        let url = Url::parse(&head.uri.to_string())
            .map_err(|error| self.fail_latest_exchange(error.to_string()))?;
        self.ensure_allowed(method, &url, &body)?;

        let headers = self.headers_for(&url, head.headers)?;
        remember_tokens_in_message(&url, text_headers(&headers));
        let mut exchange = Exchange::new(method, url.clone(), ResourceType::Fetch, self.action);
        exchange.is_page = true;
        exchange.payload = Payload::from_text(&body);
        exchange.request_headers = harmless_headers(text_headers(&headers));
        self.log.lock().exchanges.push(exchange);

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
            .map_err(|error| self.fail_latest_exchange(root_cause(&error)))?;

        self.record_response(&url, &response);
        Ok(response.into())
    }

    /// Checks a hop against the skill's hosts and the gate.
    fn ensure_allowed(&self, method: &str, url: &Url, body: &str) -> Result<(), Fault> {
        if !self.site.allows(url) {
            return Err(Fault::host_not_allowed(url));
        }

        let outgoing = OutgoingRequest {
            payload: Payload::from_text(body),
            ..OutgoingRequest::new(method, url, ResourceType::Fetch)
        };
        if let Some(gate) = &self.gate
            && !gate(&outgoing)
        {
            let endpoint = self.site.endpoint(method, url);
            return Err(Fault::Forbidden(format!("it would send {endpoint}")));
        }
        Ok(())
    }

    /// Returns a hop's headers. The step's own replace the contract's and the cookies.
    fn headers_for(&self, url: &Url, step_headers: HeaderMap) -> Result<HeaderMap, Diagnostic> {
        let mut headers = HeaderMap::new();
        for (name, value) in &self.headers {
            append_header(&mut headers, name, value)?;
        }

        let cookie_header = cookies::cookie_header(&self.log.lock().cookies, url);
        if let Some(value) = cookie_header {
            append_header(&mut headers, "cookie", &value)?;
        }

        headers.extend(step_headers);
        Ok(headers)
    }

    fn record_response(&self, url: &Url, response: &reqwest::Response) {
        remember_tokens_in_message(url, text_headers(response.headers()));
        self.update_latest_exchange(|exchange| {
            let header_names = response.headers().keys().map(HeaderName::as_str);
            exchange.record_response(response.status().as_u16(), header_names);
            exchange.response_headers = harmless_headers(text_headers(response.headers()));
            exchange.certificate_expires = certificate_expiry(response);
        });

        let mut log = self.log.lock();
        for value in response.headers().get_all(header::SET_COOKIE) {
            if let Ok(value) = value.to_str()
                && let Some(cookie) = cookies::parse_set_cookie(value, url)
            {
                self.received_cookies.lock().push(cookie.clone());
                cookies::store(&mut log.cookies, cookie);
            }
        }
    }

    /// Returns the fault for a body that could not be read. One that is too large is our problem.
    fn fail_reading_body(&self, error: &reqwest::Error) -> Fault {
        let mut causes = std::iter::successors(Some(error as &dyn Error), |&error| error.source());
        if causes.any(|cause| cause.is::<LengthLimitError>()) {
            let error = Diagnostic::new("the reply is past the limit of 16 MiB");
            return error.help("ask for less, or use `download`").into();
        }
        self.fail_latest_exchange(root_cause(error))
    }

    /// Marks the latest exchange as failed, and returns the fault that says so.
    fn fail_latest_exchange(&self, reason: String) -> Fault {
        self.update_latest_exchange(|exchange| {
            exchange.ended = true;
            exchange.status = None;
            exchange.failure = Some(reason);
        });
        Fault::BadResponse
    }

    fn update_latest_exchange(&self, update: impl FnOnce(&mut Exchange)) {
        if let Some(exchange) = self.log.lock().exchanges.last_mut() {
            update(exchange);
        }
    }
}

/// Returns the headers whose values are text.
fn text_headers(headers: &HeaderMap) -> impl Iterator<Item = (&str, &str)> {
    headers
        .iter()
        .filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)))
}

fn certificate_expiry(response: &reqwest::Response) -> Option<Time> {
    let der = response.extensions().get::<TlsInfo>()?.peer_certificate()?;
    let (_, certificate) = x509_parser::parse_x509_certificate(der).ok()?;
    DateTime::from_timestamp(certificate.validity().not_after.timestamp(), 0)
}
