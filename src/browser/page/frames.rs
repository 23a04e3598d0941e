//! Lists the frames of a tab, without waiting for those that are not ready.

use std::time::Duration;

use serde_json::json;

use super::handle::{ElementHandle, Frame};
use crate::browser::error::BrowserError;

/// A frame that is still loading, or hung, must not hold up the page around it.
const FRAME_TIMEOUT: Duration = Duration::from_secs(2);

/// Returns `top`, and then each visible frame under it in the order of the page.
pub async fn with_descendants(top: Frame) -> Result<Vec<Frame>, BrowserError> {
    let mut stack = iframes_last_first(&top).await?;
    let mut frames = vec![top];

    while let Some(iframe) = stack.pop() {
        let enter = async {
            let frame = iframe.content_frame().await?;
            let children = iframes_last_first(&frame).await?;
            Ok((frame, children))
        };
        if let Some((frame, children)) = skip_if_unavailable(enter).await? {
            frames.push(frame);
            stack.extend(children);
        }
    }
    Ok(frames)
}

/// Does some work in a child frame. Returns `None` if the frame goes away or is too slow.
pub async fn skip_if_unavailable<T>(
    work: impl Future<Output = Result<T, BrowserError>>,
) -> Result<Option<T>, BrowserError> {
    match tokio::time::timeout(FRAME_TIMEOUT, work).await {
        Ok(Ok(value)) => Ok(Some(value)),
        Ok(Err(BrowserError::Stale)) | Err(_) => Ok(None),
        Ok(Err(error)) => Err(error),
    }
}

/// Returns a frame's visible `<iframe>`s in reverse, so that popping them follows the page.
async fn iframes_last_first(frame: &Frame) -> Result<Vec<ElementHandle>, BrowserError> {
    frame.open_closed_roots().await?;
    let ids: Vec<u32> = frame.call("frameIds", json!([])).await?;
    Ok(ids.into_iter().rev().map(|id| frame.handle(id)).collect())
}
