//! The part of a contract that is about the page: `see`, `absent` and `url`.

use std::sync::LazyLock;

use itertools::Itertools;
use percent_encoding::percent_decode_str;
use regex::Regex;

use crate::browser::BrowserContext;
use crate::diagnostic::{Diagnostic, Located, quoted, text_of};
use crate::runner::fault::Fault;
use crate::runner::html::text_of_html;
use crate::runner::phrases::is_challenge;
use crate::runner::site_client::SiteClient;
use crate::runner::waiting::usable_page;
use crate::runner::writes::typed_text::TypedTexts;
use crate::skills::{Expectation, Skill};
use crate::template::{Scope, Template, escape};

/// Matches the part of a sign-in page's URL that names the page which was not reached, as in
/// `/login?next=/account`.
static RETURN_PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
    let names = "next|redir|return|continue|callback|came_from|from|goto|dest|back|service|target";
    let pattern = format!("(?i-u)([?&](?:{names})[a-z_-]*=)(?:/|%2f|http)(?u:[^&#]*)");
    Regex::new(&pattern).expect("a fixed pattern")
});

const UNAUTHORIZED: u16 = 401;
const FORBIDDEN: u16 = 403;

/// Whether `absent` expectations are judged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Absences {
    Check,
    Ignore,
}

/// Checks expectations against the page as it is now.
pub struct PageAssertions<'a> {
    pub skill: &'a Skill,

    pub scope: &'a Scope,

    pub client: &'a SiteClient,

    pub typed_texts: &'a TypedTexts,

    /// Whether the route has stopped before an irreversible step.
    pub is_at_preview: bool,
}

/// A `see` or `absent` expectation, with its template filled in.
struct TextExpectation<'a> {
    expectation: &'a Located<Expectation>,
    text: String,
}

impl TextExpectation<'_> {
    fn must_be_shown(&self) -> bool {
        matches!(self.expectation.value, Expectation::See(_))
    }
}

