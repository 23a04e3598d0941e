//! Real mouse input, sent only once the element is still and under the pointer.

use std::ops::RangeInclusive;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::input::{
    DispatchDragEventParams, DispatchDragEventType, DispatchMouseEventParams,
    DispatchMouseEventType, MouseButton, SetInterceptDragsParams,
};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{BrowserError, Context, Handle, Loading, Ready, Unready};

const DRAG_STEPS: u8 = 5;
/// Chromium reports a drag of its own a moment after the move that starts it.
const DRAG_START: Duration = Duration::from_millis(150);

/// In the tab's viewport.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Point {
    x: f64,
    y: f64,
}

impl Handle {
    /// Scrolls to a point on the element that nothing covers, in its frame or in any around that.
    pub async fn aim(&self, enabled: bool) -> Result<Ready<Point>, BrowserError> {
        let mut aimed = Err(Unready::OffScreen);
        for align in [None, Some("center"), Some("end"), Some("start")] {
            aimed = self
                .call_with("aim", json!({"enabled": enabled, "align": align}))
                .await?;
            if aimed.is_err() {
                break;
            }
            let mut frame = &self.frame;
            while let (Ok(point), Some(owner)) = (&aimed, &frame.owner) {
                aimed = owner.call_with("throughFrame", json!(point)).await?;
                frame = &owner.frame;
            }
            if aimed.is_ok() {
                break;
            }
        }
        Ok(aimed)
    }

    pub async fn scroll_to_end(&self) -> Result<(), BrowserError> {
        self.call::<IgnoredAny>("scrollToEnd").await.map(drop)
    }
}

impl Context {
    /// Moves the pointer onto an element. With `will_press`, [`Self::click`] comes next.
    pub async fn hover(
        &self,
        handle: &Handle,
        will_press: bool,
    ) -> Result<Ready<Point>, BrowserError> {
        let point = match handle.aim(will_press).await? {
            Ok(point) => point,
            unready => return Ok(unready),
        };
        self.mouse(DispatchMouseEventType::MouseMoved, point, false, 0)
            .await?;
        Ok(handle
            .call_with::<Ready>("steady", json!(will_press))
            .await?
            .map(|()| point))
    }

    /// If the page moved at the last moment, the press was swallowed and it is safe to try again.
    pub async fn click(
        &self,
        handle: &Handle,
        point: Point,
        times: i64,
    ) -> Result<Ready, BrowserError> {
        self.click_counting(handle, point, 1..=times).await
    }

    /// The second click of a double click counts 2.
    pub(super) async fn click_counting(
        &self,
        handle: &Handle,
        point: Point,
        counts: RangeInclusive<i64>,
    ) -> Result<Ready, BrowserError> {
        for count in counts {
            self.mouse(DispatchMouseEventType::MousePressed, point, true, count)
                .await?;
            self.mouse(DispatchMouseEventType::MouseReleased, point, false, count)
                .await?;
        }
        let leaving = self.until(Duration::from_hours(1), |state| {
            (state.tabs.loading() == Loading::Leaving).then_some(())
        });
        tokio::select! {
            landed = handle.call::<bool>("pressLanded") => match landed {
                Ok(false) => Ok(Err(Unready::Moving)),
                Ok(true) | Err(BrowserError::Stale) => Ok(Ok(())),
                Err(error) => Err(error),
            },
            left = leaving => left.map(Ok),
        }
    }

    /// Serves both pages that follow the mouse themselves and pages that use the browser's drag and drop.
    pub async fn drag(
        &self,
        source: &Handle,
        from: Point,
        destination: &Handle,
    ) -> Result<Ready, BrowserError> {
        self.0.state().dragged = None;
        self.0.tell(&SetInterceptDragsParams::new(true)).await?;
        self.mouse(DispatchMouseEventType::MousePressed, from, true, 1)
            .await?;
        self.mouse(
            DispatchMouseEventType::MouseMoved,
            Point {
                x: from.x + 6.0,
                y: from.y + 6.0,
            },
            true,
            0,
        )
        .await?;
        let aimed = destination.aim(false).await?;
        let to = *aimed.as_ref().unwrap_or(&from);
        for step in 1..=DRAG_STEPS {
            let part = f64::from(step) / f64::from(DRAG_STEPS);
            let point = Point {
                x: from.x + (to.x - from.x) * part,
                y: from.y + (to.y - from.y) * part,
            };
            self.mouse(DispatchMouseEventType::MouseMoved, point, true, 0)
                .await?;
        }
        if let Ok(data) = self.until(DRAG_START, |state| state.dragged.take()).await {
            for kind in [
                DispatchDragEventType::DragEnter,
                DispatchDragEventType::DragOver,
                DispatchDragEventType::Drop,
            ] {
                self.0
                    .tell(&DispatchDragEventParams::new(
                        kind,
                        to.x,
                        to.y,
                        data.clone(),
                    ))
                    .await?;
            }
        }
        self.mouse(DispatchMouseEventType::MouseReleased, to, false, 1)
            .await?;
        self.0.tell(&SetInterceptDragsParams::new(false)).await?;
        let _ = source.call::<bool>("pressLanded").await;
        Ok(aimed.map(drop))
    }

    async fn mouse(
        &self,
        kind: DispatchMouseEventType,
        Point { x, y }: Point,
        held: bool,
        count: i64,
    ) -> Result<(), BrowserError> {
        let event = DispatchMouseEventParams {
            button: Some(if held || count > 0 {
                MouseButton::Left
            } else {
                MouseButton::None
            }),
            buttons: Some(held.into()),
            click_count: Some(count),
            ..DispatchMouseEventParams::new(kind, x, y)
        };
        self.0.tell(&event).await
    }
}
