//! The files that a run leaves in its evidence folder, and for its caller.

use std::fs;
use std::path::PathBuf;

use super::fault::Fault;
use super::site_client::{FAILED_PAGE_TIMEOUT, SiteClient};
use crate::browser::{BrowserError, ElementHandle, HiddenPictures};
use crate::outcome::evidence_files::{BLANK_SCREENSHOT, FAILURE_OUTLINE, FAILURE_SCREENSHOT};
use crate::secret::{is_credential_name, scrub, scrub_also};
use crate::skills::Skill;
use crate::store::{Downloads, StateDir, safe_file_name};

/// The names under which a page is saved.
#[derive(Clone, Copy)]
pub struct PageFileNames {
    screenshot: &'static str,
    outline: &'static str,
}

impl PageFileNames {
    /// The names for the page on which the route or its contract failed.
    pub const FAILURE: Self = Self {
        screenshot: FAILURE_SCREENSHOT,
        outline: FAILURE_OUTLINE,
    };

    /// The names for the page on which the cleanup failed.
    pub const CLEANUP: Self = Self {
        screenshot: "cleanup.png",
        outline: "cleanup.txt",
    };
}

/// Saves an execution's files, and lists their names.
pub struct EvidenceWriter<'a> {
    pub state: &'a StateDir,

    /// The folder for the files, and the prefix of their names. Without them, nothing is saved.
    pub destination: Option<&'a (PathBuf, String)>,

    /// The names of the files that have been saved.
    pub saved: &'a mut Vec<String>,
}

impl EvidenceWriter<'_> {
    /// Lends the writer for a shorter time.
    pub fn reborrow(&mut self) -> EvidenceWriter<'_> {
        EvidenceWriter {
            state: self.state,
            destination: self.destination,
            saved: self.saved,
        }
    }

    /// Saves content that the caller has already scrubbed or masked, and returns the file's path.
    ///
    /// If there is no destination, this returns the name alone.
    pub fn save_file(&mut self, name: &str, content: &[u8]) -> Result<String, Fault> {
        let name = safe_file_name(&scrub(name));
        let Some((folder, prefix)) = self.destination else {
            return Ok(name);
        };

        self.state.folder("evidence")?;
        fs::create_dir_all(folder)?;

        let name = format!("{prefix}{name}");
        let path = folder.join(&name);
        fs::write(&path, content)?;
        self.saved.push(name);
        Ok(path.to_string_lossy().into_owned())
    }

    /// Saves a download outside the evidence, for the run's caller, and returns the file's path.
    ///
    /// If there is no destination, this returns the name alone.
    pub fn save_for_caller(&self, name: &str, content: &[u8]) -> Result<String, Fault> {
        let name = safe_file_name(&scrub(name));
        let Some((folder, _)) = self.destination else {
            return Ok(name);
        };

        // An evidence folder is named by the id of its run.
        let run_id = folder.file_name().unwrap_or_default().to_string_lossy();
        let path = Downloads::new(self.state).save(&run_id, &name, content)?;
        Ok(path.to_string_lossy().into_owned())
    }

    /// Saves a screenshot of the page for debugging. Any error is ignored.
    pub async fn save_debug_screenshot(&mut self, client: &SiteClient, skill: &Skill, name: &str) {
        if self.destination.is_none() {
            return;
        }
        if let Some(screenshot) = masked_screenshot(client, skill).await {
            let _ = self.save_file(name, &screenshot);
        }
    }

    /// Saves a screenshot and an outline of the page on which `fault` arose. Errors are logged.
    pub async fn save_failed_page(
        &mut self,
        client: &SiteClient,
        skill: &Skill,
        fault: &Fault,
        names: PageFileNames,
    ) {
        let Some(page) = &client.page else {
            return;
        };
        if self.destination.is_none() || !client.can_inspect_page_after(fault) {
            return;
        }

        page.set_call_timeout(FAILED_PAGE_TIMEOUT);
        remember_tokens(client, skill).await;
        let cookies = client.credentials_in_cookies().await;
        let screenshot = page.screenshot(hidden_pictures(skill)).await;
        let outline = page
            .outline()
            .await
            .map(|text| scrub_also(&text, &cookies).into_inner().into_bytes());

        let is_blank = page.facts().await.is_ok_and(|facts| facts.is_blank());
        let screenshot_name = match names.screenshot {
            FAILURE_SCREENSHOT if is_blank => BLANK_SCREENSHOT,
            name => name,
        };
        self.save_or_warn(screenshot_name, screenshot);
        self.save_or_warn(names.outline, outline);
    }

    fn save_or_warn(&mut self, name: &str, content: Result<Vec<u8>, BrowserError>) {
        let saved = match content {
            Ok(content) => self.save_file(name, &content),
            Err(error) => Err(error.into()),
        };
        if let Err(error) = saved {
            tracing::warn!("{name} was not kept: {error}");
        }
    }
}

/// Returns a screenshot of the page with its secrets masked, if the page answers.
pub async fn masked_screenshot(client: &SiteClient, skill: &Skill) -> Option<Vec<u8>> {
    let page = client.page.as_ref()?;
    remember_tokens(client, skill).await;
    page.screenshot(hidden_pictures(skill)).await.ok()
}

/// Returns the same of one element and its surroundings, if that is in view.
pub async fn masked_element_screenshot(
    client: &SiteClient,
    skill: &Skill,
    element: &ElementHandle,
) -> Option<Vec<u8>> {
    let page = client.page.as_ref()?;
    remember_tokens(client, skill).await;
    page.element_screenshot(element, hidden_pictures(skill))
        .await
        .ok()?
}

/// Returns which pictures are hidden in a screenshot that the route did not ask for.
///
/// A site may draw a secret into any picture for a visitor whom it knows.
pub fn hidden_pictures(skill: &Skill) -> HiddenPictures {
    let contract = skill.contract();
    let has_credentials = skill.secrets().next().is_some() || contract.session.is_some();
    if has_credentials || reads_token(skill) {
        HiddenPictures::All
    } else {
        HiddenPictures::Suspect
    }
}

fn reads_token(skill: &Skill) -> bool {
    skill.outputs().iter().any(|name| is_credential_name(name))
}

/// Has the scrubber remember the tokens that the site has sent to the page.
///
/// If the route reads a token, the page may show it before it is read. So whatever on the page
/// looks like a token then counts too.
pub async fn remember_tokens(client: &SiteClient, skill: &Skill) {
    let Some(page) = &client.page else {
        return;
    };
    page.scan_responses(|_| true).await;

    if reads_token(skill) {
        // The error is harmless: a page that does not answer gives no screenshot either.
        let _ = page.remember_shown_tokens().await;
    }
}
