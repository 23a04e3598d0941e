//! Finds a document's closed shadow roots, which a person sees into and no script can.

use std::collections::HashMap;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::dom::{
    BackendNodeId, GetOuterHtmlParams, ResolveNodeParams,
};
use chromiumoxide::cdp::browser_protocol::dom_snapshot::CaptureSnapshotParams;
use chromiumoxide::cdp::js_protocol::runtime::ExecutionContextId;
use futures::future::join_all;
use serde::Deserialize;

use crate::browser::cdp::connection::Session;
use crate::browser::cdp::events::RemoteObject;
use crate::browser::error::BrowserError;

/// How a closed root begins in a document's markup.
const CLOSED_ROOT: &str = r#"<template shadowrootmode="closed""#;

/// The document to search, and the world that is to get references to its nodes.
pub struct Document<'a> {
    pub session: &'a Session,
    pub frame_id: &'a str,
    pub object_id: &'a str,
    pub execution_context_id: i64,
    pub timeout: Duration,
}

/// The nodes of a tab as columns. Texts are indices into `strings`.
#[derive(Deserialize)]
struct Snapshot {
    documents: Vec<DocumentSnapshot>,
    strings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DocumentSnapshot {
    frame_id: usize,
    nodes: Nodes,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Nodes {
    parent_index: Vec<i64>,
    backend_node_id: Vec<i64>,

    /// The nodes that are inside a shadow root, each with that root's mode.
    shadow_root_type: SparseColumn,
}

#[derive(Deserialize)]
struct SparseColumn {
    index: Vec<usize>,
    value: Vec<usize>,
}

impl Document<'_> {
    /// Returns references to nodes, at least one of which is in each closed root.
    pub async fn nodes_in_closed_roots(&self) -> Result<Vec<String>, BrowserError> {
        // A snapshot is far slower than the markup, and few pages need one.
        if !self.markup().await?.contains(CLOSED_ROOT) {
            return Ok(Vec::new());
        }

        // No style is needed, but chromiumoxide leaves out an empty list, which the browser refuses.
        let capture = CaptureSnapshotParams::new(vec!["display".into()]);
        let snapshot: Snapshot = self.session.call(&capture, self.timeout).await?;

        let resolving = self.first_children(&snapshot).map(|id| self.resolve(id));
        Ok(join_all(resolving).await.into_iter().flatten().collect())
    }

    async fn markup(&self) -> Result<String, BrowserError> {
        #[derive(Deserialize)]
        struct Markup {
            #[serde(rename = "outerHTML")]
            html: String,
        }

        let command = GetOuterHtmlParams::builder()
            .object_id(self.object_id.to_owned())
            .include_shadow_dom(true)
            .build();
        let markup: Markup = self.session.call(&command, self.timeout).await?;
        Ok(markup.html)
    }

    /// Returns, for each parent, the id of one child that is in a closed root.
    fn first_children(&self, snapshot: &Snapshot) -> impl Iterator<Item = i64> + use<> {
        let mut by_parent = HashMap::new();

        for document in &snapshot.documents {
            if snapshot.strings[document.frame_id] != self.frame_id {
                continue;
            }
            let nodes = &document.nodes;
            let modes = &nodes.shadow_root_type;
            for (&node, &mode) in modes.index.iter().zip(&modes.value) {
                if snapshot.strings[mode] == "closed" {
                    by_parent
                        .entry(nodes.parent_index[node])
                        .or_insert(nodes.backend_node_id[node]);
                }
            }
        }
        by_parent.into_values()
    }

    async fn resolve(&self, node_id: i64) -> Option<String> {
        #[derive(Deserialize)]
        struct Resolved {
            object: RemoteObject,
        }

        let command = ResolveNodeParams::builder()
            .backend_node_id(BackendNodeId::new(node_id))
            .execution_context_id(ExecutionContextId::new(self.execution_context_id))
            .build();
        let resolved: Resolved = self.session.call(&command, self.timeout).await.ok()?;
        resolved.object.object_id
    }
}
