//! Finds elements in every frame of the current tab, in the order of the page.

use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::handle::Frame;
use super::{BrowserError, Context, Handle};

/// A frame that is still loading, or hung, must not hold up the page around it.
const FRAME_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct QueryPart {
    pub kind: String,
    pub name: Option<Words>,
    pub filters: Vec<Filter>,
    #[serde(skip)]
    pub nth: Option<usize>,
    pub hidden_file_inputs: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Filter {
    pub kind: &'static str,
    pub words: Words,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Words {
    Whole { text: String },
    Pattern { pattern: String, ignore_case: bool },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Found {
    id: u32,
    is_frame: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Answer {
    Found(Vec<Found>),
    Invalid(String),
}

impl Context {
    pub async fn find(&self, query: &[QueryPart]) -> Result<Vec<Handle>, BrowserError> {
        let mut matches: Option<Vec<Handle>> = None;
        for part in query {
            let mut found = Vec::new();
            match &matches {
                None => found = search(Frame::top(&self.0).await?, part, None).await?,
                Some(scopes) => {
                    for group in scopes.chunk_by(|a, b| a.frame.is(&b.frame)) {
                        let ids = group.iter().map(|scope| scope.id).collect();
                        let fresh: Vec<Handle> =
                            search(group[0].frame.clone(), part, Some(ids)).await?;
                        let earlier = found.clone();
                        found.extend(fresh.into_iter().filter(|handle| !earlier.contains(handle)));
                    }
                }
            }
            matches = Some(match part.nth {
                Some(nth) => found.into_iter().skip(nth - 1).take(1).collect(),
                None => found,
            });
        }
        Ok(matches.unwrap_or_default())
    }

    /// The element that keys go to.
    pub async fn focused(&self) -> Result<Option<Handle>, BrowserError> {
        let mut frame = Frame::top(&self.0).await?;
        loop {
            match frame.call::<Option<Found>>("focused", json!([])).await? {
                Some(Found { id, is_frame: true }) => frame = frame.handle(id).content().await?,
                found => return Ok(found.map(|found| frame.handle(found.id))),
            }
        }
    }

    /// The tab's own document, then each visible frame's.
    pub(super) async fn frames(&self) -> Result<Vec<Frame>, BrowserError> {
        let mut frames = vec![Frame::top(&self.0).await?];
        let mut owners: Vec<Handle> = owners_in(&frames[0]).await?;
        while let Some(owner) = owners.pop() {
            let opened = async {
                let frame = owner.content().await?;
                Ok(Some((owners_in(&frame).await?, frame)))
            };
            if let Some((more, frame)) = unless_unsettled(opened).await? {
                owners.extend(more);
                frames.push(frame);
            }
        }
        Ok(frames)
    }
}

/// Last first, so that popping them keeps the order of the page.
async fn owners_in(frame: &Frame) -> Result<Vec<Handle>, BrowserError> {
    Ok(frame
        .call::<Vec<u32>>("frameIds", json!([]))
        .await?
        .into_iter()
        .rev()
        .map(|id| frame.handle(id))
        .collect())
}

fn search(
    frame: Frame,
    part: &QueryPart,
    scopes: Option<Vec<u32>>,
) -> BoxFuture<'_, Result<Vec<Handle>, BrowserError>> {
    async move {
        let found = match frame.call("find", json!([part, scopes])).await? {
            Answer::Found(found) => found,
            Answer::Invalid(why) => return Err(BrowserError::Refused(why)),
        };
        let mut matches = Vec::new();
        for Found { id, is_frame } in found {
            let handle = frame.handle(id);
            match is_frame {
                true => matches.extend(
                    unless_unsettled(async { search(handle.content().await?, part, None).await })
                        .await?,
                ),
                false => matches.push(handle),
            }
        }
        Ok(matches)
    }
    .boxed()
}

pub(super) async fn unless_unsettled<T: Default>(
    work: impl Future<Output = Result<T, BrowserError>>,
) -> Result<T, BrowserError> {
    match tokio::time::timeout(FRAME_PATIENCE, work).await {
        Err(_) | Ok(Err(BrowserError::Stale)) => Ok(T::default()),
        Ok(other) => other,
    }
}
