//! The protocol's side: what is offered, and each call to its answer.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use super::calls::Session;
use crate::diagnostic::Diagnostic;
use crate::pipeline::{Delivery, Error, Pipeline};
use crate::secret::scrub;

const BETWEEN_REPORTS: Duration = Duration::from_secs(2);

/// What the owner lets an agent do.
pub struct Grant {
    /// Ids, folders and globs. With none, every skill that is no draft.
    pub skills: Vec<String>,
    pub may_commit: bool,
    pub delivery: Delivery,
}

struct Server {
    pipeline: Mutex<Pipeline>,
    grant: Grant,
    failed_runs: tokio::sync::Mutex<HashMap<String, String>>,
}

/// It returns when the client goes away.
pub async fn serve(pipeline: Pipeline, grant: Grant) -> Result<(), Diagnostic> {
    if !grant.skills.is_empty() {
        pipeline.workspace.select(&grant.skills)?;
    }
    let server = Server {
        pipeline: Mutex::new(pipeline),
        grant,
        failed_runs: Default::default(),
    };
    let running = server
        .serve(rmcp::transport::stdio())
        .await
        .map_err(|error| {
            Diagnostic::new(format!("no MCP client began a session: {error}"))
                .help("name this command in your agent's MCP settings")
        })?;
    let _ = running.waiting().await;
    Ok(())
}

impl Server {
    /// Over the files as they are now, which the agent may just have edited. It also gives the edits that do not load.
    fn session(&self) -> (Session<'_>, Vec<Diagnostic>) {
        let mut kept = self.pipeline.lock().unwrap_or_else(PoisonError::into_inner);
        let (pipeline, broken) = kept.reloaded(false);
        kept.clone_from(&pipeline);
        (
            Session::new(pipeline, &self.grant, &self.failed_runs),
            broken,
        )
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(
                env!("CARGO_PKG_NAME"),
                env!("CARGO_PKG_VERSION"),
            ))
            .with_instructions(include_str!("instructions.md"))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            self.session()
                .0
                .offers()
                .into_iter()
                .map(|(tool, _)| tool)
                .collect(),
        ))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (session, broken) = self.session();
        let unknown =
            || ErrorData::invalid_params(format!("there is no tool `{}`", call.name), None);
        let (_, work) = session
            .offers()
            .into_iter()
            .find(|(tool, _)| tool.name == call.name)
            .ok_or_else(unknown)?;
        let answer = tokio::select! {
            answer = session.call(work, call.arguments.unwrap_or_default(), &request.ct) => answer,
            never = show_progress(&request) => match never {},
        };
        let mut result = answer.unwrap_or_else(|error| {
            let text = match error {
                Error::Config(diagnostic) => diagnostic.render("error", false),
                other => scrub(other.to_string()).into_inner(),
            };
            CallToolResult::error(vec![ContentBlock::text(text)])
        });
        let stale = broken
            .into_iter()
            .map(|error| error.note("note", "its last good version was used"));
        result
            .content
            .extend(stale.map(|error| ContentBlock::text(error.render("warning", false))));
        Ok(result.into())
    }
}

/// A proof can outlast a client's time-out, which starts again at each of these.
async fn show_progress(request: &RequestContext<RoleServer>) -> Infallible {
    let started = Instant::now();
    loop {
        tokio::time::sleep(BETWEEN_REPORTS).await;
        if let Some(token) = request.meta.get_progress_token() {
            let seconds = started.elapsed().as_secs_f64().round();
            let _ = request
                .peer
                .notify_progress(ProgressNotificationParam::new(token, seconds))
                .await;
        }
    }
}
