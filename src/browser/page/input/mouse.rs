//! Real mouse input, sent only once the element is still and under the pointer.

use std::ops::RangeInclusive;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::input::{
    DispatchDragEventParams, DispatchDragEventType, DispatchMouseEventParams,
    DispatchMouseEventType, MouseButton, SetInterceptDragsParams,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::browser::error::{BrowserError, NotReady, Ready};
use crate::browser::page::context::BrowserContext;
use crate::browser::page::handle::ElementHandle;
use crate::browser::page::state::tabs::LoadState;

/// The scroll positions to try in turn. The first leaves an element in view where it is.
const ALIGNMENTS: [Option<&str>; 4] = [None, Some("center"), Some("end"), Some("start")];

/// How far the pointer first moves, right and down, so that the page sees a drag and not a click.
const DRAG_START_PIXELS: f64 = 6.0;

/// How many moves take a drag to its destination.
const DRAG_STEPS: u8 = 5;

/// Chromium reports a native drag a moment after the move that starts it.
const NATIVE_DRAG_TIMEOUT: Duration = Duration::from_millis(150);

/// The timeout for a wait that races a call, where the call's own timeout is the real limit.
const NO_TIMEOUT: Duration = Duration::from_hours(1);

/// A position in a viewport, in CSS pixels. The public methods use the tab's viewport.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Point {
    x: f64,
    y: f64,
}

impl Point {
    /// Returns the point that is `fraction` of the way to `end`.
    pub(super) fn towards(self, end: Self, fraction: f64) -> Self {
        Self {
            x: self.x + (end.x - self.x) * fraction,
            y: self.y + (end.y - self.y) * fraction,
        }
    }
}

/// What will be done with an element. Only one that will be operated must be enabled.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    PointAt,
    Operate,
}

#[derive(Clone, Copy)]
enum MouseEvent {
    Move,
    MoveWhilePressed,
    Press { click_count: i64 },
    Release { click_count: i64 },
}

impl ElementHandle {
    /// Scrolls until nothing covers some point on the element, and returns that point.
    pub async fn scroll_into_view(&self) -> Result<Ready<Point>, BrowserError> {
        self.find_free_point(Purpose::PointAt).await
    }

    /// Does the same as [`Self::scroll_into_view`], but reports a disabled element as not ready.
    pub async fn scroll_into_view_if_enabled(&self) -> Result<Ready<Point>, BrowserError> {
        self.find_free_point(Purpose::Operate).await
    }

    /// Scrolls to the end of the element, which makes a lazy list load more.
    pub async fn scroll_to_end(&self) -> Result<(), BrowserError> {
        self.frame.run("scrollToEnd", json!([self.id])).await
    }

    /// Scrolls to a point on the element that is free both in its frame and in those around it.
    async fn find_free_point(&self, purpose: Purpose) -> Result<Ready<Point>, BrowserError> {
        let mut obstacle = NotReady::OffScreen;
        for align in ALIGNMENTS {
            let needs = json!({"enabled": purpose == Purpose::Operate, "align": align});

            // The script tries every alignment that could help within the element's own frame.
            let in_frame = match self
                .call_with::<Ready<Point>>("findFreePoint", needs)
                .await?
            {
                Ok(point) => point,
                Err(not_ready) => return Ok(Err(not_ready)),
            };

            match self.translate_to_tab(in_frame).await? {
                Ok(point) => return Ok(Ok(point)),
                Err(not_ready) => obstacle = not_ready,
            }
        }
        Ok(Err(obstacle))
    }

    /// Converts a point in the element's frame to the tab's viewport, unless something in an outer
    /// frame covers it.
    async fn translate_to_tab(&self, mut point: Point) -> Result<Ready<Point>, BrowserError> {
        let mut frame = &self.frame;
        while let Some(iframe) = &frame.owner {
            point = match iframe
                .call_with::<Ready<Point>>("translateFromFrame", json!(point))
                .await?
            {
                Ok(in_parent) => in_parent,
                Err(not_ready) => return Ok(Err(not_ready)),
            };
            frame = &iframe.frame;
        }
        Ok(Ok(point))
    }
}

