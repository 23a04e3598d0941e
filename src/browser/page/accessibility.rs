//! Chromium's accessibility tree, which is where roles and names come from.
//!
//! The page scripts normally read it directly. Where the browser does not allow that, it is read
//! through the protocol, which is much slower.

use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::accessibility::{
    EnableParams, GetFullAxTreeParams, GetRootAxNodeParams,
};
use chromiumoxide::cdp::browser_protocol::dom::{BackendNodeId, ResolveNodeParams};
use chromiumoxide::cdp::js_protocol::runtime::ExecutionContextId;
use futures::future::join_all;
use serde::Deserialize;

use crate::browser::cdp::connection::Session;
use crate::browser::cdp::events::RemoteObject;
use crate::browser::error::BrowserError;

/// A DOM node with its accessible role and name.
pub struct AccessibleNode {
    /// A reference to the node in the isolated world.
    pub object_id: String,

    /// The ARIA role, or an empty string if the node has none.
    pub role: String,

    pub name: String,
}

#[derive(Deserialize)]
struct AxTree {
    nodes: Vec<AxNode>,
}

#[derive(Deserialize)]
struct AxNode {
    ignored: bool,
    role: Option<AxValue>,
    name: Option<AxValue>,
    #[serde(rename = "backendDOMNodeId")]
    dom_node_id: Option<i64>,
}

#[derive(Deserialize)]
struct AxValue {
    value: Option<String>,
}

#[derive(Deserialize)]
struct ResolvedNode {
    object: RemoteObject,
}

/// Keeps a frame's tree alive by asking for its root. Otherwise Chromium builds the tree anew for
/// every role that a script reads.
pub fn keep_tree_alive(session: &Session, frame_id: &str) {
    session.send(&EnableParams::default());
    session.send(&GetRootAxNodeParams {
        frame_id: Some(frame_id.to_owned().into()),
    });
}

/// Returns the nodes of a frame's tree, with references that are valid in the execution context.
pub async fn read_nodes(
    session: &Session,
    frame_id: &str,
    execution_context_id: i64,
    timeout: Duration,
) -> Result<Vec<AccessibleNode>, BrowserError> {
    let whole_tree = GetFullAxTreeParams {
        depth: None,
        frame_id: Some(frame_id.to_owned().into()),
    };
    let tree: AxTree = session.call(&whole_tree, timeout).await?;

    let resolving = tree
        .nodes
        .into_iter()
        .map(|node| resolve(session, node, execution_context_id, timeout));
    Ok(join_all(resolving).await.into_iter().flatten().collect())
}

/// Returns `None` for text, for a node that the tree ignores, and for one that has gone.
async fn resolve(
    session: &Session,
    node: AxNode,
    execution_context_id: i64,
    timeout: Duration,
) -> Option<AccessibleNode> {
    let mut role = text_of(node.role);
    if node.ignored || role == "StaticText" {
        return None;
    }

    // Chromium's own roles, which ARIA lacks, start with a capital.
    if role.starts_with(char::is_uppercase) {
        role.clear();
    }

    let command = ResolveNodeParams::builder()
        .backend_node_id(BackendNodeId::new(node.dom_node_id?))
        .execution_context_id(ExecutionContextId::new(execution_context_id))
        .build();
    let resolved: ResolvedNode = session.call(&command, timeout).await.ok()?;

    Some(AccessibleNode {
        object_id: resolved.object.object_id?,
        role,
        name: text_of(node.name),
    })
}

fn text_of(property: Option<AxValue>) -> String {
    property
        .and_then(|property| property.value)
        .unwrap_or_default()
}
