//! The page as lines, frames included: for evidence, and for a model to read.

use std::fmt;

use futures::FutureExt;
use futures::future::BoxFuture;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::find::unless_unsettled;
use super::handle::Frame;
use super::{BrowserError, Context, Handle, Landmark};

const MOST_OPTIONS: usize = 12;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Line {
    pub id: u32,
    pub depth: usize,
    pub role: String,
    pub name: String,
    /// For a control with no name, the words beside it or its classes.
    pub caption: String,
    pub states: Vec<String>,
    pub value: String,
    pub options: Vec<String>,
    /// The lines below it that are deeper are inside it.
    pub is_group: bool,
    /// It is in a dialog, or fixed over the page.
    pub floats: bool,
}

impl Line {
    /// Such as `- textbox "Email" [ref=e3] required`.
    pub fn written(&self, reference: Option<usize>) -> String {
        let mut words = vec![format!("{}- {}", "  ".repeat(self.depth), self.role)];
        let unless_empty =
            |lead: &str, text: &str| (!text.is_empty()).then(|| format!("{lead}{}", json!(text)));
        words.extend(unless_empty("", &self.name));
        words.extend(reference.map(|number| format!("[ref=e{number}]")));
        words.extend(unless_empty("by ", &self.caption));
        words.extend(self.states.iter().cloned());
        words.extend(unless_empty("value=", &self.value));
        if !self.options.is_empty() {
            let (shown, more) = self.options.split_at(self.options.len().min(MOST_OPTIONS));
            words.push(format!("options={}", json!(shown)));
            words.extend((!more.is_empty()).then(|| format!("and {} more", more.len())));
        }
        words.join(" ")
    }
}

impl fmt::Display for Landmark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "url: {}\ntitle: {}", self.url, self.title)
    }
}

impl Context {
    /// Of the whole page, or of one element.
    pub async fn lines(
        &self,
        region: Option<&Handle>,
    ) -> Result<Vec<(Line, Handle)>, BrowserError> {
        match region {
            Some(handle) => lines_of(handle.frame.clone(), Some(handle.id), 0).await,
            None => lines_of(Frame::top(&self.0).await?, None, 0).await,
        }
    }

    /// The page as indented text.
    pub async fn outline(&self) -> Result<String, BrowserError> {
        let lines: Vec<String> = self
            .lines(None)
            .await?
            .iter()
            .map(|(line, _)| line.written(None))
            .collect();
        Ok(format!(
            "{}\n{}\n",
            self.landmark().await?,
            lines.join("\n")
        ))
    }

    /// All that a person could read on the page and in its frames.
    pub async fn text(&self) -> Result<String, BrowserError> {
        let mut texts = Vec::new();
        for frame in self.frames().await? {
            texts.push(frame.call::<String>("wholeText", json!([])).await?);
        }
        Ok(texts.join("\n"))
    }

    /// A screenshot with a tag written on each of these elements.
    pub async fn tagged_screenshot(
        &self,
        tags: &[(Handle, String)],
    ) -> Result<Vec<u8>, BrowserError> {
        let frames = self.frames().await?;
        for frame in &frames {
            let own: Vec<_> = tags
                .iter()
                .filter(|(handle, _)| handle.frame.is(frame))
                .map(|(handle, tag)| (handle.id, tag))
                .collect();
            frame.call::<IgnoredAny>("tag", json!([own])).await?;
        }
        let picture = self.screenshot(&[]).await;
        for frame in &frames {
            let _ = frame.call::<IgnoredAny>("tag", json!([[]])).await;
        }
        picture
    }
}

fn lines_of(
    frame: Frame,
    root: Option<u32>,
    depth: usize,
) -> BoxFuture<'static, Result<Vec<(Line, Handle)>, BrowserError>> {
    async move {
        let mut all = Vec::new();
        for line in frame.call::<Vec<Line>>("outline", json!([root])).await? {
            let (handle, depth, is_frame) = (
                frame.handle(line.id),
                depth + line.depth,
                line.role == "iframe",
            );
            all.push((Line { depth, ..line }, handle.clone()));
            if is_frame {
                all.extend(
                    unless_unsettled(async {
                        lines_of(handle.content().await?, None, depth + 1).await
                    })
                    .await?,
                );
            }
        }
        Ok(all)
    }
    .boxed()
}
