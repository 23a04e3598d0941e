//! Gives a failure its cause. It is a pure function of the evidence, which it weighs in a fixed order.

use super::Fault;
use crate::browser::{Exchange, Facts};
use crate::diagnostic::{quoted, word_list};
use crate::outcome::Cause;

const PHRASES: &str = include_str!("phrases.txt");
/// A challenge is all that its page has to say.
const CHALLENGE_LENGTH: usize = 1500;
const OUR_NETWORK: [&str; 6] = [
    "net::ERR_INTERNET_DISCONNECTED",
    "net::ERR_NETWORK_CHANGED",
    "net::ERR_PROXY_CONNECTION_FAILED",
    "net::ERR_PROXY_CERTIFICATE_INVALID",
    "net::ERR_SOCKS_CONNECTION_FAILED",
    "net::ERR_TOO_MANY_RETRIES",
];

#[derive(Default)]
pub struct Evidence {
    pub browser_is_dead: bool,
    pub network_trouble: Option<String>,
    /// The request for the current page, or the one that is to replace it, or that of a `request` step.
    pub page: Option<Exchange>,
    /// The site's own fetches, scripts and frames since the last action, without those that the baseline had trouble with.
    pub recent: Vec<Exchange>,
    pub facts: Option<Facts>,
    pub credentials: Credentials,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Credentials {
    #[default]
    None,
    /// The route relies on a saved session, and types no secret.
    Session,
    /// The last action submitted some. `form_remains` says that a password reached the site and is asked for again.
    JustSent { form_remains: bool },
    /// The site's answer to them, at the time, was a refusal.
    Refused,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Finding {
    pub cause: Cause,
    /// What explains the fault, when it is not the fault itself.
    pub because: Option<String>,
}

pub fn triage(fault: &Fault, evidence: &Evidence) -> Finding {
    let found = |cause| {
        move |because| Finding {
            cause,
            because: Some(because),
        }
    };
    let by_itself = |cause| Finding {
        cause,
        because: None,
    };
    if let Some(cause) = fault.own_cause() {
        return by_itself(cause);
    }
    None.or_else(|| {
        evidence
            .browser_is_dead
            .then(|| "the browser stopped answering".to_owned())
            .map(found(Cause::Browser))
    })
    .or_else(|| offline(evidence).map(found(Cause::Offline)))
    .or_else(|| blocked(evidence).map(found(Cause::Blocked)))
    .or_else(|| refused(evidence).map(found(Cause::Login)))
    .or_else(|| outage(evidence).map(found(Cause::SiteDown)))
    .or_else(|| forbidden(evidence).map(found(Cause::Blocked)))
    .unwrap_or_else(|| match fault {
        Fault::Hung | Fault::Overran | Fault::Loading | Fault::Late => by_itself(Cause::SiteDown),
        Fault::Unmet { .. } => by_itself(Cause::WrongResult),
        Fault::BadReply => Finding {
            cause: Cause::Drift,
            because: evidence.page.as_ref().map(account),
        },
        _ => by_itself(Cause::Drift),
    })
}

fn offline(evidence: &Evidence) -> Option<String> {
    let is_ours = |exchange: &&Exchange| {
        exchange.status == Some(407)
            || exchange
                .failure
                .as_deref()
                .is_some_and(|failure| OUR_NETWORK.contains(&failure))
    };
    evidence
        .network_trouble
        .clone()
        .or_else(|| all(evidence).find(is_ours).map(account))
}

fn blocked(evidence: &Evidence) -> Option<String> {
    let status = evidence.page.as_ref().and_then(|page| page.status);
    let challenge = evidence
        .facts
        .as_ref()
        .filter(|facts| is_challenge(facts, status));
    let turned_away =
        all(evidence).find(|exchange| exchange.is_challenge || exchange.status == Some(429));
    challenge
        .map(|_| "the page is a CAPTCHA or a bot wall".to_owned())
        .or_else(|| turned_away.map(account))
}

pub fn is_challenge(facts: &Facts, status: Option<u16>) -> bool {
    let text = format!("{} {}", facts.title, facts.text)
        .to_lowercase()
        .replace('’', "'");
    let says = |list| word_list(PHRASES, list).any(|phrase| text.contains(phrase));
    let is_error = status.is_some_and(|status| status >= 400 && status != 404);
    // A form that has a CAPTCHA among its fields is still a form.
    let stands_alone = facts
        .controls
        .iter()
        .filter(|control| !control.starts_with("link"))
        .count()
        <= 2
        && !facts.asks_for_password;
    let is_short = facts.text.len() < CHALLENGE_LENGTH;
    (is_error && (says("challenge") || says("wall") || facts.has_challenge_widget))
        || (is_short && stands_alone && (says("challenge") || facts.has_challenge_widget))
}

fn refused(evidence: &Evidence) -> Option<String> {
    let facts = evidence.facts.as_ref();
    let alert = facts
        .and_then(|facts| facts.alerts.first())
        .map(|alert| format!(": {}", quoted(alert)))
        .unwrap_or_default();
    let says_so = facts.is_some_and(|facts| says_refusal(&facts.text));
    let answered = |statuses: &[u16]| {
        all(evidence).any(|exchange| {
            exchange
                .status
                .is_some_and(|status| statuses.contains(&status))
        })
    };
    // A form that stays up because the server failed is no refusal.
    let is_up = outage(evidence).is_none();
    match evidence.credentials {
        Credentials::Refused => Some(format!("the site refused the credentials{alert}")),
        Credentials::JustSent { form_remains }
            if answered(&[401, 403]) || (is_up && (form_remains || says_so)) =>
        {
            Some(format!("the site refused the credentials{alert}"))
        }
        Credentials::Session
            if answered(&[401])
                || (is_up && (says_so || facts.is_some_and(|facts| facts.asks_for_password))) =>
        {
            Some("the site no longer accepts the saved session".into())
        }
        _ => evidence
            .page
            .as_ref()
            .filter(|page| page.status == Some(401))
            .map(account),
    }
}

pub fn says_refusal(text: &str) -> bool {
    let text = text.to_lowercase();
    word_list(PHRASES, "refusal").any(|phrase| text.contains(phrase))
}

fn outage(evidence: &Evidence) -> Option<String> {
    let is_down = |exchange: &&Exchange| {
        // A page's own timer may always have a quick request in flight.
        let is_late = exchange.is_pending() && (exchange.caused || exchange.lingered());
        is_late
            || exchange
                .status
                .map_or(exchange.failure.is_some(), |status| {
                    status >= 500 || (status < 400 && exchange.failure.is_some())
                })
    };
    all(evidence).find(is_down).map(account)
}

fn forbidden(evidence: &Evidence) -> Option<String> {
    evidence
        .page
        .as_ref()
        .filter(|page| page.status == Some(403))
        .map(account)
}

fn all(evidence: &Evidence) -> impl Iterator<Item = &Exchange> {
    evidence.page.iter().chain(&evidence.recent)
}

/// Such as `GET http://shop.test/cart answered 503`.
pub fn account(exchange: &Exchange) -> String {
    let what = match (exchange.status, &exchange.failure) {
        (Some(status @ 400..), _) => format!("answered {status}"),
        (_, Some(failure)) => format!("failed: {failure}"),
        (Some(_), None) if exchange.is_pending() => "has not finished".into(),
        (Some(status), None) => format!("answered {status}"),
        (None, None) => "got no answer".into(),
    };
    format!(
        "{} {} {what}",
        exchange.method,
        &exchange.url[..url::Position::AfterPath]
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::browser::Kind;

    fn pending() -> Exchange {
        Exchange::new("GET", "http://shop.test/".parse().unwrap(), Kind::Fetch, 1)
    }

    fn answered(status: u16) -> Exchange {
        Exchange {
            status: Some(status),
            ended: true,
            ..pending()
        }
    }

    fn on(status: u16, text: &str) -> Evidence {
        Evidence {
            page: Some(answered(status)),
            facts: Some(Facts {
                text: text.into(),
                ..Facts::default()
            }),
            ..Evidence::default()
        }
    }

    #[test]
    fn the_evidence_is_weighed_in_order() {
        let sent = |form_remains| Credentials::JustSent { form_remains };
        let form = Facts {
            has_challenge_widget: true,
            asks_for_password: true,
            ..Facts::default()
        };
        let no_proxy = Exchange {
            failure: Some(OUR_NETWORK[2].into()),
            ended: true,
            ..pending()
        };
        let table = [
            ("a plain page", on(200, "Shop"), Cause::Drift),
            ("a missing page", on(404, "Not found"), Cause::Drift),
            (
                "an article",
                on(200, "A history of the CAPTCHA and too many requests"),
                Cause::Drift,
            ),
            (
                "a form with a widget",
                Evidence {
                    facts: Some(form.clone()),
                    ..on(200, "")
                },
                Cause::Drift,
            ),
            (
                "a slow fetch",
                Evidence {
                    recent: vec![pending()],
                    ..on(200, "")
                },
                Cause::SiteDown,
            ),
            (
                "a timer's fetch",
                Evidence {
                    recent: vec![Exchange {
                        caused: false,
                        ..pending()
                    }],
                    ..on(200, "")
                },
                Cause::Drift,
            ),
            (
                "a failed fetch",
                Evidence {
                    recent: vec![answered(500)],
                    ..on(200, "")
                },
                Cause::SiteDown,
            ),
            ("maintenance", on(503, "Back soon"), Cause::SiteDown),
            (
                "a wall that answers 503",
                on(503, "Checking your browser"),
                Cause::Blocked,
            ),
            (
                "a wall that answers 200",
                on(200, "Please verify you are human"),
                Cause::Blocked,
            ),
            (
                "a limit on signing in",
                Evidence {
                    credentials: sent(true),
                    ..on(429, "")
                },
                Cause::Blocked,
            ),
            ("a bare 403", on(403, "Forbidden"), Cause::Blocked),
            (
                "a 403 for credentials",
                Evidence {
                    credentials: sent(false),
                    ..on(403, "")
                },
                Cause::Login,
            ),
            (
                "the form again",
                Evidence {
                    credentials: sent(true),
                    ..on(200, "")
                },
                Cause::Login,
            ),
            (
                "a sign-in that worked",
                Evidence {
                    credentials: sent(false),
                    ..on(200, "Welcome")
                },
                Cause::Drift,
            ),
            (
                "a sign-in that got a 500",
                Evidence {
                    credentials: sent(true),
                    recent: vec![answered(500)],
                    ..on(200, "")
                },
                Cause::SiteDown,
            ),
            (
                "a lapsed session",
                Evidence {
                    credentials: Credentials::Session,
                    facts: Some(form),
                    ..on(200, "")
                },
                Cause::Login,
            ),
            (
                "a dead proxy",
                Evidence {
                    page: Some(no_proxy),
                    ..Evidence::default()
                },
                Cause::Offline,
            ),
            (
                "a failed canary",
                Evidence {
                    network_trouble: Some(String::new()),
                    ..on(503, "")
                },
                Cause::Offline,
            ),
            (
                "a dead browser",
                Evidence {
                    browser_is_dead: true,
                    ..on(429, "")
                },
                Cause::Browser,
            ),
        ];
        for (what, evidence, cause) in table {
            assert_eq!(triage(&Fault::Missing, &evidence).cause, cause, "{what}");
        }
    }

    #[test]
    fn with_nothing_to_explain_it_the_fault_decides() {
        let unmet = Fault::Unmet {
            message: String::new(),
            span: 0..0,
        };
        for (fault, cause) in [
            (unmet, Cause::WrongResult),
            (Fault::Hung, Cause::SiteDown),
            (Fault::Late, Cause::SiteDown),
            (Fault::Busy, Cause::Busy),
        ] {
            assert_eq!(triage(&fault, &on(200, "")).cause, cause);
        }
    }
}
