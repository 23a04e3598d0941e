//! Speaks the protocol: lists the tools, passes each call on, and reports progress and errors.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use super::calls::{CallHandler, FailedJobs};
use super::permissions::Permissions;
use super::tools::offered_tools;
use crate::diagnostic::Diagnostic;
use crate::secret::scrub;
use crate::services::{ServiceError, Services};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);

/// Serves one client on standard input and output, and returns when that client disconnects.
pub async fn serve(services: Services, permissions: Permissions) -> Result<(), Diagnostic> {
    // A pattern that matches nothing at the start is a mistake. Later on it is only skipped.
    if permissions.restricts_skills() {
        services.workspace().select(&permissions.skills)?;
    }

    let server = Server {
        services: Mutex::new(services),
        permissions,
        failed_jobs: FailedJobs::default(),
    };
    let session = server
        .serve(rmcp::transport::stdio())
        .await
        .map_err(|error| {
            Diagnostic::new(format!("no MCP client began a session: {error}"))
                .help("name this command in your agent's MCP settings")
        })?;

    let _ = session.waiting().await;
    Ok(())
}

struct Server {
    /// The services as of the latest request, with the last good version of each file.
    services: Mutex<Services>,

    permissions: Permissions,

    failed_jobs: FailedJobs,
}

impl Server {
    /// Reads the workspace again, since the agent may just have edited it.
    ///
    /// Returns the new services, and the errors of the files that do not load.
    fn reload(&self) -> (Services, Vec<Diagnostic>) {
        let mut latest = self.services.lock();
        let (services, load_errors) = latest.reloaded();
        latest.clone_from(&services);
        (services, load_errors)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().build();
        let program = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));

        ServerConfig::new(capabilities)
            .with_server_info(program)
            .with_instructions(include_str!("instructions.md"))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let (services, _load_errors) = self.reload();
        let definitions = offered_tools(services.workspace(), &self.permissions)
            .into_iter()
            .map(|tool| tool.definition)
            .collect();
        Ok(ListToolsResult::with_all_items(definitions))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (services, load_errors) = self.reload();

        let tool = offered_tools(services.workspace(), &self.permissions)
            .into_iter()
            .find(|tool| tool.definition.name == call.name);
        let Some(tool) = tool else {
            let message = format!("there is no tool `{}`", call.name);
            return Err(ErrorData::invalid_params(message, None));
        };

        let handler = CallHandler::new(&services, &self.permissions, &self.failed_jobs);
        let arguments = call.arguments.unwrap_or_default();
        let outcome = tokio::select! {
            outcome = handler.call(tool.action, arguments, &request.ct) => outcome,
            never = report_progress(&request) => match never {},
        };

        let mut result = outcome.unwrap_or_else(error_result);
        for error in load_errors {
            let warning = error.note("note", "its last good version was used");
            let text = warning.render_plain("warning");
            result.content.push(ContentBlock::text(text));
        }
        Ok(result.into())
    }
}

/// Returns an error as a tool's result, so that the agent's model can read it.
fn error_result(error: ServiceError) -> CallToolResult {
    let text = match error {
        ServiceError::Config(diagnostic) => diagnostic.render_plain("error"),
        ServiceError::Store(error) => scrub(error.to_string()).into_inner(),
    };
    CallToolResult::error(vec![ContentBlock::text(text)])
}

/// Sends progress notifications for ever, if the client has asked for them.
///
/// A proof can take longer than a client's timeout, which starts again at each notification.
async fn report_progress(request: &RequestContext<RoleServer>) -> Infallible {
    let started = Instant::now();
    loop {
        tokio::time::sleep(PROGRESS_INTERVAL).await;

        if let Some(token) = request.meta.get_progress_token() {
            let seconds = started.elapsed().as_secs_f64().round();
            let progress = ProgressNotificationParam::new(token, seconds);
            let _ = request.peer.notify_progress(progress).await;
        }
    }
}
