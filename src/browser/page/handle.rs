//! An element of a live page.

use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::dom::DescribeNodeParams;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::context::Inner;
use super::world::World;
use super::{BrowserError, Element, Level, Look, Submission};

/// A document, and the `<iframe>` that shows it unless it is the tab's own.
#[derive(Clone)]
pub(super) struct Frame {
    pub inner: Arc<Inner>,
    pub world: Arc<World>,
    pub owner: Option<Arc<Handle>>,
}

#[derive(Clone)]
pub struct Handle {
    pub(super) frame: Frame,
    pub(super) id: u32,
}

impl Frame {
    pub async fn top(inner: &Arc<Inner>) -> Result<Self, BrowserError> {
        Ok(Self {
            inner: Arc::clone(inner),
            world: inner.top_world().await?,
            owner: None,
        })
    }

    pub async fn call<T: DeserializeOwned>(
        &self,
        name: &str,
        arguments: Value,
    ) -> Result<T, BrowserError> {
        self.world.call(&self.inner, name, arguments).await
    }

    pub fn handle(&self, id: u32) -> Handle {
        Handle {
            frame: self.clone(),
            id,
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.world, &other.world)
    }
}

impl PartialEq for Handle {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && self.frame.is(&other.frame)
    }
}

impl Handle {
    pub(super) async fn call<T: DeserializeOwned>(&self, name: &str) -> Result<T, BrowserError> {
        self.frame.call(name, json!([self.id])).await
    }

    pub(super) async fn call_with<T: DeserializeOwned>(
        &self,
        name: &str,
        argument: Value,
    ) -> Result<T, BrowserError> {
        self.frame.call(name, json!([self.id, argument])).await
    }

    /// The document that this `<iframe>` shows.
    pub(super) async fn content(&self) -> Result<Frame, BrowserError> {
        #[derive(Deserialize)]
        struct Described {
            node: Node,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Node {
            frame_id: Option<String>,
        }
        let Frame { inner, world, .. } = &self.frame;
        let describe = DescribeNodeParams::builder()
            .object_id(world.object(inner, self.id).await?)
            .build();
        let Described { node } = inner
            .ask(&world.session, &describe)
            .await
            .map_err(BrowserError::or_stale)?;
        let id = node.frame_id.ok_or(BrowserError::Stale)?;
        let session = inner
            .state()
            .remote_frames
            .get(&id)
            .unwrap_or(&world.session)
            .clone();
        Ok(Frame {
            inner: Arc::clone(inner),
            world: inner.world(session, id).await?,
            owner: Some(Arc::new(self.clone())),
        })
    }

    pub async fn describe(&self) -> Result<Element, BrowserError> {
        self.call("describe").await
    }

    /// It gives nothing if the page and the element are as they were at the stamp `known`.
    pub async fn look(&self, known: Option<&str>) -> Result<Option<Look>, BrowserError> {
        self.call_with("look", json!(known)).await
    }

    pub async fn submission(&self) -> Result<Submission, BrowserError> {
        self.call("submission").await
    }

    /// The element and its ancestors, nearest first.
    pub async fn surroundings(&self) -> Result<Vec<Level>, BrowserError> {
        self.call("surroundings").await
    }

    /// Such as `button "Sign in"`.
    pub async fn brief(&self) -> Result<String, BrowserError> {
        self.call("brief").await
    }

    /// The host of the document that holds it.
    pub async fn host(&self) -> Result<String, BrowserError> {
        self.call("host").await
    }

    pub async fn is_nested_with(&self, other: &Self) -> Result<bool, BrowserError> {
        Ok(self.frame.is(&other.frame) && self.call_with("areNested", json!(other.id)).await?)
    }

    /// The text, value or `attribute` of each.
    pub async fn read(
        handles: &[Self],
        attribute: Option<&str>,
    ) -> Result<Vec<Option<String>>, BrowserError> {
        let mut values = Vec::new();
        for group in handles.chunk_by(|a, b| a.frame.is(&b.frame)) {
            let ids: Vec<u32> = group.iter().map(|handle| handle.id).collect();
            values.extend(
                group[0]
                    .frame
                    .call::<Vec<_>>("read", json!([ids, attribute]))
                    .await?,
            );
        }
        Ok(values)
    }
}
