//! Gives a fault its cause. This is a pure function of the evidence, weighed in a fixed order.

use crate::browser::{Exchange, PageFacts};
use crate::diagnostic::quoted;
use crate::http::refuses_certificate;
use crate::outcome::Cause;
use crate::runner::exchanges::describe_exchange;
use crate::runner::fault::Fault;
use crate::runner::phrases::{
    crash_notice, is_challenge, outage_notice, says_refusal, says_sign_ins_are_limited,
    says_to_wait,
};

/// The browser's errors that point at our own network, and not at the site.
const OWN_NETWORK_ERRORS: [&str; 6] = [
    "net::ERR_INTERNET_DISCONNECTED",
    "net::ERR_NETWORK_CHANGED",
    "net::ERR_PROXY_CONNECTION_FAILED",
    "net::ERR_PROXY_CERTIFICATE_INVALID",
    "net::ERR_SOCKS_CONNECTION_FAILED",
    "net::ERR_TOO_MANY_RETRIES",
];

/// Looks for one explanation in the evidence, and describes it if it is there.
type Rule = fn(&Evidence) -> Option<String>;

/// The rules with the causes that they find. The first rule that applies decides.
const RULES: [(Rule, Cause); 9] = [
    (dead_browser, Cause::Browser),
    (own_network_problem, Cause::Offline),
    (challenge_or_rate_limit, Cause::Blocked),
    (refused_certificate, Cause::Blocked),
    (limit_on_sign_ins, Cause::Blocked),
    (refused_credentials, Cause::Login),
    (outage, Cause::SiteDown),
    (forbidden_page, Cause::Blocked),
    (broken_application, Cause::SiteDown),
];

/// What is known about the page and the traffic at the time of a fault.
#[derive(Default)]
pub struct Evidence {
    pub browser_is_dead: bool,

    /// What is wrong with our own network, if that was probed and something is.
    pub network_problem: Option<String>,

    /// The request for the current page, or for the one that is to replace it, or that of a
    /// `request` step.
    pub page: Option<Exchange>,

    /// The site's own fetches, scripts and frames since the last action, without those that the
    /// baseline had trouble with.
    pub recent: Vec<Exchange>,

    /// What the page or the response says.
    pub facts: Option<PageFacts>,

    pub credentials: Credentials,

    /// This is set if the fault is on a page that the site has served as a success.
    pub application: Option<ApplicationEvidence>,
}

/// What has gone wrong in a page's scripts.
#[derive(Default)]
pub struct ApplicationEvidence {
    /// One of the site's own scripts that could not be loaded, and could when the skill last passed.
    pub lost_script: Option<Exchange>,

    /// The latest uncaught exception or console error.
    pub error: Option<String>,
}

impl Evidence {
    fn exchanges(&self) -> impl Iterator<Item = &Exchange> {
        self.page.iter().chain(&self.recent)
    }

    fn has_status(&self, status: u16) -> bool {
        self.exchanges()
            .any(|exchange| exchange.status == Some(status))
    }

    /// Returns the HTTP status of the page.
    pub fn page_status(&self) -> Option<u16> {
        self.page.as_ref()?.status
    }

    fn describe_page_with_status(&self, status: u16) -> Option<String> {
        if self.page_status() != Some(status) {
            return None;
        }
        self.page.as_ref().map(describe_exchange)
    }
}

/// What the run has done to sign in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Credentials {
    #[default]
    None,

    /// The route relies on a saved session, and types no secret.
    Session,

    /// The last action submitted credentials.
    JustSent {
        /// Whether a password reached the site, and is asked for again.
        form_remains: bool,
    },

    /// The site refused the credentials when they were submitted.
    Refused,
}

/// The cause of a fault.
#[derive(Debug, PartialEq, Eq)]
pub struct Finding {
    pub cause: Cause,

    /// What explains the fault, when that is not the fault itself.
    pub explanation: Option<String>,
}

/// Returns the cause of a fault.
pub fn triage(fault: &Fault, evidence: &Evidence) -> Finding {
    if let Some(cause) = fault.internal_cause() {
        return Finding {
            cause,
            explanation: None,
        };
    }

    for (rule, cause) in RULES {
        let explanation = rule(evidence);
        if explanation.is_some() {
            return Finding { cause, explanation };
        }
    }

    // With nothing in the evidence to explain it, the fault decides.
    let cause = match fault {
        Fault::Hung
        | Fault::RunTimedOut
        | Fault::Loading
        | Fault::Late
        | Fault::FailedDownload(_) => Cause::SiteDown,
        Fault::Unmet { .. } | Fault::WrongResult(_) | Fault::Uncomputable(_) => Cause::WrongResult,
        _ => Cause::Drift,
    };
    let explanation = match fault {
        Fault::BadResponse => evidence.page.as_ref().map(describe_exchange),
        _ => None,
    };
    Finding { cause, explanation }
}

fn dead_browser(evidence: &Evidence) -> Option<String> {
    if evidence.browser_is_dead {
        return Some("the browser stopped answering".into());
    }
    None
}

