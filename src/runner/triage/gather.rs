//! Gathers the evidence about a fault from the page, the traffic and the sign-in.

use super::network::find_network_problem;
use super::rules::{ApplicationEvidence, Credentials, Evidence, triage};
use crate::browser::{Exchange, PageFacts, ResourceType};
use crate::diagnostic::{root_cause, text_of};
use crate::http::{refuses_certificate, reports_failure};
use crate::outcome::Cause;
use crate::runner::auth::sign_in::SignIn;
use crate::runner::fault::Fault;
use crate::runner::http::client::handshake_probe_client;
use crate::runner::run_context::RunContext;
use crate::runner::site_client::{FAILED_PAGE_TIMEOUT, SiteClient};
use crate::skills::{Action, PlannedStep, Skill};
use crate::template::Scope;

const CLOSED_CONNECTION_ERRORS: [&str; 4] = [
    "net::ERR_SOCKET_NOT_CONNECTED",
    "net::ERR_CONNECTION_CLOSED",
    "net::ERR_CONNECTION_RESET",
    "net::ERR_EMPTY_RESPONSE",
];

/// The server's reset can overtake its reason for a probe too.
const MAX_HANDSHAKE_PROBES: usize = 5;

/// The parts of an execution that a diagnosis looks at.
pub struct FailureContext<'a> {
    pub run_context: &'a RunContext,
    pub skill: &'a Skill,
    pub scope: &'a Scope,
    pub client: &'a SiteClient,
    pub sign_in: &'a SignIn,
}

