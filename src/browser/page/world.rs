//! Installs the page scripts in one document, and calls them.
//!
//! The scripts run in an isolated world, which the page can neither see nor break.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::page::CreateIsolatedWorldParams;
use chromiumoxide::cdp::js_protocol::runtime::{
    CallArgument, CallFunctionOnParams, ExecutionContextId,
};
use include_dir::{Dir, include_dir};
use itertools::Itertools;
use parking_lot::Mutex;
use regex::Regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use tokio::time::Instant;

use super::{accessibility, closed_roots};
use crate::browser::cdp::connection::Session;
use crate::browser::cdp::events::ExceptionDetails;
use crate::browser::error::BrowserError;
use crate::outcome::random_id;

pub const WORLD_NAME: &str = "skillkeeper";

const WORLD_ID_LENGTH: usize = 12;

static INJECTED: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/browser/injected");

/// The page scripts, in the order that they load. While it loads, each may use only those before
/// it.
const SCRIPTS: &[&str] = &[
    "cache",
    "ids",
    "tree",
    "kinds",
    "layout",
    "text",
    "sight",
    "roles",
    "tables",
    "changes",
    "find",
    "filters",
    "marks",
    "pointer",
    "fields",
    "typing",
    "sliders",
    "lists",
    "surroundings",
    "describe",
    "baseline",
    "ancestors",
    "survey",
    "page",
    "storage",
    "databases",
    "capture",
    "outline",
    "tools",
    "watch",
    "entry",
];

/// The functions that need up-to-date roles and names.
const FUNCTIONS_THAT_READ_ROLES: [&str; 5] =
    ["find", "survey", "findAriaOption", "outline", "facts"];

/// A JavaScript function that runs all the scripts in one scope, and installs their entry point.
static INSTALLER: LazyLock<String> = LazyLock::new(|| {
    let scripts = SCRIPTS.iter().map(|name| script_source(name)).join("\n");

    // Comments are a third of the text, which is sent to every page.
    let comments = Regex::new(r"(?s:/\*\*.*?\*/)|(?m:^ *//.*)").expect("a fixed pattern");
    let scripts = comments.replace_all(&scripts, "");
    format!("(worldId) => {{\n{scripts}\nreturn install(worldId);\n}}")
});

fn script_source(name: &str) -> &'static str {
    INJECTED
        .get_file(format!("{name}.js"))
        .and_then(|file| file.contents_utf8())
        .expect("a bundled script")
}

/// One installation of the page scripts in one document.
pub struct World {
    pub session: Session,

    /// A random id, which is part of the name of the scripts' entry point.
    pub id: String,

    frame_id: String,
    execution_context_id: i64,

    /// Whether scripts can read roles and names. A browser that we did not start may not allow it.
    has_computed_roles: bool,

    is_stale: AtomicBool,

    /// The protocol's reference to the document.
    document: OnceCell<String>,

    closed_roots_searched_at: Mutex<Option<Instant>>,
}

/// The response to running JavaScript.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluation {
    pub result: ReturnValue,
    pub exception_details: Option<ExceptionDetails>,
}

/// What JavaScript returned: JSON, or a reference to an object in the page.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReturnValue {
    pub value: Option<Box<RawValue>>,
    pub object_id: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ReturnAs {
    Json,
    Reference,
}

impl World {
    /// Creates an isolated world in a frame's current document, and installs the scripts in it.
    pub async fn create(
        session: Session,
        frame_id: String,
        timeout: Duration,
    ) -> Result<Self, BrowserError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Created {
            execution_context_id: i64,
        }

        let create = CreateIsolatedWorldParams {
            world_name: Some(WORLD_NAME.into()),
            ..CreateIsolatedWorldParams::new(frame_id.clone())
        };
        let created: Created = session.call(&create, timeout).await?;
        accessibility::keep_tree_alive(&session, &frame_id);

