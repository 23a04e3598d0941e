//! From a fault to a failure: gathers the evidence, has it triaged, and writes the report.

use std::time::Duration;

use indexmap::IndexMap;
use serde_json::Value;

use super::triage::{Credentials, Evidence, Finding, is_challenge, triage};
use super::{CleanupFailure, Execution, Fault};
use crate::browser::{BrowserError, Facts, Kind};
use crate::clock::brief;
use crate::diagnostic::{Diagnostic, quoted, text_of};
use crate::http::reports_failure;
use crate::locator::syntax::Target;
use crate::locator::syntax::Words;
use crate::outcome::Cause;
use crate::skills::{Action, Planned, Skill};
use crate::template::{Expr, Template};

/// A page that has just failed gets this long to answer each question about it.
pub const INQUEST: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub struct Failure {
    pub cause: Cause,
    pub step: Option<usize>,
    /// The report in one line.
    pub message: String,
    pub report: Diagnostic,
    /// The controls of the page that it failed on, or the keys of the reply.
    pub controls: Vec<String>,
}

impl Failure {
    /// For a fault that needs no evidence to explain it.
    pub fn plain(skill: &Skill, fault: &Fault) -> Self {
        Self::new(
            skill,
            fault,
            &triage(fault, &Evidence::default()),
            None,
            &fault.to_string(),
        )
    }

    pub fn told(skill: &Skill, cause: Cause, message: String) -> Self {
        let report = Diagnostic::new(format!("{}: {}", skill.id(), cause.headline()))
            .note("because", &message);
        Self {
            cause,
            step: None,
            message,
            report,
            controls: Vec::new(),
        }
    }

    fn new(
        skill: &Skill,
        fault: &Fault,
        finding: &Finding,
        planned: Option<&Planned>,
        label: &str,
    ) -> Self {
        let Finding { cause, because } = finding;
        let step = planned.map(|planned| planned.number);
        if let Fault::Config(error) | Fault::Browser(BrowserError::Start(error)) = fault {
            let error = planned.map_or_else(
                || error.clone(),
                |planned| error.clone().or_at(&planned.place),
            );
            return Self {
                cause: *cause,
                step,
                message: error.to_string(),
                report: error,
                controls: Vec::new(),
            };
        }
        let label = because
            .as_deref()
            .filter(|_| matches!(fault, Fault::BadReply | Fault::Loading))
            .unwrap_or(label);
        let because = because.as_deref().filter(|because| *because != label);
        let report = Diagnostic::new(format!("{}: {}", skill.id(), cause.headline()));
        let (mut report, what) = match (fault, planned, &skill.files.contract_source) {
            (Fault::Unmet { span, .. }, _, Some(source)) => {
                (report.at(&source.at(span), label), label.to_owned())
            }
            (_, Some(planned), _) => (
                report.at(&planned.place, label),
                format!("step {} ({}): {label}", planned.number, planned.step),
            ),
            _ => (report.note("because", label), label.to_owned()),
        };
        report
            .notes
            .extend(because.map(|because| ("because".into(), because.into())));
        let mut message =
            because.map_or_else(|| what.clone(), |because| format!("{because}; {what}"));
        if let Fault::Ambiguous { first, .. } = fault {
            message += &format!(": {}", first.join(", "));
            report
                .notes
                .extend(first.iter().map(|found| ("match".into(), found.clone())));
        }
        Self {
            cause: *cause,
            step,
            message,
            report,
            controls: Vec::new(),
        }
    }

    /// A step that looks for a caller's input may fail only because the site has no such thing.
    pub fn doubt_inputs(&mut self, skill: &Skill, given: &IndexMap<String, String>) {
        let steps = skill
            .steps
            .iter()
            .filter(|planned| Some(planned.number) == self.step && planned.owner.id == skill.id());
        let templates = steps
            .filter_map(|planned| planned.step.action.target())
            .flat_map(Target::templates);
        let sought = templates
            .flat_map(Template::values)
            .find_map(|expr| match expr {
                Expr::Name(name) => given.get_key_value(name),
                _ => None,
            });
        if let Some((name, value)) = sought.filter(|_| self.cause == Cause::Drift) {
            let doubt = format!(
                "the site may just have nothing for {name} = {}, which a check would tell",
                quoted(value)
            );
            self.message += &format!("; {doubt}");
            self.report.notes.push(("note".into(), doubt));
        }
    }

