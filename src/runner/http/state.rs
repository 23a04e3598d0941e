//! What the `request` steps of one execution share.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;
use url::Url;

use super::client::{certificate_client, http_client, parse_proxy};
use super::cookies::ReceivedCookies;
use super::redirects::{HopLog, Sender};
use super::request::parse_header;
use crate::browser::{Cookie, Exchange, Gate};
use crate::diagnostic::Diagnostic;
use crate::http::reports_failure_of;
use crate::runner::run_context::RunContext;
use crate::runner::site::Site;
use crate::skills::Skill;
use crate::template::{Scope, Template};

/// The settings, cookies and traffic of an execution's `request` steps.
pub struct HttpState {
    pub proxy: Option<Url>,

    /// The contract's headers, which are sent to the skill's own hosts.
    pub headers: Vec<(String, String)>,

    /// The client that has the contract's `client_certificate`.
    pub certificate_client: Option<reqwest::Client>,

    /// A browser keeps its own cookies, which these are copied from and to.
    pub cookies: Vec<Cookie>,

    pub received_cookies: ReceivedCookies,

    pub exchanges: Vec<Exchange>,

    /// The gate that the current step's requests must pass.
    pub gate: Option<Gate>,

    /// Whether a write was begun. If the whole run timed out meanwhile, `exchanges` lacks it.
    pub has_begun_a_write: bool,

    /// The body of the latest response: as JSON if it was that, and otherwise as text.
    pub last_response: Option<Value>,
}

impl HttpState {
    /// Reads the contract's proxy and headers, and starts with these cookies.
    pub fn new(
        run_context: &RunContext,
        skill: &Skill,
        scope: &Scope,
        cookies: Vec<Cookie>,
    ) -> Result<Self, Diagnostic> {
        let contract = skill.contract();

        let mut proxy = run_context.proxy.clone();
        if let Some(template) = &contract.proxy {
            let url = parse_proxy(template, scope);
            proxy = Some(url.map_err(|error| skill.locate_in_contract(&template.span, error))?);
        }

        let mut headers = Vec::new();
        for (name, template) in &contract.headers {
            let value = render_header(name, template, scope)
                .map_err(|error| skill.locate_in_contract(&template.span, error))?;
            headers.push((name.clone(), value));
        }

        let mut client = None;
        if let Some(files) = &contract.client_certificate {
            let built = read_pem(&files.cert, skill, scope).and_then(|certificate| {
                let pem = format!("{certificate}\n{}", read_pem(&files.key, skill, scope)?);
                certificate_client(run_context, proxy.as_ref(), &pem)
            });
            client = Some(built.map_err(|error| skill.locate_in_contract(&files.span, error))?);
        }

        Ok(Self {
            certificate_client: client,
            proxy,
            headers,
            cookies,
            received_cookies: ReceivedCookies::default(),
            exchanges: Vec::new(),
            gate: None,
            has_begun_a_write: false,
            last_response: None,
        })
    }

    /// Returns a sender for the request of the action with this number.
    pub fn sender(
        &self,
        run_context: &RunContext,
        site: &Site,
        action: usize,
    ) -> Result<Sender, Diagnostic> {
        Ok(Sender {
            client: match &self.certificate_client {
                Some(client) => client.clone(),
                None => http_client(run_context, self.proxy.as_ref())?,
            },
            site: site.clone(),
            gate: self.gate.clone(),
            headers: self.headers.clone(),
            action,
            received_cookies: Arc::clone(&self.received_cookies),
            log: Mutex::new(HopLog {
                cookies: self.cookies.clone(),
                ..HopLog::default()
            }),
        })
    }

    pub fn has_html_response(&self) -> bool {
        let mut headers = self
            .exchanges
            .last()
            .into_iter()
            .flat_map(|exchange| &exchange.response_headers);
        headers.any(|(name, value)| name == "content-type" && value.contains("html"))
    }

    /// Keeps the body of the latest response, and notes whether it reports a failure.
    pub fn note_response(&mut self, body: &Value) {
        if let Some(exchange) = self.exchanges.last_mut() {
            exchange.reports_failure = reports_failure_of(&exchange.method, body);
        }
        self.last_response = Some(body.clone());
    }
}

/// Returns the value of a header, after checking that the header can be sent.
fn render_header(name: &str, template: &Template, scope: &Scope) -> Result<String, Diagnostic> {
    let value = scope.text(template)?;
    parse_header(name, &value)?;
    Ok(value)
}

/// Returns the PEM that a setting holds, or that is in the file which it names.
fn read_pem(setting: &Template, skill: &Skill, scope: &Scope) -> Result<String, Diagnostic> {
    let text = scope.text(setting)?;
    if text.contains("-----BEGIN") {
        return Ok(text);
    }

    let path = skill.files.folder.join(&text);
    std::fs::read_to_string(&path).map_err(|error| {
        Diagnostic::new(format!("cannot read {}: {error}", path.display()))
            .help("give a path from the skill's folder, or a secret that holds the PEM")
    })
}
