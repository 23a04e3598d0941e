//! The steps that save a file: a screenshot, a PDF or a download.

use super::context::StepContext;
use crate::browser::{DownloadError, HiddenPictures};
use crate::diagnostic::Diagnostic;
use crate::runner::evidence::{EvidenceWriter, remember_tokens};
use crate::runner::fault::Fault;
use crate::runner::waiting::usable_page;
use crate::secret::{Coverage, is_searchable, remember_tokens_in_json, scrub, scrub_file};
use crate::skills::CaptureKind;
use crate::store::safe_file_name;
use crate::template::Template;

/// Ends the name of the note that stands for a download which is not kept.
const NOT_KEPT_SUFFIX: &str = ".not-kept.txt";

/// Saves the page as a screenshot or a PDF.
pub async fn capture(
    context: &mut StepContext<'_>,
    kind: CaptureKind,
    name: &Template,
    output: Option<&str>,
) -> Result<(), Fault> {
    let page = usable_page(context.client)?;
    remember_tokens(context.client, context.skill).await;
    let (extension, content) = match kind {
        CaptureKind::Screenshot => (".png", page.screenshot(HiddenPictures::Suspect).await?),
        CaptureKind::Pdf => (".pdf", page.pdf().await?),
    };

    let name = context.scope.text(name)?;
    let name = format!("{}{extension}", name.trim_end_matches(extension));
    let path = context.evidence.save_file(&name, &content)?;
    set_output(context, output, path)
}

/// Waits for the file of a `download` step, and keeps it as evidence if it can be scrubbed.
///
/// With [`Coverage::Declared`] the run has a caller, who gets a copy that keeps its tokens. The
/// output is the path of that copy, or else that of the evidence, or else the file's name.
pub async fn receive_download(
    context: &mut StepContext<'_>,
    output: Option<&str>,
    coverage: Coverage<'_>,
) -> Result<(), Fault> {
    let download = context.page()?.wait_for_download(context.timeout).await?;
    let file = download.map_err(|error| match error {
        DownloadError::NeverBegan => Fault::Ineffective(error.to_string()),
        DownloadError::Unfinished | DownloadError::Interrupted => {
            Fault::FailedDownload(error.to_string())
        }
        DownloadError::TooLarge => Diagnostic::new(error.to_string())
            .help("ask the site for less")
            .into(),
    })?;
    if file.content.is_empty() {
        return Err(Fault::WrongResult("the download is empty".into()));
    }

    remember_tokens(context.client, context.skill).await;
    let mut path = save_as_evidence(&mut context.evidence, &file.name, &file.content)?;

    if matches!(coverage, Coverage::Declared) {
        let content = scrub_file(&file.content, coverage);
        path = context.evidence.save_for_caller(&file.name, &content)?;
    }
    set_output(context, output, path)
}

/// Saves a download scrubbed, and returns its path.
///
/// For a file that could hide a secret from the scrubber, this saves a note and returns the name.
fn save_as_evidence(
    evidence: &mut EvidenceWriter<'_>,
    name: &str,
    content: &[u8],
) -> Result<String, Fault> {
    if !is_searchable(content) {
        let note = format!(
            "This download of {} bytes was not kept, because it cannot be searched for secrets.\n",
            content.len()
        );
        evidence.save_file(&format!("{name}{NOT_KEPT_SUFFIX}"), note.as_bytes())?;
        return Ok(safe_file_name(&scrub(name)));
    }

    if let Ok(json) = serde_json::from_slice(content) {
        remember_tokens_in_json("", &json);
    }
    evidence.save_file(name, &scrub_file(content, Coverage::ALL))
}

/// Keeps the path of a file under the step's output, if it has one.
fn set_output(
    context: &mut StepContext<'_>,
    output: Option<&str>,
    path: String,
) -> Result<(), Fault> {
    if let Some(output) = output {
        context.set_output(output, path.into())?;
    }
    Ok(())
}