impl BrowserContext {
    /// Moves the pointer onto an element, and returns where it is.
    pub async fn move_mouse_to(
        &self,
        element: &ElementHandle,
    ) -> Result<Ready<Point>, BrowserError> {
        self.point_at(element, Purpose::PointAt).await
    }

    /// Moves the pointer onto an enabled element, and returns the point for [`Self::click`].
    ///
    /// Until that click, the page swallows any press that would land on another element.
    pub async fn prepare_click(
        &self,
        element: &ElementHandle,
    ) -> Result<Ready<Point>, BrowserError> {
        self.point_at(element, Purpose::Operate).await
    }

    /// Says whether an element could be clicked now, for a click that another program sends.
    pub async fn ensure_clickable(&self, element: &ElementHandle) -> Result<Ready, BrowserError> {
        let ready = self.prepare_click(element).await?;
        element.call::<bool>("endPressGuard").await?;
        Ok(ready.map(|_point| ()))
    }

    /// Clicks `times` times at the point that [`Self::prepare_click`] returned.
    ///
    /// If the page moved at the last moment, the element is reported as not ready. The press was
    /// then swallowed, so it is safe to try again.
    pub async fn click(
        &self,
        element: &ElementHandle,
        point: Point,
        times: i64,
    ) -> Result<Ready, BrowserError> {
        self.send_clicks(element, point, 1..=times).await
    }

    /// Sends one click for each of `click_counts`. The second click of a double click has count 2.
    pub(in crate::browser::page) async fn send_clicks(
        &self,
        element: &ElementHandle,
        point: Point,
        click_counts: RangeInclusive<i64>,
    ) -> Result<Ready, BrowserError> {
        for click_count in click_counts {
            self.send_mouse(MouseEvent::Press { click_count }, point)
                .await?;
            self.send_mouse(MouseEvent::Release { click_count }, point)
                .await?;
        }
        self.confirm_landing(element).await
    }

    /// Sends the first half of a click, which takes the focus from any field.
    pub async fn begin_click(&self, point: Point) -> Result<(), BrowserError> {
        self.send_mouse(MouseEvent::Press { click_count: 1 }, point)
            .await
    }

    /// Sends the second half of a click. See [`Self::click`].
    pub async fn end_click(
        &self,
        element: &ElementHandle,
        point: Point,
    ) -> Result<Ready, BrowserError> {
        self.send_mouse(MouseEvent::Release { click_count: 1 }, point)
            .await?;
        self.confirm_landing(element).await
    }

    /// Releases the button outside the window, so that a click which has begun does not happen.
    pub async fn cancel_click(&self) -> Result<(), BrowserError> {
        let outside = Point { x: -1.0, y: -1.0 };
        self.send_mouse(MouseEvent::Release { click_count: 1 }, outside)
            .await
    }

    async fn confirm_landing(&self, element: &ElementHandle) -> Result<Ready, BrowserError> {
        // A page that is leaving answers no call, so that also counts as a click that landed.
        let page_leaves = self.shared.wait_until(NO_TIMEOUT, |state| {
            state.tabs.load_state() == LoadState::Leaving
        });
        tokio::select! {
            landed = element.call::<bool>("endPressGuard") => match landed {
                Ok(true) | Err(BrowserError::Stale) => Ok(Ok(())),
                Ok(false) => Ok(Err(NotReady::Moving)),
                Err(error) => Err(error),
            },
            left = page_leaves => left.map(Ok),
        }
    }

