//! Lists that draw only the rows in view, and lists that have pages.

use serde::Deserialize;
use serde_json::json;

use super::context::BrowserContext;
use super::handle::{ElementHandle, group_by_frame};
use crate::browser::error::BrowserError;

/// The element that scrolls a list which draws only the rows in view.
pub struct VirtualList(ElementHandle);

/// Where a match is in its list: its row, and its place in that row.
pub type PlaceInList = (i64, i64);

/// What an ARIA grid says of its rows.
#[derive(Deserialize)]
pub struct GridRows {
    /// How many it has in all, with its headers.
    pub declared: usize,

    /// A number for each row that is drawn now.
    pub drawn: Vec<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Scrolled {
    previous: f64,
    has_moved: bool,
}

impl VirtualList {
    /// Scrolls to a position, and returns the one that the list had.
    pub async fn scroll_to(&self, position: f64) -> Result<f64, BrowserError> {
        let scrolled: Scrolled = self.0.call_with("scrollList", json!(position)).await?;
        Ok(scrolled.previous)
    }

    /// Scrolls down by most of a screen. Returns false if the list was at its end.
    pub async fn scroll_on(&self) -> Result<bool, BrowserError> {
        let scrolled: Scrolled = self.0.call_with("scrollList", json!(null)).await?;
        Ok(scrolled.has_moved)
    }

    /// Returns whether rows fill the part of the list that is in view.
    pub async fn has_drawn_its_view(&self) -> Result<bool, BrowserError> {
        self.0.call("hasDrawnItsView").await
    }

    /// Returns the rows of the grid that the list is a part of, if that says how many it has.
    pub async fn grid_rows(&self) -> Result<Option<GridRows>, BrowserError> {
        self.0.call("gridRowsOfList").await
    }

    pub async fn holds(&self, element: &ElementHandle) -> Result<bool, BrowserError> {
        self.0.is_nested_with(element).await
    }

    /// Returns the place of each of these elements, which must be in the list's frame.
    pub async fn places_of(
        &self,
        elements: &[ElementHandle],
    ) -> Result<Vec<PlaceInList>, BrowserError> {
        if elements.iter().any(|element| element.frame != self.0.frame) {
            return Err(BrowserError::Stale);
        }
        let ids: Vec<u32> = elements.iter().map(|element| element.id).collect();
        let arguments = json!([ids, self.0.id]);
        self.0.frame.call("placesInList", arguments).await
    }
}

impl ElementHandle {
    /// Returns the virtual list that the element is in, if it is in one.
    pub async fn virtual_list(&self) -> Result<Option<VirtualList>, BrowserError> {
        let id: Option<u32> = self.call("virtualListAround").await?;
        Ok(id.map(|id| VirtualList(self.frame.handle(id))))
    }

    /// Returns the rows of the grid around the element, if that says how many it has.
    pub async fn grid_rows(&self) -> Result<Option<GridRows>, BrowserError> {
        self.call("gridRows").await
    }

    /// Returns a control after this last match of a list that looks as if it leads to more of them.
    pub async fn next_page_control(&self) -> Result<Option<Self>, BrowserError> {
        let id: Option<u32> = self.call("nextPageControlAfter").await?;
        Ok(id.map(|id| self.frame.handle(id)))
    }

    /// Returns a text that changes when the list of this match turns to a page with the same rows.
    pub async fn page_position(&self) -> Result<String, BrowserError> {
        self.call("pagePosition").await
    }

    /// Returns whether this control of a pager is disabled, or is styled as if it were.
    pub async fn is_switched_off(&self) -> Result<bool, BrowserError> {
        self.call("isSwitchedOff").await
    }

    /// Returns the text of the row or card around each element.
    pub async fn record_texts(handles: &[Self]) -> Result<Vec<String>, BrowserError> {
        let mut texts = Vec::new();
        for (frame, ids) in group_by_frame(handles) {
            let in_frame: Vec<String> = frame.call("recordTexts", json!([ids])).await?;
            texts.extend(in_frame);
        }
        Ok(texts)
    }
}

impl BrowserContext {
    /// Returns the virtual lists of the page and its frames.
    pub async fn virtual_lists(&self) -> Result<Vec<VirtualList>, BrowserError> {
        let mut lists = Vec::new();
        for frame in self.frames().await? {
            let ids: Vec<u32> = frame.call("virtualLists", json!([])).await?;
            lists.extend(ids.into_iter().map(|id| VirtualList(frame.handle(id))));
        }
        Ok(lists)
    }
}
