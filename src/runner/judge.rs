//! Judges a contract against the final page and the outputs.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde_json::Value;

use super::perform::StepContext;
use super::settle::StepWait;
use super::{Execution, Fault, StepOptions, outputs, triage};
use crate::browser::Context;
use crate::diagnostic::{Diagnostic, Located, quoted, text_of};
use crate::secret::remember_tokens_in_json;
use crate::skills::{Action, Case, Expectation};
use crate::template::{Template, escape};

/// A sign-in page's address names the page that was not reached, as in `/login?next=/account`.
static WAY_BACK: LazyLock<Regex> = LazyLock::new(|| {
    let names = "next|redir|return|continue|callback|came_from|from|goto|dest|back|service|target";
    Regex::new(&format!(
        "(?i-u)([?&](?:{names})[a-z_-]*=)(?:/|%2f|http)(?u:[^&#]*)"
    ))
    .expect("a fixed pattern")
});

/// How far a contract holds.
pub struct Tally {
    /// For each of the case's expectations.
    pub met: Vec<bool>,
    /// How many outputs match a `forbid`.
    pub forbidden: usize,
}

impl Execution<'_> {
    /// Expectations are awaited. What must be absent is looked for last, once the page has settled.
    pub async fn judge(&mut self, case: &Case, patience: Option<Duration>) -> Result<(), Fault> {
        let timeout = self.skill.contract().step_timeout().0;
        self.allow_calls(timeout);
        let has_absences = case
            .expect
            .iter()
            .any(|expectation| matches!(**expectation, Expectation::Absent(_)));
        let (mut step_wait, mut settled) = (StepWait::new(timeout, patience), !has_absences);
        loop {
            match self.holds(case, settled).await {
                Ok(()) if settled => return Ok(()),
                Ok(()) => {
                    self.settle(0, timeout.saturating_sub(step_wait.elapsed()))
                        .await;
                    settled = true;
                }
                Err(fault) => {
                    step_wait.endure(self, fault).await?;
                    self.read_again(timeout).await;
                }
            }
        }
    }

    /// Whether the contract holds on the page as it is now, with no waiting. One about outputs does not.
    pub(super) async fn holds_already(&mut self, case: &Case) -> bool {
        let needs_outputs = self.skill.contract().outputs().next().is_some();
        !needs_outputs && !case.expect.is_empty() && self.holds(case, true).await.is_ok()
    }

    /// Each expectation by itself, as things stand now.
    pub async fn tally(&mut self, case: &Case) -> Tally {
        self.scope.bindings = None;
        let mut met = Vec::new();
        for expectation in &case.expect {
            let shown = self
                .page_holds(std::slice::from_ref(expectation), true)
                .await;
            met.push(shown.is_ok() && outputs::meet(expectation, &self.scope).is_ok());
        }
        Tally {
            met,
            forbidden: outputs::forbidden(self.skill.contract(), &self.scope)
                .map_or(0, |faults| faults.len()),
        }
    }

    async fn holds(&mut self, case: &Case, with_absences: bool) -> Result<(), Fault> {
        self.scope.bindings = None;
        self.page_holds(&case.expect, with_absences).await?;
        outputs::judge(self.skill.contract(), case, &self.scope)
    }

    async fn page_holds(
        &self,
        expectations: &[Located<Expectation>],
        with_absences: bool,
    ) -> Result<(), Fault> {
        if self.page().is_some() {
            self.page_is_usable()?;
        }
        let mut texts: Vec<(&Located<Expectation>, String, bool)> = Vec::new();
        for expectation in expectations {
            let text = |template: &Template| {
                self.scope
                    .text(template)
                    .map_err(|error| self.skill.in_contract(&expectation.span, error))
            };
            match &expectation.value {
                Expectation::See(wanted) => texts.push((expectation, text(wanted)?, true)),
                Expectation::Absent(unwanted) if with_absences => {
                    texts.push((expectation, text(unwanted)?, false))
                }
                Expectation::Url(wanted) if !self.url_contains(wanted)? => {
                    let message = format!(
                        "the address {} should contain {}",
                        quoted(&self.here()),
                        quoted(&text(wanted)?)
                    );
                    return Err(Fault::Unmet {
                        message,
                        span: expectation.span.clone(),
                    });
                }
                _ => {}
            }
        }
        let sought: Vec<&str> = texts.iter().map(|(_, text, _)| text.as_str()).collect();
        let shown = self.shows(&sought, &[]).await?;
        let unsent = self.unsent_texts();
        let shown_by_site = if unsent.is_empty() {
            shown.clone()
        } else {
            self.shows(&sought, &unsent).await?
        };
        for (index, (expectation, text, wanted)) in texts.iter().enumerate() {
            let complaint = match wanted {
                true if !shown[index] || text.trim().is_empty() => "is not shown",
                true if !shown_by_site[index] => {
                    "is only in a field that the route filled and did not send"
                }
                false if shown[index] || text.trim().is_empty() => "is shown",
                _ => continue,
            };
            let message = format!("{} {complaint} on {}", quoted(text), self.here());
            return Err(Fault::Unmet {
                message,
                span: expectation.span.clone(),
            });
        }
        // A bot wall has none of the unwanted words either, so a contract with nothing to see could pass on one.
        if let Some(page) = self
            .page()
            .filter(|_| self.scope.outputs.is_empty() && texts.iter().all(|(_, _, wanted)| !wanted))
            && triage::is_challenge(&page.facts().await?, None)
        {
            return Err(Fault::BadReply);
        }
        Ok(())
    }

    /// With no page, the last reply stands in for one.
    async fn shows(&self, texts: &[&str], unsent: &[&str]) -> Result<Vec<bool>, Fault> {
        let fold = |text: &str| {
            text.split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
                .to_lowercase()
        };
        let opened = self
            .page()
            .and_then(Context::url)
            .filter(|url| url.has_host());
        match (opened, self.last_reply()) {
            _ if texts.is_empty() => Ok(Vec::new()),
            (None, Some(reply)) => {
                let body = fold(&text_of(reply));
                Ok(texts
                    .iter()
                    .map(|text| body.contains(&fold(text)))
                    .collect())
            }
            _ => Ok(self.need_page()?.shows(texts, unsent).await?),
        }
    }

    /// People write an address both as it is sent and as it reads.
    fn url_contains(&self, wanted: &Template) -> Result<bool, Diagnostic> {
        let (plain, escaped) = (
            self.scope.text(wanted)?,
            self.scope.render(wanted, escape::url)?,
        );
        let url = self.url().map(String::from).unwrap_or_default();
        let url = if plain.contains('=') {
            url
        } else {
            WAY_BACK.replace_all(&url, "$1").into_owned()
        };
        let decoded = |text: &str| {
            percent_encoding::percent_decode_str(text)
                .decode_utf8_lossy()
                .into_owned()
        };
        let forms = [decoded(&url), decoded(&url.replace('+', " ")), url];
        Ok(!plain.is_empty()
            && forms
                .iter()
                .any(|url| url.contains(&plain) || url.contains(&escaped)))
    }

    /// A value that is still on its way to the page gets the same time as text does.
    async fn read_again(&mut self, timeout: Duration) {
        for (at, planned) in self.last_reads.clone() {
            let (Action::Read(read), mut sighting) =
                (&planned.step.action, self.sightings[at].clone())
            else {
                continue;
            };
            self.scope.bindings.clone_from(&planned.bindings);
            let mut doing = StepContext {
                step: &planned.step,
                manner: StepOptions::default(),
                sighting: &mut sighting,
                timeout,
            };
            if self.read(read, &mut doing).await.is_ok() {
                self.sightings[at] = sighting;
            }
        }
    }

    pub(super) fn give(&mut self, output: &str, value: Value) -> Result<(), Fault> {
        if value.to_string().len() > outputs::LARGEST_OUTPUT {
            return Err(Diagnostic::new(format!(
                "the output `{output}` is past the limit of 1 MiB"
            ))
            .help("read less, or use `download`")
            .into());
        }
        remember_tokens_in_json(output, &value);
        self.scope.outputs.insert(output.to_owned(), value);
        Ok(())
    }
}
