//! Lists every element that a step could mean, for a repair to choose from.

use serde::Deserialize;
use serde_json::json;

use super::context::BrowserContext;
use super::element::Element;
use super::handle::{ElementHandle, Frame};
use crate::browser::error::BrowserError;

/// An element of the live page, as a repair sees it.
#[derive(Clone)]
pub struct SurveyedElement {
    pub handle: ElementHandle,
    pub element: Element,

    /// For a hidden element, the control that would show it.
    pub opener: Option<ElementHandle>,

    /// Whether the element declares that it opens a menu, a tab or a section.
    pub is_opener: bool,

    /// Whether the element is part of a dialog, or of what covered the last target of an action.
    pub in_overlay: bool,

    /// Whether the element is an invalid field, which stops its form from being submitted.
    pub blocks_form: bool,

    /// Whether the element is disabled, or is out of reach like the page behind a dialog.
    pub disabled: bool,
}

/// A surveyed element as the page scripts return it, with ids in place of handles.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SurveyEntry {
    id: u32,
    element: Element,
    opener: Option<u32>,
    opens: bool,
    in_layer: bool,
    refuses_form: bool,
    disabled: bool,
}

impl SurveyEntry {
    fn with_handles(self, frame: &Frame) -> SurveyedElement {
        SurveyedElement {
            handle: frame.handle(self.id),
            element: self.element,
            opener: self.opener.map(|id| frame.handle(id)),
            is_opener: self.opens,
            in_overlay: self.in_layer,
            blocks_form: self.refuses_form,
            disabled: self.disabled,
        }
    }
}

impl BrowserContext {
    /// Returns every element that a step could mean, including hidden ones.
    ///
    /// A huge page has too many, so those that show one of the words in `hints` are preferred.
    pub async fn survey(&self, hints: &[String]) -> Result<Vec<SurveyedElement>, BrowserError> {
        let mut surveyed = Vec::new();
        for frame in self.frames().await? {
            let entries: Vec<SurveyEntry> = frame.call("survey", json!([hints])).await?;
            for entry in entries {
                surveyed.push(entry.with_handles(&frame));
            }
        }
        Ok(surveyed)
    }
}