    /// Ends the report with what to do.
    pub fn advise(
        mut self,
        skill: &Skill,
        has_committed: bool,
        cleanup: Option<&CleanupFailure>,
    ) -> Self {
        if let Some(cleanup) = cleanup {
            let note = format!("{cleanup}. What the check made may still be on the site");
            self.report = self.report.note("not cleaned up", note);
        }
        let (id, contract) = (skill.id(), skill.contract());
        let next = match (self.cause, &contract.session) {
            (cause, _)
                if cause.is_repairable()
                    && cleanup.is_none()
                    && skill.bar_to_repair(has_committed).is_none() =>
            {
                format!("skillkeeper heal {id}")
            }
            (Cause::Blocked, _) => {
                "have the site let these checks through, by their address or by `headers`".into()
            }
            (Cause::Login, Some(session)) => format!("skillkeeper login {}", session.value),
            (Cause::Login, None) => {
                format!("check the account and its secret, then: skillkeeper check {id}")
            }
            (Cause::Browser | Cause::Offline | Cause::Store, _) => "skillkeeper doctor".into(),
            _ => return self,
        };
        self.report = self.report.note("next", next);
        self
    }
}

impl Execution<'_> {
    /// `planned` is the step that failed, unless it was the contract.
    pub async fn diagnose(&self, fault: &Fault, planned: Option<&Planned>) -> Failure {
        let evidence = self.evidence(fault, planned).await;
        let finding = triage(fault, &evidence);
        let waited = brief(
            planned.map_or(self.skill.contract().step_timeout().0, |planned| {
                self.timeout_of(&planned.step)
            }),
        );
        let status = evidence
            .page
            .as_ref()
            .and_then(|page| page.status)
            .filter(|status| (400..500).contains(status));
        let place = format!(
            "{}{}",
            self.here(),
            status
                .map(|status| format!(" ({status})"))
                .unwrap_or_default()
        );
        let label = match fault {
            Fault::Missing | Fault::Unready(_) | Fault::StillThere => {
                format!("{fault} after {waited} on {place}")
            }
            Fault::Late => format!("{fault} of {waited} on {place}"),
            Fault::Ambiguous { .. } | Fault::Hung => format!("{fault} on {place}"),
            _ => fault.to_string(),
        };
        let mut failure = Failure::new(self.skill, fault, &finding, planned, &label);
        failure.controls = evidence
            .facts
            .map(|facts| facts.controls)
            .unwrap_or_default();
        failure
            .controls
            .extend(self.last_reply().iter().flat_map(|reply| keys_of(reply)));
        match (fault, finding.cause) {
            (Fault::Missing, Cause::Drift) => {
                let closest = planned.and_then(|planned| self.closest(planned, &failure.controls));
                failure
                    .report
                    .notes
                    .extend(closest.map(|closest| ("closest".into(), closest)));
            }
            (Fault::Late, _) => {
                failure.report = failure
                    .report
                    .help("if the site or this machine is often this slow, raise `step_timeout`")
            }
            (Fault::Astray(host), _) => {
                failure.report = failure.report.help(format!(
                    "if you trust it, add `hosts: [{host}]` to check.yaml"
                ))
            }
            _ => {}
        }
        failure
    }

    /// The same, for a step that had its full time. An element that has come by now is slow, and has not changed.
    pub(super) async fn diagnose_in_full(
        &self,
        fault: &Fault,
        planned: Option<&Planned>,
    ) -> Failure {
        let failure = self.diagnose(fault, planned).await;
        match (
            fault,
            failure.cause,
            planned.map(|planned| &planned.step.action),
        ) {
            // These two have a second target, or an option, which may be what is missing.
            (.., Some(Action::Drag(..) | Action::Select(..))) => failure,
            (Fault::Missing, Cause::Drift, Some(action))
                if self.shows_one(action.target()).await =>
            {
                self.diagnose(&Fault::Late, planned).await
            }
            _ => failure,
        }
    }

    async fn shows_one(&self, target: Option<&Target>) -> bool {
        let Some(target) = target else { return false };
        self.find(target).await.is_ok_and(|found| found.len() == 1)
    }

    /// Whether the page is a CAPTCHA or a bot wall, though no step has failed on it.
    pub async fn is_walled(&self) -> bool {
        let Some(page) = self.page() else {
            return false;
        };
        let status = page.document().and_then(|document| document.status);
        page.facts()
            .await
            .is_ok_and(|facts| is_challenge(&facts, status))
    }

    async fn evidence(&self, fault: &Fault, planned: Option<&Planned>) -> Evidence {
        if fault.is_ours() {
            return Evidence::default();
        }
        let is_request = planned
            .is_some_and(|planned| matches!(planned.step.action, Action::Request(_)))
            || self.page().is_none();
        let latest = self
            .exchanges(|exchange| exchange.is_page && exchange.action == self.actions)
            .pop();
        let page = latest.or_else(|| self.page()?.document());
        let recent = self.exchanges(|exchange| {
            let matters = !exchange.is_page
                && matches!(exchange.kind, Kind::Fetch | Kind::Script | Kind::Document);
            matters
                && exchange.action == self.actions
                && self.site.owns(&exchange.url)
                && !self.background.contains(&self.endpoint(exchange))
        });
        let mut evidence = Evidence {
            page,
            recent,
            ..Evidence::default()
        };
        match self.page().filter(|_| !is_request) {
            Some(page) if self.page_answers(fault) => {
                page.set_deadline(INQUEST);
                evidence.facts = page.facts().await.ok();
            }
            Some(_) => {}
            None => {
                // JSON is read as words only where it gives the reason for a failure.
                let reply = self
                    .last_reply()
                    .filter(|reply| reply.is_string() || reports_failure(reply));
                evidence.facts = reply.map(|reply| Facts {
                    text: text_of(reply),
                    ..Facts::default()
                });
            }
        }
        if let Some(page) = self.page().filter(|_| evidence.facts.is_none()) {
            evidence.browser_is_dead = !page.browser_answers().await;
        }
        evidence.credentials =
            self.credentials(evidence.facts.as_ref(), planned.filter(|_| is_request));
        if triage(fault, &evidence).cause == Cause::SiteDown {
            evidence.network_trouble = self
                .run_context
                .network_trouble(self.http.proxy.as_ref())
                .await;
        }
        evidence
    }

    /// A page that hangs, or waits for the next document, would only make us wait too.
    pub(super) fn page_answers(&self, fault: &Fault) -> bool {
        let is_leaving = self
            .page()
            .is_some_and(|page| page.loading() == crate::browser::Loading::Leaving);
        !is_leaving && !matches!(fault, Fault::Hung | Fault::Browser(_))
    }

    fn credentials(&self, facts: Option<&Facts>, request: Option<&Planned>) -> Credentials {
        let has_secret = |planned: &Planned| {
            planned
                .step
                .action
                .templates()
                .iter()
                .any(|template| self.scope.holds_secret(template))
        };
        let contract = self.skill.contract();
        let in_headers = contract
            .headers
            .values()
            .any(|value| self.scope.holds_secret(value));
        match &self.sign_in.sent {
            _ if request.is_some_and(|request| has_secret(request) || in_headers) => {
                Credentials::JustSent {
                    form_remains: false,
                }
            }
            Some(sent) if sent.refused => Credentials::Refused,
            Some(sent) if sent.action == self.actions => {
                let asks_again = facts.is_some_and(|facts| facts.asks_for_password)
                    && self.is_on_one_of(&sent.paths);
                Credentials::JustSent {
                    form_remains: sent.is_password && sent.reached_the_site && asks_again,
                }
            }
            None if contract.session.is_some() && !self.skill.steps.iter().any(has_secret) => {
                Credentials::Session
            }
            _ => Credentials::None,
        }
    }

    /// A hint for a person, by words alone. A repair weighs far more.
    fn closest(&self, planned: &Planned, controls: &[String]) -> Option<String> {
        let part = planned.step.action.target()?.last();
        let Some(Words::Whole(name)) = part.name.as_ref().filter(|_| !part.is_selector()) else {
            return None;
        };
        let name = self.scope.text(name).ok()?.to_lowercase();
        let likeness = |control: &String| {
            let (role, words) = control.split_once(' ').unwrap_or((control, ""));
            strsim::sorensen_dice(&name, &words.trim_matches('"').to_lowercase())
                + if role == part.kind { 0.3 } else { 0.0 }
        };
        controls
            .iter()
            .filter(|control| likeness(control) >= 0.3)
            .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
            .cloned()
    }
}

fn keys_of(reply: &Value) -> Vec<String> {
    match reply {
        Value::Array(items) => items.first().map(keys_of).unwrap_or_default(),
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(key, value)| [vec![key.clone()], keys_of(value)].concat())
            .collect(),
        _ => Vec::new(),
    }
}
