//! The tools that a page offers to programs through WebMCP.

use serde::Deserialize;
use serde_json::{Value, json};

use super::context::BrowserContext;
use crate::browser::error::{BrowserError, ScriptError};

/// A tool as the page declares it.
#[derive(Clone, Deserialize)]
pub struct PageTool {
    pub name: String,
    pub description: String,

    /// The JSON Schema of the tool's arguments, or `null`.
    pub schema: Value,
}

impl BrowserContext {
    /// Returns the page's tools. There are none unless the browser was started with `page_tools`.
    pub async fn page_tools(&self) -> Result<Vec<PageTool>, BrowserError> {
        self.call_top_frame("pageTools", json!([])).await
    }

    /// Runs one of the page's tools, and returns its result or what it threw.
    pub async fn run_page_tool(
        &self,
        name: &str,
        arguments: &Value,
    ) -> Result<Result<String, ScriptError>, BrowserError> {
        self.call_top_frame("callPageTool", json!([name, arguments]))
            .await
    }
}
