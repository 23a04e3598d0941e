//! The page as an indented outline, frames included, for evidence and for a model to read.

use futures::FutureExt;
use futures::future::BoxFuture;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;

use super::context::BrowserContext;
use super::frames::skip_if_unavailable;
use super::handle::{ElementHandle, Frame};
use crate::browser::error::BrowserError;
use crate::secret::{MASK, find_card_in_fields};

/// A line names this many options of a `<select>`, and counts the rest.
const MAX_SHOWN_OPTIONS: usize = 12;

/// One control, heading, piece of text or group in an outline.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OutlineLine {
    /// The number by which the frame's scripts know the element.
    pub id: u32,

    pub depth: usize,
    pub role: String,
    pub name: String,

    /// For a control with no name, the text next to it or else its classes.
    pub caption: String,

    /// Words such as `disabled`, `checked` and `expanded`.
    pub states: Vec<String>,

    pub value: String,
    pub options: Vec<String>,

    /// Whether the deeper lines that follow are inside this element.
    pub is_group: bool,

    /// Whether the element is in a dialog, or fixed over the page.
    #[serde(rename = "floats")]
    pub is_floating: bool,
}

impl OutlineLine {
    /// Returns the line as text, such as `- textbox "Email" [ref=e3] required`.
    pub fn render(&self, reference: Option<usize>) -> String {
        let indent = "  ".repeat(self.depth);
        let mut parts = vec![format!("{indent}- {}", self.role)];

        if !self.name.is_empty() {
            parts.push(json!(self.name).to_string());
        }
        if let Some(number) = reference {
            parts.push(format!("[ref=e{number}]"));
        }
        if !self.caption.is_empty() {
            parts.push(format!("by {}", json!(self.caption)));
        }
        parts.extend(self.states.iter().cloned());
        if !self.value.is_empty() {
            parts.push(format!("value={}", json!(self.value)));
        }

        let (shown, omitted) = self
            .options
            .split_at(self.options.len().min(MAX_SHOWN_OPTIONS));
        if !shown.is_empty() {
            parts.push(format!("options={}", json!(shown)));
        }
        if !omitted.is_empty() {
            parts.push(format!("and {} more", omitted.len()));
        }

        parts.join(" ")
    }
}

impl BrowserContext {
    /// Returns the outline of `region`, or else of the whole page, with each line's element.
    pub async fn outline_lines(
        &self,
        region: Option<&ElementHandle>,
    ) -> Result<Vec<(OutlineLine, ElementHandle)>, BrowserError> {
        match region {
            Some(region) => outline_frame(region.frame.clone(), Some(region.id), 0).await,
            None => outline_frame(self.top_frame().await?, None, 0).await,
        }
    }

    /// Returns the page's URL, title and outline as text.
    pub async fn outline(&self) -> Result<String, BrowserError> {
        let lines = self.outline_lines(None).await?;
        let body = lines.iter().map(|(line, _)| line.render(None)).join("\n");
        let header = self.landmark().await?;
        Ok(format!("{header}\n{body}\n"))
    }
}

/// Outlines a frame, or only the element `root_id` in it, and the frames inside that.
fn outline_frame(
    frame: Frame,
    root_id: Option<u32>,
    base_depth: usize,
) -> BoxFuture<'static, Result<Vec<(OutlineLine, ElementHandle)>, BrowserError>> {
    async move {
        frame.open_closed_roots().await?;
        let mut own_lines: Vec<OutlineLine> = frame.call("outline", json!([root_id])).await?;
        mask_split_card_numbers(&mut own_lines);

        let mut lines = Vec::new();
        for mut line in own_lines {
            line.depth += base_depth;
            let handle = frame.handle(line.id);
            let is_iframe = line.role == "iframe";
            let inner_depth = line.depth + 1;
            lines.push((line, handle.clone()));

            if is_iframe {
                let inner =
                    async { outline_frame(handle.content_frame().await?, None, inner_depth).await };
                lines.extend(skip_if_unavailable(inner).await?.unwrap_or_default());
            }
        }
        Ok(lines)
    }
    .boxed()
}

/// Hides each card number that is split over several fields. The scrubber would not see it whole.
fn mask_split_card_numbers(lines: &mut [OutlineLine]) {
    let mut fields: Vec<&mut OutlineLine> = lines
        .iter_mut()
        .filter(|line| !line.value.is_empty())
        .collect();
    let values: Vec<&str> = fields.iter().map(|field| field.value.as_str()).collect();

    for index in find_card_in_fields(&values) {
        MASK.clone_into(&mut fields[index].value);
    }
}