fn own_network_problem(evidence: &Evidence) -> Option<String> {
    if let Some(problem) = &evidence.network_problem {
        return Some(problem.clone());
    }

    let failed = evidence.exchanges().find(|exchange| {
        let is_refused_by_proxy = exchange.status == Some(407);
        let failure = exchange.failure.as_deref();
        is_refused_by_proxy || failure.is_some_and(|error| OWN_NETWORK_ERRORS.contains(&error))
    });
    failed.map(describe_exchange)
}

fn challenge_or_rate_limit(evidence: &Evidence) -> Option<String> {
    if let Some(facts) = &evidence.facts
        && is_challenge(facts, evidence.page_status())
    {
        return Some("the page is a CAPTCHA or a bot wall".into());
    }

    evidence
        .exchanges()
        .find(|exchange| exchange.is_challenge || exchange.status == Some(429))
        .map(describe_exchange)
}

fn refused_certificate(evidence: &Evidence) -> Option<String> {
    let mut failures = evidence
        .exchanges()
        .filter_map(|exchange| exchange.failure.as_deref());
    let explanation =
        "the site wants a client certificate that it accepts: see `client_certificate`";
    failures
        .any(refuses_certificate)
        .then(|| explanation.into())
}

/// Finds a page that has loaded as a success, and is none: crashed, blank, or closed for maintenance.
fn broken_application(evidence: &Evidence) -> Option<String> {
    let application = evidence.application.as_ref()?;
    let facts = evidence.facts.as_ref()?;
    if let Some(script) = &application.lost_script {
        return Some(format!(
            "the page has lost a script: {}",
            describe_exchange(script)
        ));
    }
    if let Some(notice) = outage_notice(facts) {
        return Some(format!("the page says {}", quoted(notice)));
    }

    let symptom = if facts.is_blank() {
        "is blank".to_owned()
    } else if facts.is_loading && facts.controls.is_empty() {
        "is still loading".to_owned()
    } else {
        application.error.as_ref()?;
        format!("says {}", quoted(crash_notice(facts)?))
    };
    Some(match &application.error {
        Some(error) => format!("the page {symptom} after the error {}", quoted(error)),
        None => format!("the page {symptom}"),
    })
}

fn limit_on_sign_ins(evidence: &Evidence) -> Option<String> {
    let has_signed_in = matches!(
        evidence.credentials,
        Credentials::JustSent { .. } | Credentials::Refused
    );
    let is_limited = has_signed_in && says_sign_ins_are_limited(&evidence.facts.as_ref()?.text);
    is_limited
        .then(|| "the site limits how often one may sign in, which a saved `session` avoids".into())
}

fn refused_credentials(evidence: &Evidence) -> Option<String> {
    let facts = evidence.facts.as_ref();
    let page_says_refused = facts.is_some_and(|facts| says_refusal(&facts.text));

    // A form that stays up because the server failed is no refusal.
    let is_site_up = outage(evidence).is_none();

    match evidence.credentials {
        Credentials::None => {}
        Credentials::Refused => return Some(describe_refusal(facts)),
        Credentials::JustSent { form_remains } => {
            let status_refuses = evidence.has_status(401) || evidence.has_status(403);
            let page_refuses = form_remains || page_says_refused;
            if status_refuses || (is_site_up && page_refuses) {
                return Some(describe_refusal(facts));
            }
        }
        Credentials::Session => {
            let asks_for_password = facts.is_some_and(|facts| facts.asks_for_password);
            let page_refuses = asks_for_password || page_says_refused;
            if evidence.has_status(401) || (is_site_up && page_refuses) {
                return Some("the site no longer accepts the saved session".into());
            }
        }
    }
    evidence.describe_page_with_status(401)
}

fn describe_refusal(facts: Option<&PageFacts>) -> String {
    let mut description = "the site refused the credentials".to_owned();
    if let Some(alert) = facts.and_then(|facts| facts.alerts.first()) {
        description += &format!(": {}", quoted(alert));
    }
    if facts.is_some_and(|facts| says_to_wait(&facts.text)) {
        description += "; it asks for a pause, so if the password is right, sign in less often with a `session`";
    }
    description
}

fn outage(evidence: &Evidence) -> Option<String> {
    evidence
        .exchanges()
        .find(|exchange| shows_outage(exchange))
        .map(describe_exchange)
}

fn shows_outage(exchange: &Exchange) -> bool {
    // A page's own timer may always have a quick request in flight.
    if exchange.is_pending() && (exchange.caused_by_action || exchange.is_long_running()) {
        return true;
    }
    match exchange.status {
        Some(500..) => true,
        Some(400..500) => false,
        _ => exchange.failure.is_some(),
    }
}

