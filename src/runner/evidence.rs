//! The files that a run leaves in its evidence folder.

use std::fs;
use std::time::Duration;

use super::failure::INQUEST;
use super::{Execution, Fault};
use crate::browser::Kind;
use crate::diagnostic::quoted;
use crate::outcome::Trace;
use crate::secret::{Coverage, is_credential_name, scrub, scrub_also, scrub_file};
use crate::skills::{FileKind, Planned};
use crate::store::file_name;
use crate::template::Template;

const MOST_LINES: usize = 30;
const LONGEST_LINE: usize = 2000;
/// A shorter cookie is a setting, and hiding it would hide ordinary words.
const SHORTEST_CREDENTIAL: usize = 12;

impl Execution<'_> {
    /// The caller has scrubbed or masked the content. It gives the file's path.
    pub fn keep_file(&mut self, name: &str, content: &[u8]) -> Result<String, Fault> {
        let name = file_name(&scrub(name));
        let Some((folder, prefix)) = &self.keep else {
            return Ok(name);
        };
        self.run_context.state.folder("evidence")?;
        fs::create_dir_all(folder)?;
        let name = format!("{prefix}{name}");
        fs::write(folder.join(&name), content)?;
        let path = folder.join(&name).to_string_lossy().into_owned();
        self.files.push(name);
        Ok(path)
    }

    pub(super) async fn capture(
        &mut self,
        kind: FileKind,
        name: &Template,
        output: Option<&str>,
    ) -> Result<(), Fault> {
        let page = self.page_is_usable()?;
        self.remember_tokens().await;
        let (ending, content) = match kind {
            FileKind::Screenshot => (".png", page.screenshot(&[]).await?),
            FileKind::Pdf => (".pdf", page.pdf().await?),
        };
        let path = self.keep_file(
            &format!(
                "{}{ending}",
                self.scope.text(name)?.trim_end_matches(ending)
            ),
            &content,
        )?;
        output.map_or(Ok(()), |output| self.give(output, path.into()))
    }

    pub(super) async fn receive_download(
        &mut self,
        output: Option<&str>,
        timeout: Duration,
    ) -> Result<(), Fault> {
        let (name, content) = self
            .need_page()?
            .download(timeout)
            .await?
            .map_err(|why| Fault::Ineffective(why.into()))?;
        let coverage = if output.is_some() {
            self.download_coverage
        } else {
            Coverage::ALL
        };
        let path = self.keep_file(&name, &scrub_file(&content, coverage))?;
        output.map_or(Ok(()), |output| self.give(output, path.into()))
    }

    pub(super) async fn keep_frame(&mut self, planned: &Planned) {
        let Some(page) = self.page().filter(|_| self.keep.is_some()) else {
            return;
        };
        self.remember_tokens().await;
        if let Ok(picture) = page.screenshot(&[]).await {
            let _ = self.keep_file(
                &format!(
                    "frame-{:03}-{}.png",
                    self.traced.len(),
                    planned.step.action.verb()
                ),
                &picture,
            );
        }
    }

    /// Keeps a picture and an outline of the page on which a step failed, under these names.
    pub(super) async fn keep_page(
        &mut self,
        fault: &Fault,
        picture_name: &str,
        outline_name: &str,
    ) {
        let Some(page) = self.page() else {
            return;
        };
        if self.keep.is_none() || !self.page_answers(fault) {
            return;
        }

        page.set_deadline(INQUEST);
        self.remember_tokens().await;
        let cookies = self.credentials_in_cookies().await;
        let picture = page.screenshot(&cookies).await;
        let outline = page
            .outline()
            .await
            .map(|text| scrub_also(&text, &cookies).into_inner().into_bytes());
        for (name, content) in [(picture_name, picture), (outline_name, outline)] {
            if let Err(error) = content
                .map_err(Fault::from)
                .and_then(|content| self.keep_file(name, &content))
            {
                tracing::warn!("{name} was not kept: {error}");
            }
        }
    }

    /// Of the page as it is now, if it answers.
    pub async fn picture(&self) -> Option<Vec<u8>> {
        self.remember_tokens().await;
        self.page()?
            .screenshot(&self.credentials_in_cookies().await)
            .await
            .ok()
    }

    /// Has the scrubber remember the tokens that the page was handed.
    ///
    /// If the route reads a token, the page may show it before it is read, so whatever looks like one counts too.
    pub(super) async fn remember_tokens(&self) {
        let Some(page) = self.page() else {
            return;
        };
        page.read_replies(|_| true).await;
        if self
            .skill
            .outputs()
            .iter()
            .any(|name| is_credential_name(name))
        {
            // A page that does not answer gives no picture either.
            let _ = page.remember_shown_tokens().await;
        }
    }

    pub async fn credentials_in_cookies(&self) -> Vec<String> {
        let cookies = match self.page() {
            Some(page) => page.cookies().await.unwrap_or_default(),
            None => self.http.cookies.clone(),
        };
        cookies
            .into_iter()
            .map(|cookie| cookie.value)
            .filter(|value| value.len() >= SHORTEST_CREDENTIAL)
            .collect()
    }

    /// Failed requests and console errors so far, each with the number of actions before it.
    pub fn troubles(&self) -> Vec<(usize, String)> {
        let notices = self.page().map(|page| page.notices()).unwrap_or_default();
        let failed =
            self.exchanges(|exchange| exchange.went_wrong() && exchange.kind != Kind::Other);
        let failed = failed
            .iter()
            .map(|exchange| (exchange.action, super::triage::account(exchange)));
        let said = [
            ("console error", notices.console_errors),
            ("uncaught", notices.exceptions),
            ("a dialog was dismissed", notices.dismissed),
        ];
        let said = said.into_iter().flat_map(|(kind, notices)| {
            notices
                .into_iter()
                .map(move |(action, text)| (action, format!("{kind}: {}", quoted(&text))))
        });
        let mut all: Vec<_> = failed.chain(said).collect();
        all.sort_by_key(|(action, _)| *action);
        all
    }

    pub(super) fn trace(&self) -> Trace {
        let notices = self.page().map(|page| page.notices()).unwrap_or_default();
        let latest = |lines: Vec<String>| {
            let cut = |line: &String| scrub(line).chars().take(LONGEST_LINE).collect();
            lines[lines.len().saturating_sub(MOST_LINES)..]
                .iter()
                .map(cut)
                .collect()
        };
        let mut errors = [notices.console_errors, notices.exceptions].concat();
        errors.sort_by_key(|(action, _)| *action);
        Trace {
            steps: self.traced.clone(),
            page: self.url().map(String::from),
            console_errors: latest(errors.into_iter().map(|(_, text)| text).collect()),
            failed_requests: latest(
                self.exchanges(|exchange| exchange.went_wrong())
                    .iter()
                    .map(super::triage::account)
                    .collect(),
            ),
            ..Trace::default()
        }
    }
}