        let mut world = Self {
            session,
            id: random_id(WORLD_ID_LENGTH),
            frame_id,
            execution_context_id: created.execution_context_id,
            has_computed_roles: true,
            is_stale: AtomicBool::new(false),
            document: OnceCell::new(),
            closed_roots_searched_at: Mutex::new(None),
        };
        let arguments = vec![json_argument(json!(world.id))];
        let installed = world
            .run(&INSTALLER, arguments, ReturnAs::Json, timeout)
            .await?;
        world.has_computed_roles = installed.value.is_some_and(|value| value.get() == "true");
        Ok(world)
    }

    /// Returns whether a call has found something gone. That may be the whole document and not
    /// only an element, so the frame needs a new world.
    pub fn is_stale(&self) -> bool {
        self.is_stale.load(Ordering::Relaxed)
    }

    /// Calls a function that `injected/entry.js` lists, with a JSON array of arguments.
    pub async fn call<T: DeserializeOwned>(
        &self,
        function: &str,
        arguments: Value,
        timeout: Duration,
    ) -> Result<T, BrowserError> {
        if !self.has_computed_roles && FUNCTIONS_THAT_READ_ROLES.contains(&function) {
            self.provide_roles(timeout)
                .await
                .map_err(BrowserError::stale_if_gone)?;
        }

        let arguments = match arguments {
            Value::Array(values) => values.into_iter().map(json_argument).collect(),
            _ => Vec::new(),
        };
        let returned = self
            .call_entry_point(function, arguments, ReturnAs::Json, timeout)
            .await?;

        let json = returned.value.as_deref().unwrap_or(RawValue::NULL);
        serde_json::from_str(json.get()).map_err(|error| BrowserError::unexpected(function, error))
    }

    /// Returns the protocol's own reference to the element that the scripts know as `element_id`.
    pub async fn object_id(
        &self,
        element_id: u32,
        timeout: Duration,
    ) -> Result<String, BrowserError> {
        let arguments = vec![json_argument(json!(element_id))];
        let element = self
            .call_entry_point("elementOf", arguments, ReturnAs::Reference, timeout)
            .await?;
        element.object_id.ok_or(BrowserError::Stale)
    }

    /// Hands the document's closed shadow roots to the scripts, unless that was done within
    /// `max_age`. Returns whether it has handed any.
    pub async fn open_closed_roots(
        &self,
        max_age: Duration,
        timeout: Duration,
    ) -> Result<bool, BrowserError> {
        let searched_at = *self.closed_roots_searched_at.lock();
        if searched_at.is_some_and(|time| time.elapsed() < max_age) {
            return Ok(false);
        }

        let object_id = self
            .document
            .get_or_try_init(|| self.document_reference(timeout));
        let document = closed_roots::Document {
            session: &self.session,
            frame_id: &self.frame_id,
            object_id: object_id.await?,
            execution_context_id: self.execution_context_id,
            timeout,
        };
        let nodes = document.nodes_in_closed_roots().await;
        let nodes = nodes
            .map_err(BrowserError::stale_if_gone)
            .inspect_err(|error| self.note_if_stale(error))?;
        *self.closed_roots_searched_at.lock() = Some(Instant::now());
        if nodes.is_empty() {
            return Ok(false);
        }

        let arguments = nodes.into_iter().map(reference_argument).collect();
        self.call_entry_point("provideClosedRoots", arguments, ReturnAs::Json, timeout)
            .await?;
        Ok(true)
    }

    async fn document_reference(&self, timeout: Duration) -> Result<String, BrowserError> {
        let document = self
            .call_entry_point("documentRoot", Vec::new(), ReturnAs::Reference, timeout)
            .await?;
        document.object_id.ok_or(BrowserError::Stale)
    }

    fn note_if_stale(&self, error: &BrowserError) {
        if matches!(error, BrowserError::Stale) {
            self.is_stale.store(true, Ordering::Relaxed);
        }
    }

    /// Reads roles and names through the protocol, and hands them to the scripts.
    async fn provide_roles(&self, timeout: Duration) -> Result<(), BrowserError> {
        let nodes = accessibility::read_nodes(
            &self.session,
            &self.frame_id,
            self.execution_context_id,
            timeout,
        )
        .await?;

        // A reference cannot be part of a JSON value, so each node is an argument of its own.
        let roles_and_names: Vec<_> = nodes.iter().map(|node| (&node.role, &node.name)).collect();
        let mut arguments = vec![json_argument(json!(roles_and_names))];
        arguments.extend(
            nodes
                .into_iter()
                .map(|node| reference_argument(node.object_id)),
        );

        self.call_entry_point("provideRoles", arguments, ReturnAs::Json, timeout)
            .await?;
        Ok(())
    }

    async fn call_entry_point(
        &self,
        function: &str,
        mut arguments: Vec<CallArgument>,
        return_as: ReturnAs,
        timeout: Duration,
    ) -> Result<ReturnValue, BrowserError> {
        let entry_point = format!("(...values) => sk_{}(...values)", self.id);
        arguments.insert(0, json_argument(json!(function)));

        let result = self.run(&entry_point, arguments, return_as, timeout).await;
        result.inspect_err(|error| self.note_if_stale(error))
    }

    /// Runs the JavaScript function in `source`, and waits for any promise that it returns.
    async fn run(
        &self,
        source: &str,
        arguments: Vec<CallArgument>,
        return_as: ReturnAs,
        timeout: Duration,
    ) -> Result<ReturnValue, BrowserError> {
        let call = CallFunctionOnParams {
            arguments: Some(arguments),
            execution_context_id: Some(ExecutionContextId::new(self.execution_context_id)),
            return_by_value: Some(return_as == ReturnAs::Json),
            await_promise: Some(true),
            ..CallFunctionOnParams::new(source)
        };
        let evaluation: Evaluation = self
            .session
            .call(&call, timeout)
            .await
            .map_err(BrowserError::stale_if_gone)?;

        let Some(exception) = evaluation.exception_details else {
            return Ok(evaluation.result);
        };

        // Either an element has left the page, or this is a new document without the entry point.
        if exception.class_name() == Some("ReferenceError") {
            return Err(BrowserError::Stale);
        }
        Err(BrowserError::unexpected(
            "a page script",
            exception.message(),
        ))
    }
}

fn reference_argument(object_id: String) -> CallArgument {
    CallArgument {
        object_id: Some(object_id.into()),
        ..Default::default()
    }
}

pub fn json_argument(value: Value) -> CallArgument {
    CallArgument {
        value: Some(value),
        ..Default::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The scripts share one scope, where a second function silently replaces its namesake.
    #[test]
    fn no_two_page_scripts_declare_the_same_function() {
        let declaration = Regex::new(r"(?m)^(?:async )?function (\w+)").unwrap();
        let names: Vec<&str> = INJECTED
            .files()
            .flat_map(|file| declaration.captures_iter(file.contents_utf8().unwrap()))
            .map(|groups| groups.get(1).unwrap().as_str())
            .collect();

        assert!(names.contains(&"describe"));
        assert_eq!(names.into_iter().duplicates().next(), None);
    }
}