impl FailureContext<'_> {
    /// Returns the evidence about a fault. `failed_step` is `None` if the contract failed.
    pub(super) async fn gather_evidence(
        &self,
        fault: &Fault,
        failed_step: Option<&PlannedStep>,
    ) -> Evidence {
        if fault.is_internal() {
            return Evidence::default();
        }

        let mut evidence = Evidence {
            page: self.page_exchange(),
            recent: self.recent_exchanges(),
            ..Evidence::default()
        };

        let is_request_step =
            failed_step.is_some_and(|planned| matches!(planned.step.action, Action::Request(_)));
        let is_about_response = is_request_step || self.client.page.is_none();
        evidence.facts = if is_about_response {
            self.response_facts()
        } else {
            self.page_facts(fault).await
        };

        if !is_about_response {
            evidence.application = self.application_evidence();
        }

        // A page that has several matches has loaded, whatever it is still waiting for.
        if matches!(fault, Fault::Ambiguous { .. }) {
            evidence.recent.retain(|exchange| !exchange.is_pending());
            evidence.application = None;
        }

        if evidence.facts.is_none()
            && let Some(page) = &self.client.page
        {
            evidence.browser_is_dead = !page.is_browser_responsive().await;
        }

        evidence.credentials = match failed_step {
            Some(request) if is_about_response && self.request_sends_secret(request) => {
                Credentials::JustSent {
                    form_remains: false,
                }
            }
            _ => self.sign_in_credentials(evidence.facts.as_ref()),
        };

        // Probing takes time, so it is done only before the site would be blamed for an outage.
        if triage(fault, &evidence).cause == Cause::SiteDown {
            if let Some(page) = &mut evidence.page {
                self.explain_closed_connection(page).await;
            }
            let proxy = self.client.http.proxy.as_ref();
            evidence.network_problem = find_network_problem(self.run_context, proxy).await;
        }
        evidence
    }

    /// Replaces the browser's error with the reason, if the server wanted a client certificate.
    ///
    /// In TLS 1.3 the refusal comes after the handshake. If it arrives before Chromium has sent its
    /// request, Chromium reports only a closed connection.
    async fn explain_closed_connection(&self, page: &mut Exchange) {
        let failure = page.failure.as_deref().unwrap_or_default();
        if page.url.scheme() != "https" || !CLOSED_CONNECTION_ERRORS.contains(&failure) {
            return;
        }
        let Some(client) = handshake_probe_client(self.client.http.proxy.as_ref()) else {
            return;
        };

        for _ in 0..MAX_HANDSHAKE_PROBES {
            let probe = client.head(page.url.origin().ascii_serialization());
            let Err(error) = probe.timeout(FAILED_PAGE_TIMEOUT).send().await else {
                return;
            };
            if refuses_certificate(&root_cause(&error)) {
                page.failure = Some(root_cause(&error));
                return;
            }
            if error.is_timeout() {
                return;
            }
        }
    }

    /// Returns the latest action's request for a page, or else that of the current page.
    fn page_exchange(&self) -> Option<Exchange> {
        let client = self.client;
        let mut requested = client
            .exchanges(|exchange| exchange.is_page && exchange.action == client.latest_action);

        // A tab that was passed over says nothing about the site.
        if client.url().is_some_and(|url| client.site.allows(&url))
            && client
                .page
                .as_ref()
                .is_some_and(|page| page.tabs().len() > 1)
        {
            requested.retain(|exchange| client.site.allows(&exchange.url));
        }
        requested.pop().or_else(|| client.page.as_ref()?.document())
    }

    fn recent_exchanges(&self) -> Vec<Exchange> {
        let client = self.client;
        client.exchanges(|exchange| {
            !exchange.is_page
                && matches!(
                    exchange.kind,
                    ResourceType::Fetch | ResourceType::Script | ResourceType::Document
                )
                && exchange.action == client.latest_action
                && client.site.owns(&exchange.url)
                && !client.is_background(exchange)
        })
    }

    /// Returns what has gone wrong in the scripts of the current page since it was loaded.
    fn application_evidence(&self) -> Option<ApplicationEvidence> {
        let client = self.client;
        let page = client.page.as_ref()?;
        let document = page.document().filter(Exchange::was_accepted)?;

        let lost_scripts = client.exchanges(|exchange| {
            exchange.kind == ResourceType::Script
                && exchange.started >= document.started
                && exchange.has_failed()
                && client.site.allows(&exchange.url)
                && !client.is_background(exchange)
        });
        let notices = page.notices();
        let mut errors = notices.console_errors.into_iter().chain(notices.exceptions);
        Some(ApplicationEvidence {
            lost_script: lost_scripts.into_iter().next(),
            error: errors
                .rfind(|(action, _)| *action >= document.action)
                .map(|(_, text)| text),
        })
    }

    async fn page_facts(&self, fault: &Fault) -> Option<PageFacts> {
        let page = self.client.page.as_ref()?;
        if !self.client.can_inspect_page_after(fault) {
            return None;
        }
        page.set_call_timeout(FAILED_PAGE_TIMEOUT);
        page.facts().await.ok()
    }

    fn response_facts(&self) -> Option<PageFacts> {
        let response = self.client.last_response()?;

        // JSON is read as words only where it gives the reason for a failure.
        if !response.is_string() && !reports_failure(response) {
            return None;
        }
        Some(PageFacts {
            text: text_of(response),
            ..PageFacts::default()
        })
    }

    /// Returns whether a request has a secret, of its own or in the contract's headers.
    fn request_sends_secret(&self, request: &PlannedStep) -> bool {
        let mut headers = self.skill.contract().headers.values();
        self.uses_secret(request) || headers.any(|value| self.scope.holds_secret(value))
    }

    fn sign_in_credentials(&self, facts: Option<&PageFacts>) -> Credentials {
        let Some(submission) = &self.sign_in.submission else {
            if self.relies_on_saved_session() {
                return Credentials::Session;
            }
            return Credentials::None;
        };
        if submission.was_refused {
            return Credentials::Refused;
        }
        if submission.action != self.client.latest_action {
            return Credentials::None;
        }

        let asks_again = facts.is_some_and(|facts| facts.asks_for_password)
            && submission.is_still_at_form(self.client);
        Credentials::JustSent {
            form_remains: submission.has_password && submission.reached_site && asks_again,
        }
    }

    fn relies_on_saved_session(&self) -> bool {
        let mut steps = self.skill.steps.iter();
        self.skill.contract().session.is_some() && !steps.any(|planned| self.uses_secret(planned))
    }

    fn uses_secret(&self, planned: &PlannedStep) -> bool {
        let templates = planned.step.action.templates();
        templates
            .iter()
            .any(|template| self.scope.holds_secret(template))
    }
}