    /// Drags `source`, which the pointer is on at `start`, to `destination`.
    ///
    /// This serves both pages that follow the mouse themselves and pages that use the browser's
    /// drag and drop. If the destination is not ready, the source is dropped where it was.
    pub async fn drag(
        &self,
        source: &ElementHandle,
        start: Point,
        destination: &ElementHandle,
    ) -> Result<Ready, BrowserError> {
        self.shared.state().drag_data = None;
        self.shared
            .act_on_tab(&SetInterceptDragsParams::new(true))
            .await?;

        let nudged = Point {
            x: start.x + DRAG_START_PIXELS,
            y: start.y + DRAG_START_PIXELS,
        };
        self.send_mouse(MouseEvent::Press { click_count: 1 }, start)
            .await?;
        self.send_mouse(MouseEvent::MoveWhilePressed, nudged)
            .await?;

        let (end, outcome) = match destination.scroll_into_view().await? {
            Ok(point) => (point, Ok(())),
            Err(not_ready) => (start, Err(not_ready)),
        };
        for step in 1..=DRAG_STEPS {
            let fraction = f64::from(step) / f64::from(DRAG_STEPS);
            self.send_mouse(MouseEvent::MoveWhilePressed, start.towards(end, fraction))
                .await?;
        }

        self.drop_native_drag(end).await?;
        self.send_mouse(MouseEvent::Release { click_count: 1 }, end)
            .await?;
        self.shared
            .act_on_tab(&SetInterceptDragsParams::new(false))
            .await?;

        // This ends any guard against stray presses that is still in place.
        let _ = source.call::<bool>("endPressGuard").await;
        Ok(outcome)
    }

    /// Presses at `start` and releases at `end`. Both are points in the frame of `element`.
    pub(super) async fn drag_within(
        &self,
        element: &ElementHandle,
        start: Point,
        end: Point,
    ) -> Result<(), BrowserError> {
        let start = element.translate_to_tab(start).await?;
        let (Ok(start), Ok(end)) = (start, element.translate_to_tab(end).await?) else {
            return Ok(());
        };

        self.send_mouse(MouseEvent::Move, start).await?;
        self.send_mouse(MouseEvent::Press { click_count: 1 }, start)
            .await?;
        for point in [start.towards(end, 0.5), end] {
            self.send_mouse(MouseEvent::MoveWhilePressed, point).await?;
        }
        self.send_mouse(MouseEvent::Release { click_count: 1 }, end)
            .await
    }

    /// Completes a native drag and drop at `point`, if the page has started one.
    async fn drop_native_drag(&self, point: Point) -> Result<(), BrowserError> {
        let started = self
            .shared
            .wait_for(NATIVE_DRAG_TIMEOUT, |state| state.drag_data.take())
            .await;
        let Ok(data) = started else {
            return Ok(());
        };

        for kind in [
            DispatchDragEventType::DragEnter,
            DispatchDragEventType::DragOver,
            DispatchDragEventType::Drop,
        ] {
            let event = DispatchDragEventParams::new(kind, point.x, point.y, data.clone());
            self.shared.act_on_tab(&event).await?;
        }
        Ok(())
    }

    /// Moves the pointer onto an element, and checks that the element stays under it.
    async fn point_at(
        &self,
        element: &ElementHandle,
        purpose: Purpose,
    ) -> Result<Ready<Point>, BrowserError> {
        let point = match element.find_free_point(purpose).await? {
            Ok(point) => point,
            Err(not_ready) => return Ok(Err(not_ready)),
        };
        self.send_mouse(MouseEvent::Move, point).await?;

        let will_press = purpose == Purpose::Operate;
        let stable: Ready = element.call_with("checkStable", json!(will_press)).await?;
        Ok(stable.map(|()| point))
    }

    async fn send_mouse(&self, event: MouseEvent, point: Point) -> Result<(), BrowserError> {
        let (kind, click_count) = match event {
            MouseEvent::Move | MouseEvent::MoveWhilePressed => {
                (DispatchMouseEventType::MouseMoved, 0)
            }
            MouseEvent::Press { click_count } => {
                (DispatchMouseEventType::MousePressed, click_count)
            }
            MouseEvent::Release { click_count } => {
                (DispatchMouseEventType::MouseReleased, click_count)
            }
        };
        let button = match event {
            MouseEvent::Move => MouseButton::None,
            _ => MouseButton::Left,
        };
        let is_left_down = matches!(
            event,
            MouseEvent::Press { .. } | MouseEvent::MoveWhilePressed
        );

        let command = DispatchMouseEventParams {
            button: Some(button),
            buttons: Some(i64::from(is_left_down)),
            click_count: Some(click_count),
            ..DispatchMouseEventParams::new(kind, point.x, point.y)
        };
        self.shared.act_on_tab(&command).await
    }
}