impl PageAssertions<'_> {
    /// Fails at the first expectation that the page does not meet. URLs are checked before texts.
    pub async fn check(
        &self,
        expectations: &[Located<Expectation>],
        absences: Absences,
    ) -> Result<(), Fault> {
        if self.client.page.is_some() {
            usable_page(self.client)?;
        }

        let mut texts = Vec::new();
        for expectation in expectations {
            let template = match &expectation.value {
                Expectation::See(template) => template,
                Expectation::Absent(template) if absences == Absences::Check => template,
                Expectation::Url(template) => {
                    self.check_url(template, expectation)?;
                    continue;
                }
                _ => continue,
            };
            let text = self.render(template, expectation)?;
            texts.push(TextExpectation { expectation, text });
        }
        self.check_texts(&texts).await?;

        // A bot wall has none of the unwanted words either, so it could pass such a contract.
        let expects_nothing_present =
            self.scope.outputs.is_empty() && !texts.iter().any(TextExpectation::must_be_shown);
        match self.page_status() {
            Some(UNAUTHORIZED) => return Err(Fault::BadResponse),
            Some(FORBIDDEN) if expects_nothing_present => return Err(Fault::BadResponse),
            _ => {}
        }
        if expects_nothing_present
            && let Some(page) = &self.client.page
            && is_challenge(&page.facts().await?, None)
        {
            return Err(Fault::BadResponse);
        }
        Ok(())
    }

    /// Returns the status of the page, unless it has signed in, or done some other job, since.
    fn page_status(&self) -> Option<u16> {
        let document = self.client.page.as_ref()?.document()?;
        let writes = self.client.exchanges(|exchange| {
            exchange.action > document.action
                && exchange.is_write()
                && exchange.was_accepted()
                && self.client.site.owns(&exchange.url)
        });
        if !writes.is_empty() {
            return None;
        }
        document.status
    }

    async fn check_texts(&self, expected: &[TextExpectation<'_>]) -> Result<(), Fault> {
        let is_shown = self.shows(expected, &[]).await?;

        let unsent = self.unsent_texts();
        let is_shown_by_site = if unsent.is_empty() {
            is_shown.clone()
        } else {
            self.shows(expected, &unsent).await?
        };

        for (index, entry) in expected.iter().enumerate() {
            // A blank text proves nothing, so it fails either kind of expectation.
            let is_blank = entry.text.trim().is_empty();
            let problem = if entry.must_be_shown() {
                if is_blank || !is_shown[index] {
                    "is not shown"
                } else if !is_shown_by_site[index] {
                    "is only in a field that the route filled and did not send"
                } else {
                    continue;
                }
            } else if is_blank || is_shown[index] {
                "is shown"
            } else {
                continue;
            };

            let page = self.client.relative_url();
            return Err(Fault::Unmet {
                message: format!("{} {problem} on {page}", quoted(&entry.text)),
                span: entry.expectation.span.clone(),
            });
        }
        Ok(())
    }

    /// Returns the typed texts that must not count as shown, as the site has not received them.
    fn unsent_texts(&self) -> Vec<&str> {
        // A preview stops before sending the form, so the filled form is what it has to show.
        if self.is_at_preview {
            return Vec::new();
        }
        self.typed_texts.unsent(self.client)
    }

    /// Returns whether each text is shown, other than in a field that holds an `unsent` text.
    ///
    /// If no page has been opened, the last response stands in for one.
    async fn shows(
        &self,
        expected: &[TextExpectation<'_>],
        unsent: &[&str],
    ) -> Result<Vec<bool>, Fault> {
        let texts: Vec<&str> = expected.iter().map(|entry| entry.text.as_str()).collect();
        if texts.is_empty() {
            return Ok(Vec::new());
        }

        let page_url = self.client.page.as_deref().and_then(BrowserContext::url);
        let has_opened_page = page_url.is_some_and(|url| url.has_host());
        if !has_opened_page && let Some(response) = self.client.last_response() {
            let mut body = text_of(response);
            if self.client.http.has_html_response() {
                body = text_of_html(&body);
            }
            let body = normalise(&body);
            let is_in_body = texts.iter().map(|text| body.contains(&normalise(text)));
            return Ok(is_in_body.collect());
        }

        // An error that only a screen reader announces is not absent.
        let must_be_drawn: Vec<bool> = expected
            .iter()
            .map(TextExpectation::must_be_shown)
            .collect();
        let page = self.client.require_page()?;
        Ok(page.shows(&texts, unsent, &must_be_drawn).await?)
    }

    fn check_url(
        &self,
        template: &Template,
        expectation: &Located<Expectation>,
    ) -> Result<(), Fault> {
        if self.url_contains(template)? {
            return Ok(());
        }

        let actual = quoted(&self.client.relative_url());
        let expected = quoted(&self.render(template, expectation)?);
        Err(Fault::Unmet {
            message: format!("the address {actual} should contain {expected}"),
            span: expectation.span.clone(),
        })
    }

    fn url_contains(&self, template: &Template) -> Result<bool, Diagnostic> {
        let plain = self.scope.text(template)?;
        let escaped = self.scope.render(template, escape::url)?;
        if plain.is_empty() {
            return Ok(false);
        }

        let mut url = self.client.url().map(String::from).unwrap_or_default();
        let is_about_parameter = plain.contains('=');
        if !is_about_parameter {
            url = RETURN_PARAMETER.replace_all(&url, "$1").into_owned();
        }

        // People write a URL both as it is sent and as it reads.
        let spellings = [decode(&url), decode(&url.replace('+', " ")), url];
        Ok(spellings
            .iter()
            .any(|url| url.contains(&plain) || url.contains(&escaped)))
    }

    /// Fills in a template of the contract. An error points at the expectation that has it.
    fn render(
        &self,
        template: &Template,
        expectation: &Located<Expectation>,
    ) -> Result<String, Diagnostic> {
        let text = self.scope.text(template);
        text.map_err(|error| self.skill.locate_in_contract(&expectation.span, error))
    }
}

/// Lowercases a text and collapses its white space.
fn normalise(text: &str) -> String {
    text.split_whitespace().join(" ").to_lowercase()
}

fn decode(url: &str) -> String {
    percent_decode_str(url).decode_utf8_lossy().into_owned()
}
