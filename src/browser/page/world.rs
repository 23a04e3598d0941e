//! Our scripts in one document, in an isolated world that the page can neither see nor break.

use std::sync::{Arc, LazyLock};

use chromiumoxide::cdp::browser_protocol::accessibility::{
    self, GetFullAxTreeParams, GetRootAxNodeParams,
};
use chromiumoxide::cdp::browser_protocol::dom::{BackendNodeId, ResolveNodeParams};
use chromiumoxide::cdp::browser_protocol::page::CreateIsolatedWorldParams;
use chromiumoxide::cdp::js_protocol::runtime::{
    CallArgument, CallFunctionOnParams, ExecutionContextId,
};
use futures::future::join_all;
use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::BrowserError;
use super::connection::Session;
use super::context::Inner;
use super::events::{Exception, RemoteObject};
use crate::outcome::random_id;

pub const NAME: &str = "skillkeeper";

/// Each uses only those before it while it loads.
const SCRIPTS: [&str; 13] = [
    "tree", "text", "roles", "find", "act", "fields", "describe", "survey", "page", "outline",
    "tools", "watch", "entry",
];

static INSTALLER: LazyLock<String> = LazyLock::new(|| {
    static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/browser/scripts");
    let source = |name| {
        FOLDER
            .get_file(format!("{name}.js"))
            .and_then(|file| file.contents_utf8())
            .expect("a bundled script")
    };
    format!(
        "(entry) => {{\n{}\nreturn install(entry);\n}}",
        SCRIPTS.map(source).join("\n")
    )
});

