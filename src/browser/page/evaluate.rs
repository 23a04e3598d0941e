//! The user's own JavaScript, which runs in the page's world.

use chromiumoxide::cdp::js_protocol::runtime::{
    CallFunctionOnParams, CompileScriptParams, EvaluateParams,
};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::events::Exception;
use super::world::{Evaluated, value};
use super::{BrowserError, Context};

const RUNNER: &str = include_str!("scripts/evaluate.js");

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Compiled {
    exception_details: Option<IgnoredAny>,
}

impl Context {
    /// `source` is an expression, a function, or statements. A script that throws gives its message.
    pub async fn evaluate(
        &self,
        source: &str,
        inputs: Value,
    ) -> Result<Result<Value, String>, BrowserError> {
        let (session, _) = self.0.tab()?;
        let compiles = async |script: &str| {
            let compiled: Compiled = self
                .0
                .ask(&session, &CompileScriptParams::new(script, "", false))
                .await?;
            Ok::<_, BrowserError>(compiled.exception_details.is_none())
        };
        let expression = format!(
            "(async (inputs) => ({}\n))",
            source.trim().trim_end_matches(';')
        );
        let function = match () {
            () if compiles(&expression).await? => expression,
            // Only `eval` gives the value of the last of several statements.
            () if compiles(source).await?
                && source.split_whitespace().all(|word| word != "await") =>
            {
                format!("((inputs) => eval({}))", json!(source))
            }
            () => format!("(async (inputs) => {{{source}\n}})"),
        };
        let defined: Evaluated = self
            .0
            .ask(&session, &EvaluateParams::new(function))
            .await
            .map_err(BrowserError::or_stale)?;
        if let Some(exception) = defined.exception_details {
            return Err(BrowserError::Refused(exception.message()));
        }
        let call = CallFunctionOnParams {
            object_id: defined.result.object_id.map(Into::into),
            arguments: Some(vec![value(inputs)]),
            return_by_value: Some(true),
            await_promise: Some(true),
            user_gesture: Some(true),
            ..CallFunctionOnParams::new(RUNNER)
        };
        Ok(match self.0.ask::<Evaluated>(&session, &call).await {
            Ok(Evaluated {
                exception_details: Some(thrown),
                ..
            }) => Err(Exception::message(&thrown)),
            Ok(Evaluated { result, .. }) => Ok(result
                .value
                .and_then(|json| serde_json::from_str(json.get()).ok())
                .unwrap_or_default()),
            // The script navigated away, or gave something that is not data. It has run, so it is not run again.
            Err(BrowserError::Protocol { .. }) => Ok(Value::Null),
            Err(error) => return Err(error),
        })
    }
}
