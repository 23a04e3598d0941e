//! References to the elements and frames of a live page.
//!
//! The two types refer to each other: an element is in a frame, and a frame is shown by an element.

use std::sync::Arc;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::dom::DescribeNodeParams;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::element::{Ancestor, Element, ElementObservation, Submission};
use super::shared::SharedContext;
use super::world::World;
use crate::browser::error::BrowserError;

/// While a step waits for its element, closed shadow roots are searched for this often.
const CLOSED_ROOTS_INTERVAL: Duration = Duration::from_millis(300);

/// One document of a tab. Calls to it fail as stale once the frame has navigated.
#[derive(Clone)]
pub(super) struct Frame {
    pub context: Arc<SharedContext>,
    pub world: Arc<World>,

    /// The `<iframe>` that shows the document, unless it is the tab's own.
    pub owner: Option<Arc<ElementHandle>>,
}

impl Frame {
    /// Returns the current tab's own document.
    pub async fn top(context: &Arc<SharedContext>) -> Result<Self, BrowserError> {
        let tab = context.current_tab()?;
        let world = context.world(tab.session, tab.id).await?;
        Ok(Self {
            context: Arc::clone(context),
            world,
            owner: None,
        })
    }

    /// Calls a function of the page scripts with a JSON array of arguments.
    pub async fn call<T: DeserializeOwned>(
        &self,
        function: &str,
        arguments: Value,
    ) -> Result<T, BrowserError> {
        self.world
            .call(function, arguments, self.context.call_timeout())
            .await
    }

    /// Calls a function of the page scripts for its effect alone.
    pub async fn run(&self, function: &str, arguments: Value) -> Result<(), BrowserError> {
        self.call::<IgnoredAny>(function, arguments).await?;
        Ok(())
    }

    /// Lets the scripts see into the closed shadow roots that the document has now.
    pub async fn open_closed_roots(&self) -> Result<(), BrowserError> {
        let timeout = self.context.call_timeout();
        self.world
            .open_closed_roots(Duration::ZERO, timeout)
            .await?;
        Ok(())
    }

    /// Does the same unless it was done just now, and returns whether it has opened any.
    pub async fn open_closed_roots_now_and_then(&self) -> Result<bool, BrowserError> {
        let timeout = self.context.call_timeout();
        self.world
            .open_closed_roots(CLOSED_ROOTS_INTERVAL, timeout)
            .await
    }

    /// Returns a handle for the element that this frame's scripts know as `id`.
    pub fn handle(&self, id: u32) -> ElementHandle {
        ElementHandle {
            frame: self.clone(),
            id,
        }
    }
}

impl PartialEq for Frame {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.world, &other.world)
    }
}

/// An element of a live page. Calls to it fail as stale once the element has left the page.
#[derive(Clone, PartialEq)]
pub struct ElementHandle {
    pub(super) frame: Frame,

    /// The number by which the frame's scripts know the element.
    pub(super) id: u32,
}

impl ElementHandle {
    /// Returns the element's fingerprint.
    pub async fn describe(&self) -> Result<Element, BrowserError> {
        self.call("describe").await
    }

    /// Returns what a baseline keeps of the element, or `None` if the page and the element still
    /// have the stamp `known_stamp`.
    pub async fn observe(
        &self,
        known_stamp: Option<&str>,
    ) -> Result<Option<ElementObservation>, BrowserError> {
        self.call_with("observe", json!(known_stamp)).await
    }

    /// Returns what pressing this control, or Enter in this field, would submit.
    pub async fn submission(&self) -> Result<Submission, BrowserError> {
        self.call("submission").await
    }

    /// Returns the element and its ancestors, nearest first.
    pub async fn self_and_ancestors(&self) -> Result<Vec<Ancestor>, BrowserError> {
        self.call("describeAncestors").await
    }

    /// Returns whether this is the `<iframe>` whose document holds `other`.
    pub async fn is_frame_of(&self, other: &Self) -> bool {
        self.frame != other.frame
            && self
                .content_frame()
                .await
                .is_ok_and(|frame| frame == other.frame)
    }

    /// Returns a short description for messages, such as `button "Sign in"`.
    pub async fn brief(&self) -> Result<String, BrowserError> {
        self.call("brief").await
    }

    /// Returns the host of the document that holds the element.
    pub async fn host(&self) -> Result<String, BrowserError> {
        self.call("documentHost").await
    }

    /// Returns the language that the page declares for the element. It is empty if there is none.
    pub async fn language(&self) -> Result<String, BrowserError> {
        self.call("languageOf").await
    }

    /// Returns whether either of the two elements contains the other.
    pub async fn is_nested_with(&self, other: &Self) -> Result<bool, BrowserError> {
        if self.frame != other.frame {
            return Ok(false);
        }
        self.call_with("areNested", json!(other.id)).await
    }

    /// Returns `attribute` of each element, or else its value or text.
    pub async fn read_all(
        handles: &[Self],
        attribute: Option<&str>,
    ) -> Result<Vec<Option<String>>, BrowserError> {
        let mut values = Vec::new();
        for (frame, ids) in group_by_frame(handles) {
            frame.open_closed_roots_now_and_then().await?;
            let in_frame: Vec<Option<String>> =
                frame.call("readValues", json!([ids, attribute])).await?;
            values.extend(in_frame);
        }
        Ok(values)
    }

    /// Calls a function of the page scripts with the element's id.
    pub(super) async fn call<T: DeserializeOwned>(
        &self,
        function: &str,
    ) -> Result<T, BrowserError> {
        self.frame.call(function, json!([self.id])).await
    }

    /// Calls a function of the page scripts with the element's id and one more argument.
    pub(super) async fn call_with<T: DeserializeOwned>(
        &self,
        function: &str,
        argument: Value,
    ) -> Result<T, BrowserError> {
        self.frame.call(function, json!([self.id, argument])).await
    }

    /// Returns the protocol's own reference to the element.
    pub(super) async fn object_id(&self) -> Result<String, BrowserError> {
        let timeout = self.frame.context.call_timeout();
        self.frame.world.object_id(self.id, timeout).await
    }

    /// Returns the document that this `<iframe>` shows.
    pub(super) async fn content_frame(&self) -> Result<Frame, BrowserError> {
        #[derive(Deserialize)]
        struct Described {
            node: Node,
        }

        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Node {
            frame_id: Option<String>,
        }

        let context = &self.frame.context;
        let parent_session = &self.frame.world.session;

        let describe = DescribeNodeParams::builder()
            .object_id(self.object_id().await?)
            .build();
        let described: Described = context
            .call(parent_session, &describe)
            .await
            .map_err(BrowserError::stale_if_gone)?;
        let frame_id = described.node.frame_id.ok_or(BrowserError::Stale)?;

        // Only a frame in another process has a session of its own.
        let own_session = context
            .state()
            .targets
            .remote_frames
            .get(&frame_id)
            .cloned();
        let session = own_session.unwrap_or_else(|| parent_session.clone());

        Ok(Frame {
            context: Arc::clone(context),
            world: context.world(session, frame_id).await?,
            owner: Some(Arc::new(self.clone())),
        })
    }
}

/// Splits `handles` into runs that share a frame, and returns the frame and the ids of each run.
pub(super) fn group_by_frame(handles: &[ElementHandle]) -> Vec<(&Frame, Vec<u32>)> {
    let mut groups = Vec::new();
    for run in handles.chunk_by(|left, right| left.frame == right.frame) {
        let ids = run.iter().map(|handle| handle.id).collect();
        groups.push((&run[0].frame, ids));
    }
    groups
}
