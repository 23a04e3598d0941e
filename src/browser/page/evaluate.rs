//! Runs the user's own JavaScript, in the page's world and not in our isolated one.

use chromiumoxide::cdp::browser_protocol::browser::PermissionSetting;
use chromiumoxide::cdp::js_protocol::runtime::{
    CallFunctionOnParams, CompileScriptParams, EvaluateParams,
};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::context::BrowserContext;
use super::setup::{CLIPBOARD_READ, set_permission};
use super::shared::SharedContext;
use super::world::{Evaluation, json_argument};
use crate::browser::cdp::connection::Session;
use crate::browser::error::{BrowserError, ScriptError};

const RUN_STEP: &str = include_str!("../injected/evaluate.js");

impl BrowserContext {
    /// Runs `source` with a variable named `inputs`, and returns its value or what it threw.
    ///
    /// The source may be an expression, a function, or statements.
    pub async fn run_script(
        &self,
        source: &str,
        inputs: Value,
    ) -> Result<Result<Value, ScriptError>, BrowserError> {
        let context = &self.shared;
        let session = context.current_tab()?.session;

        if source.contains("clipboard.read") {
            set_permission(context, CLIPBOARD_READ, PermissionSetting::Granted);
        }

        let function = wrap_in_function(context, &session, source).await?;
        let definition: Evaluation = context
            .call(&session, &EvaluateParams::new(function))
            .await
            .map_err(BrowserError::stale_if_gone)?;
        if let Some(exception) = definition.exception_details {
            return Err(BrowserError::Refused(exception.message()));
        }

        let call = CallFunctionOnParams {
            object_id: definition.result.object_id.map(Into::into),
            arguments: Some(vec![json_argument(inputs)]),
            return_by_value: Some(true),
            await_promise: Some(true),
            user_gesture: Some(true),
            ..CallFunctionOnParams::new(RUN_STEP)
        };
        let evaluation: Evaluation = match context.call(&session, &call).await {
            Ok(evaluation) => evaluation,
            // The script navigated away, or returned something that is not data. It has run, so
            // this must not be an error that would make the caller run it again.
            Err(BrowserError::Protocol { .. }) => return Ok(Ok(Value::Null)),
            Err(error) => return Err(error),
        };

        if let Some(exception) = evaluation.exception_details {
            return Ok(Err(ScriptError {
                message: exception.message(),
            }));
        }
        let value = evaluation
            .result
            .value
            .and_then(|json| serde_json::from_str(json.get()).ok());
        Ok(Ok(value.unwrap_or(Value::Null)))
    }
}

/// Returns the source of a function that takes `inputs` and runs `source`.
async fn wrap_in_function(
    context: &SharedContext,
    session: &Session,
    source: &str,
) -> Result<String, BrowserError> {
    let expression = source.trim().trim_end_matches(';');
    let returning_expression = format!("(async (inputs) => ({expression}\n))");
    if compiles(context, session, &returning_expression).await? {
        return Ok(returning_expression);
    }

    // Only `eval` gives the value of the last of several statements, but it cannot `await`.
    let uses_await = source.split_whitespace().any(|word| word == "await");
    if compiles(context, session, source).await? && !uses_await {
        return Ok(format!("((inputs) => eval({}))", json!(source)));
    }

    Ok(format!("(async (inputs) => {{{source}\n}})"))
}

/// Returns whether `script` has valid syntax, without running it.
async fn compiles(
    context: &SharedContext,
    session: &Session,
    script: &str,
) -> Result<bool, BrowserError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Compilation {
        exception_details: Option<IgnoredAny>,
    }

    let source_url = "";
    let persist = false;
    let compile = CompileScriptParams::new(script, source_url, persist);
    let compilation: Compilation = context.call(session, &compile).await?;
    Ok(compilation.exception_details.is_none())
}
