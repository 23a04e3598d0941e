//! Turns a tool call into a route step that can be replayed.
//!
//! A ref becomes a stable target, and this run's values become templates.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::error::{Refusal, ToolError, ToolResult};
use super::executor::StepExecutor;
use super::literal_inputs::ensure_no_input_is_literal;
use super::session::BrowserSession;
use crate::agent::lasting::TargetWriter;
use crate::diagnostic::Source;
use crate::locator::generator::{TargetPurpose, parameterize};
use crate::locator::syntax::Target;
use crate::model::ToolCall;
use crate::runner::Execution;
use crate::skills::{Action, Route, Step};
use crate::template::{Expr, Template, TemplatePart, escape};

/// The arguments that a route writes under the step's verb: the call `click {"target": …}` becomes
/// the step `click: …`.
const MAIN_ARGUMENTS: [&str; 10] = [
    "expression",
    "address",
    "which",
    "target",
    "url",
    "direction",
    "text",
    "key",
    "name",
    "skill",
];

const URL_SEPARATORS: [char; 5] = ['/', '?', '=', '&', '#'];

/// Converts a call to a step, by writing it as a route file would and parsing that.
pub(super) async fn call_to_step(
    session: &mut BrowserSession<'_, '_>,
    executor: &StepExecutor,
    call: &ToolCall,
) -> ToolResult<Step> {
    session.execution.scope.bindings = executor.bindings(session);

    let step = parse_step(step_fields(session, call).await?)?;
    check_secrets(session.execution, &step)?;
    ensure_no_input_is_literal(session, &step)?;
    Ok(step)
}

fn parse_step(fields: Map<String, Value>) -> ToolResult<Step> {
    let route_text = json!({"steps": [fields]}).to_string();
    Ok(Route::parse(Source::new("", route_text))?
        .steps
        .remove(0)
        .step)
}

/// Returns the keys and values that a route file would have for a call.
async fn step_fields(
    session: &BrowserSession<'_, '_>,
    call: &ToolCall,
) -> ToolResult<Map<String, Value>> {
    let purpose = match (call.tool.as_str(), call.argument("all")) {
        ("read", Some(Value::Bool(true))) => TargetPurpose::ReadAll,
        ("read", _) => TargetPurpose::Read,
        _ => TargetPurpose::Act,
    };

    let mut fields = Map::new();
    for (name, value) in call.arguments()? {
        let value = match (name.as_str(), value) {
            ("target" | "to", Value::String(text)) => {
                to_target(session, text, purpose).await?.to_string().into()
            }
            ("next" | "empty", Value::String(text)) => to_target(session, text, TargetPurpose::Act)
                .await?
                .to_string()
                .into(),
            ("url", Value::String(text)) => to_url_template(session, text)?.to_string().into(),
            ("with" | "text" | "body" | "inputs" | "address", _) => with_templates(session, value)?,
            _ => value.clone(),
        };
        let key = if MAIN_ARGUMENTS.contains(&name.as_str()) {
            &call.tool
        } else {
            name
        };
        fields.insert(key.clone(), value);
    }
    Ok(fields)
}

/// Converts a call of the `if` tool to a step that has no branches yet.
pub(super) async fn call_to_condition(
    session: &mut BrowserSession<'_, '_>,
    call: &ToolCall,
) -> ToolResult<Step> {
    let target = to_target(
        session,
        call.text("target").unwrap_or_default(),
        TargetPurpose::Act,
    )
    .await?;
    let step = Step::from(Action::If(target));
    check_secrets(session.execution, &step)?;
    ensure_no_input_is_literal(session, &step)?;
    Ok(step)
}

async fn to_target(
    session: &BrowserSession<'_, '_>,
    ref_or_target: &str,
    purpose: TargetPurpose,
) -> ToolResult<Target> {
    if let Some(handle) = session.view.resolve_ref(ref_or_target)? {
        return session.stable_target(&handle, purpose).await;
    }

    let target: Target = ref_or_target.parse()?;
    match TargetWriter::new(session.execution)
        .for_written(target.clone())
        .await
    {
        Err(fleeting) if session.assignment.is_recorded() => Err(ToolError::failed(fleeting)),
        lasting => Ok(lasting.unwrap_or(target)),
    }
}

