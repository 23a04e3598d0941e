//! The steps that save a file: a screenshot, a PDF or a download.

use super::context::StepContext;
use crate::runner::evidence::remember_tokens;
use crate::runner::fault::Fault;
use crate::runner::waiting::usable_page;
use crate::secret::{Coverage, scrub_file};
use crate::skills::CaptureKind;
use crate::template::Template;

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
        CaptureKind::Screenshot => (".png", page.screenshot().await?),
        CaptureKind::Pdf => (".pdf", page.pdf().await?),
    };

    let name = context.scope.text(name)?;
    let name = format!("{}{extension}", name.trim_end_matches(extension));
    save(context, &name, &content, output)
}

/// Waits for the file of a `download` step, and saves it scrubbed.
///
/// `output_coverage` says what is hidden in a file that is one of the outputs.
pub async fn receive_download(
    context: &mut StepContext<'_>,
    output: Option<&str>,
    output_coverage: Coverage<'_>,
) -> Result<(), Fault> {
    let download = context.page()?.wait_for_download(context.timeout).await?;
    let file = download.map_err(|error| Fault::Ineffective(error.to_string()))?;

    let coverage = match output {
        Some(_) => output_coverage,
        None => Coverage::ALL,
    };
    let content = scrub_file(&file.content, coverage);
    save(context, &file.name, &content, output)
}

/// Saves a file as evidence, and keeps its path under `output`.
fn save(
    context: &mut StepContext<'_>,
    name: &str,
    content: &[u8],
    output: Option<&str>,
) -> Result<(), Fault> {
    let path = context.evidence.save_file(name, content)?;
    if let Some(output) = output {
        context.set_output(output, path.into())?;
    }
    Ok(())
}