fn forbidden_page(evidence: &Evidence) -> Option<String> {
    evidence.describe_page_with_status(403)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::browser::ResourceType;

    fn pending() -> Exchange {
        Exchange::new(
            "GET",
            "http://shop.test/".parse().unwrap(),
            ResourceType::Fetch,
            1,
        )
    }

    fn answered(status: u16) -> Exchange {
        Exchange {
            status: Some(status),
            ended: true,
            ..pending()
        }
    }

    fn page(status: u16, text: &str) -> Evidence {
        Evidence {
            page: Some(answered(status)),
            facts: Some(PageFacts {
                text: text.into(),
                ..PageFacts::default()
            }),
            ..Evidence::default()
        }
    }

    fn page_with_request(request: Exchange) -> Evidence {
        Evidence {
            recent: vec![request],
            ..page(200, "")
        }
    }

    fn sign_in_form_with_captcha() -> Evidence {
        Evidence {
            facts: Some(PageFacts {
                has_challenge_widget: true,
                asks_for_password: true,
                ..PageFacts::default()
            }),
            ..page(200, "")
        }
    }

    const FORM_REMAINS: Credentials = Credentials::JustSent { form_remains: true };
    const FORM_IS_GONE: Credentials = Credentials::JustSent {
        form_remains: false,
    };

    fn with_credentials(credentials: Credentials, evidence: Evidence) -> Evidence {
        Evidence {
            credentials,
            ..evidence
        }
    }

    /// Returns the cause of a missing element, given this evidence.
    fn cause(evidence: Evidence) -> Cause {
        triage(&Fault::Missing, &evidence).cause
    }

    #[test]
    fn an_ordinary_page_means_drift() {
        assert_eq!(cause(page(200, "Shop")), Cause::Drift);
        assert_eq!(cause(page(404, "Not found")), Cause::Drift);
        assert_eq!(cause(sign_in_form_with_captcha()), Cause::Drift);

        let article = page(200, "A history of the CAPTCHA and too many requests");
        assert_eq!(cause(article), Cause::Drift);
    }

    #[test]
    fn a_slow_or_failed_request_means_an_outage_unless_a_timer_sent_it() {
        assert_eq!(cause(page_with_request(pending())), Cause::SiteDown);
        assert_eq!(cause(page_with_request(answered(500))), Cause::SiteDown);
        assert_eq!(cause(page(503, "Back soon")), Cause::SiteDown);

        let from_timer = Exchange {
            caused_by_action: false,
            ..pending()
        };
        assert_eq!(cause(page_with_request(from_timer)), Cause::Drift);
    }

    #[test]
    fn a_bot_wall_or_rate_limit_comes_before_an_outage_or_a_refusal() {
        assert_eq!(cause(page(503, "Checking your browser")), Cause::Blocked);
        assert_eq!(cause(page(403, "Forbidden")), Cause::Blocked);

        let challenge = page(200, "Please verify you are human");
        assert_eq!(cause(challenge), Cause::Blocked);

        let rate_limited_sign_in = with_credentials(FORM_REMAINS, page(429, ""));
        assert_eq!(cause(rate_limited_sign_in), Cause::Blocked);
    }

    #[test]
    fn credentials_count_as_refused_only_while_the_site_is_up() {
        let forbidden = with_credentials(FORM_IS_GONE, page(403, ""));
        assert_eq!(cause(forbidden), Cause::Login);

        let form_again = with_credentials(FORM_REMAINS, page(200, ""));
        assert_eq!(cause(form_again), Cause::Login);

        let signed_in = with_credentials(FORM_IS_GONE, page(200, "Welcome"));
        assert_eq!(cause(signed_in), Cause::Drift);

        let server_error = with_credentials(FORM_REMAINS, page_with_request(answered(500)));
        assert_eq!(cause(server_error), Cause::SiteDown);

        let expired_session = with_credentials(Credentials::Session, sign_in_form_with_captcha());
        assert_eq!(cause(expired_session), Cause::Login);
    }

    #[test]
    fn our_own_problems_come_first() {
        let dead_proxy = Evidence {
            page: Some(Exchange {
                failure: Some("net::ERR_PROXY_CONNECTION_FAILED".into()),
                ended: true,
                ..pending()
            }),
            ..Evidence::default()
        };
        assert_eq!(cause(dead_proxy), Cause::Offline);

        let failed_canary = Evidence {
            network_problem: Some(String::new()),
            ..page(503, "")
        };
        assert_eq!(cause(failed_canary), Cause::Offline);

        let dead_browser = Evidence {
            browser_is_dead: true,
            ..page(429, "")
        };
        assert_eq!(cause(dead_browser), Cause::Browser);
    }

    #[test]
    fn with_nothing_to_explain_it_the_fault_decides() {
        let unmet = Fault::Unmet {
            message: String::new(),
            span: 0..0,
        };
        for (fault, expected) in [
            (unmet, Cause::WrongResult),
            (Fault::Hung, Cause::SiteDown),
            (Fault::Late, Cause::SiteDown),
            (Fault::Busy, Cause::Busy),
        ] {
            assert_eq!(triage(&fault, &page(200, "")).cause, expected);
        }
    }
}