/// Replaces the dates in a value or a URL with templates.
fn with_dates(session: &BrowserSession, template: Template) -> ToolResult<Template> {
    match TargetWriter::new(session.execution).with_dates(&template) {
        Err(fleeting) if session.assignment.is_recorded() => Err(ToolError::failed(fleeting)),
        lasting => Ok(lasting.unwrap_or(template)),
    }
}

/// Converts a URL to a template, which is only a path if the URL is on the site.
fn to_url_template(session: &BrowserSession, url: &str) -> ToolResult<Template> {
    let mut url = url;
    if let Some(base) = session.execution.site.base()
        && let Some(path) = url.strip_prefix(&base.origin().ascii_serialization())
        && path.starts_with('/')
    {
        url = path;
    }

    // In a URL, a value may have its spaces as `+`, or as `%20`, or may not be escaped at all.
    let mut spellings = IndexMap::new();
    for (value, expr) in session.run_values() {
        let escaped = escape::form("", &value);
        spellings.insert(escaped.replace("%20", "+"), expr.clone());
        spellings.insert(escaped, expr.clone());
        spellings.insert(value, expr);
    }
    let template = with_dates(session, parse_template(url)?)?;
    Ok(templated_url(&template, &spellings))
}

/// Replaces values in a URL with their expressions.
///
/// Each segment and each parameter's value is matched on its own, so even a very short value is
/// replaced if it makes up the whole of one. The names of parameters are left alone.
fn templated_url(url: &Template, values: &IndexMap<String, Expr>) -> Template {
    url.expand_text(|text| {
        let mut parts = Vec::new();
        for piece in text.split_inclusive(URL_SEPARATORS) {
            let word_length = piece.trim_end_matches(URL_SEPARATORS).len();
            let (word, separator) = piece.split_at(word_length);

            let mut word = Template::literal(word);
            if separator != "=" {
                word = parameterize(&word, values);
            }
            parts.extend_from_slice(word.parts());
            parts.push(TemplatePart::Text(separator.into()));
        }
        parts.into_iter().collect()
    })
}

/// Replaces values with their expressions, in a string or in the strings of an object.
fn with_templates(session: &BrowserSession, argument: &Value) -> ToolResult<Value> {
    match argument {
        Value::String(text) => {
            let template = parameterize(&parse_template(text)?, &session.run_values());
            Ok(with_dates(session, template)?.to_string().into())
        }
        Value::Object(fields) => {
            let mut converted = Map::new();
            for (name, field) in fields {
                converted.insert(name.clone(), with_templates(session, field)?);
            }
            Ok(Value::Object(converted))
        }
        other => Ok(other.clone()),
    }
}

fn parse_template(text: &str) -> ToolResult<Template> {
    text.parse::<Template>().map_err(ToolError::failed)
}

/// Refuses a step that could leak a secret.
///
/// The vault has every secret of the workspace. A step may use only those of its own skill, never
/// an environment variable, and never a secret in a URL or a target.
fn check_secrets(execution: &Execution, step: &Step) -> Result<(), Refusal> {
    let is_declared = |name: &str| {
        execution
            .skill
            .secrets()
            .any(|(_, declared)| declared.as_str() == name)
    };

    for template in step.action.templates() {
        let reads_environment = template
            .expressions()
            .any(|expr| matches!(expr, Expr::Env(_)));
        if reads_environment || !template.secrets().all(is_declared) {
            return Err(Refusal::ForeignSecret);
        }
        if !step.action.allows_secret_in(&template) && execution.scope.holds_secret(&template) {
            return Err(Refusal::SecretOutsideField);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values() -> IndexMap<String, Expr> {
        [
            ("Tea Pot", "product"),
            ("Tea+Pot", "product"),
            ("2", "count"),
        ]
        .map(|(text, name)| (text.into(), Expr::Name(name.into())))
        .into()
    }

    #[test]
    fn values_of_this_run_become_templates() {
        let convert = |text: &str| parameterize(&text.parse().unwrap(), &values()).to_string();
        assert_eq!(convert("2"), "{{ count }}");
        assert_eq!(
            convert("2 of the Tea Pot, {{ name }}"),
            "2 of the {{ product }}, {{ name }}"
        );
        assert_eq!(convert("Tea Pots"), "Tea Pots");

        let url = templated_url(&"/v2/find?q=Tea+Pot&2=x&n=2".parse().unwrap(), &values());
        assert_eq!(
            url.to_string(),
            "/v2/find?q={{ product }}&2=x&n={{ count }}"
        );
    }
}
