//! Takes a snapshot of the current tab, with a handle for each of its elements.

use std::collections::HashMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::context::BrowserContext;
use super::element::Element;
use super::handle::ElementHandle;
use super::snapshot::{PageSnapshot, SnapshotElement};
use crate::browser::error::BrowserError;

/// A survey of a huge page takes far longer than other calls to the browser.
const SURVEY_TIMEOUT: Duration = Duration::from_secs(60);

/// A snapshot of a page that is still open.
#[derive(Default)]
pub struct Survey {
    pub snapshot: PageSnapshot,

    /// The handle of each of the snapshot's elements.
    pub handles: Vec<ElementHandle>,
}

impl Survey {
    /// Returns the index in the snapshot of a live element.
    pub fn index_of(&self, handle: &ElementHandle) -> Option<usize> {
        self.handles.iter().position(|other| other == handle)
    }
}

/// An element as the page scripts return it. Ids count within one frame.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SurveyEntry {
    id: u32,
    element: Element,
    opener_id: Option<u32>,
    is_opener: bool,
    in_overlay: bool,
    blocks_form: bool,
    is_disabled: bool,
    is_selected: bool,
}

impl BrowserContext {
    /// Returns every control and text of the page and its frames, including hidden ones.
    ///
    /// A huge page has too many. Those that show one of the words in `hints` are then preferred,
    /// and `wanted` is always among them.
    pub async fn survey(
        &self,
        hints: &[String],
        wanted: Option<&ElementHandle>,
    ) -> Result<Survey, BrowserError> {
        let mut survey = Survey::default();
        survey.snapshot.landmark = self.landmark().await?;

        for frame in self.frames().await? {
            let wanted_here = wanted.filter(|wanted| wanted.frame == frame);
            let arguments = json!([hints, wanted_here.map(|wanted| wanted.id)]);
            let entries: Vec<SurveyEntry> = frame
                .world
                .call("survey", arguments, SURVEY_TIMEOUT)
                .await?;

            let mut index_by_id = HashMap::new();
            for entry in &entries {
                index_by_id.insert(entry.id, survey.handles.len());
                survey.handles.push(frame.handle(entry.id));
            }
            for entry in entries {
                survey.snapshot.elements.push(SnapshotElement {
                    element: entry.element,
                    opener: entry.opener_id.and_then(|id| index_by_id.get(&id).copied()),
                    is_opener: entry.is_opener,
                    in_overlay: entry.in_overlay,
                    blocks_form: entry.blocks_form,
                    is_disabled: entry.is_disabled,
                    is_selected: entry.is_selected,
                });
            }
        }
        Ok(survey)
    }
}