pub struct World {
    pub session: Session,
    frame: String,
    context: i64,
    pub entry: String,
    /// A browser that we did not start may not offer roles and names to scripts.
    knows_roles: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluated {
    pub result: Returned,
    pub exception_details: Option<Exception>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Returned {
    pub value: Option<Box<RawValue>>,
    pub object_id: Option<String>,
}

impl Inner {
    pub async fn top_world(&self) -> Result<Arc<World>, BrowserError> {
        let (session, frame) = self.tab()?;
        self.world(session, frame).await
    }

    pub async fn world(&self, session: Session, frame: String) -> Result<Arc<World>, BrowserError> {
        if let Some(world) = self
            .state()
            .worlds
            .get(&frame)
            .filter(|world| world.session.id == session.id)
        {
            return Ok(Arc::clone(world));
        }
        let world = Arc::new(
            World::install(self, session, frame.clone())
                .await
                .map_err(BrowserError::or_stale)?,
        );
        self.state().worlds.insert(frame, Arc::clone(&world));
        Ok(world)
    }
}

impl World {
    async fn install(inner: &Inner, session: Session, frame: String) -> Result<Self, BrowserError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Created {
            execution_context_id: i64,
        }
        let create = CreateIsolatedWorldParams {
            world_name: Some(NAME.into()),
            ..CreateIsolatedWorldParams::new(frame.clone())
        };
        let Created {
            execution_context_id: context,
        } = inner.ask(&session, &create).await?;
        // Asking for the root keeps the accessibility tree alive. Otherwise it is built anew for every role that is read.
        session.post(&accessibility::EnableParams::default());
        session.post(&GetRootAxNodeParams {
            frame_id: Some(frame.clone().into()),
        });
        let mut world = Self {
            session,
            frame,
            context,
            entry: random_id(12),
            knows_roles: true,
        };
        let installed = world
            .run(inner, &INSTALLER, vec![value(json!(world.entry))], true)
            .await?;
        world.knows_roles = installed.value.is_some_and(|value| value.get() == "true");
        Ok(world)
    }

    /// Calls a function of `scripts/entry.js` with a JSON list of arguments.
    pub async fn call<T: DeserializeOwned>(
        &self,
        inner: &Inner,
        name: &str,
        arguments: Value,
    ) -> Result<T, BrowserError> {
        if !self.knows_roles
            && matches!(name, "find" | "survey" | "ariaOption" | "outline" | "facts")
        {
            self.teach_roles(inner)
                .await
                .map_err(BrowserError::or_stale)?;
        }
        let arguments = arguments
            .as_array()
            .into_iter()
            .flatten()
            .cloned()
            .map(value);
        let json = self.enter(inner, name, arguments, true).await?.value;
        serde_json::from_str(json.as_deref().unwrap_or(RawValue::NULL).get())
            .map_err(|error| BrowserError::unexpected(name, error))
    }

    /// The protocol's own reference to an element.
    pub async fn object(&self, inner: &Inner, id: u32) -> Result<String, BrowserError> {
        self.enter(inner, "elementOf", [value(json!(id))].into_iter(), false)
            .await?
            .object_id
            .ok_or(BrowserError::Stale)
    }

    async fn enter(
        &self,
        inner: &Inner,
        name: &str,
        arguments: impl Iterator<Item = CallArgument>,
        by_value: bool,
    ) -> Result<Returned, BrowserError> {
        let arguments = [value(json!(name))].into_iter().chain(arguments).collect();
        let returned = self
            .run(
                inner,
                &format!("(...values) => sk_{}(...values)", self.entry),
                arguments,
                by_value,
            )
            .await;
        if matches!(returned, Err(BrowserError::Stale)) {
            // It may be the document that has gone, and not only an element.
            inner
                .state()
                .worlds
                .retain(|_, world| world.entry != self.entry);
        }
        returned
    }

    async fn run(
        &self,
        inner: &Inner,
        function: &str,
        arguments: Vec<CallArgument>,
        by_value: bool,
    ) -> Result<Returned, BrowserError> {
        let call = CallFunctionOnParams {
            arguments: Some(arguments),
            execution_context_id: Some(ExecutionContextId::new(self.context)),
            return_by_value: Some(by_value),
            await_promise: Some(true),
            ..CallFunctionOnParams::new(function)
        };
        let evaluated: Evaluated = inner
            .ask(&self.session, &call)
            .await
            .map_err(BrowserError::or_stale)?;
        match evaluated.exception_details {
            None => Ok(evaluated.result),
            Some(Exception {
                exception:
                    Some(RemoteObject {
                        class_name: Some(class),
                        ..
                    }),
                ..
            }) if class == "ReferenceError" => Err(BrowserError::Stale),
            Some(exception) => Err(BrowserError::unexpected(
                "a page script",
                exception.message(),
            )),
        }
    }

    /// The slow way to the same accessibility data, through the protocol.
    async fn teach_roles(&self, inner: &Inner) -> Result<(), BrowserError> {
        #[derive(Deserialize)]
        struct Tree {
            nodes: Vec<Node>,
        }
        #[derive(Deserialize)]
        struct Node {
            ignored: bool,
            role: Option<Property>,
            name: Option<Property>,
            #[serde(rename = "backendDOMNodeId")]
            node: Option<i64>,
        }
        #[derive(Deserialize)]
        struct Property {
            value: Option<String>,
        }
        #[derive(Deserialize)]
        struct Resolved {
            object: RemoteObject,
        }
        let whole = GetFullAxTreeParams {
            depth: None,
            frame_id: Some(self.frame.clone().into()),
        };
        let Tree { nodes } = inner.ask(&self.session, &whole).await?;
        let text = |property: Option<Property>| {
            property
                .and_then(|property| property.value)
                .unwrap_or_default()
        };
        let described = nodes
            .into_iter()
            .filter(|node| !node.ignored)
            .filter_map(|node| Some((node.node?, text(node.role), text(node.name))));
        let resolving = described.filter(|(_, role, _)| role != "StaticText").map(
            |(node, role, name)| async move {
                let resolve = ResolveNodeParams::builder()
                    .backend_node_id(BackendNodeId::new(node))
                    .execution_context_id(ExecutionContextId::new(self.context));
                let Resolved { object } = inner.ask(&self.session, &resolve.build()).await.ok()?;
                // Chromium's own roles start with a capital.
                let role = if role.starts_with(char::is_uppercase) {
                    String::new()
                } else {
                    role
                };
                Some((
                    (role, name),
                    CallArgument {
                        object_id: Some(object.object_id?.into()),
                        ..Default::default()
                    },
                ))
            },
        );
        let (lessons, nodes): (Vec<_>, Vec<_>) =
            join_all(resolving).await.into_iter().flatten().unzip();
        self.enter(
            inner,
            "teach",
            [value(json!(lessons))].into_iter().chain(nodes),
            true,
        )
        .await
        .map(drop)
    }
}

pub fn value(value: Value) -> CallArgument {
    CallArgument {
        value: Some(value),
        ..Default::default()
    }
}
