//! The tool definitions in `healing/prompts/tools.yaml`, and the validation of calls to them.

use std::sync::LazyLock;

use genai::chat::Tool;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value, json};

static DEFINITIONS: LazyLock<IndexMap<String, ToolDefinition>> = LazyLock::new(|| {
    serde_saphyr::from_str(include_str!("../../healing/prompts/tools.yaml"))
        .expect("the built-in tools parse")
});

/// An entry of `tools.yaml`.
#[derive(Deserialize)]
struct ToolDefinition {
    #[serde(rename = "does")]
    description: String,

    #[serde(default, rename = "needs")]
    required: Map<String, Value>,

    #[serde(default, rename = "takes")]
    optional: Map<String, Value>,
}

/// A model's request to run a tool.
pub struct ToolCall {
    pub tool: String,

    validated: Result<Map<String, Value>, InvalidCall>,

    /// The call as the provider sent it.
    pub(super) raw: genai::chat::ToolCall,
}

/// Why a tool call cannot be run. The text is sent to the model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidCall {
    #[error("There is no such tool.")]
    UnknownTool,

    #[error("The arguments must be a JSON object.")]
    NotAnObject,

    #[error("It takes no `{0}`.")]
    UnknownArgument(String),

    #[error("{0}.")]
    SchemaViolation(String),
}

impl ToolCall {
    /// Validates a call against the tools that the model was offered.
    pub(super) fn new(offered: &[Tool], raw: &genai::chat::ToolCall) -> Self {
        Self {
            tool: raw.fn_name.clone(),
            validated: validate(offered, raw),
            raw: raw.clone(),
        }
    }

    /// Returns the arguments, if the call names an offered tool and fits its schema.
    pub fn arguments(&self) -> Result<&Map<String, Value>, InvalidCall> {
        self.validated.as_ref().map_err(Clone::clone)
    }

    /// Returns an argument, or `None` if it was left out or the call is invalid.
    pub fn argument(&self, name: &str) -> Option<&Value> {
        self.validated.as_ref().ok()?.get(name)
    }

    /// Returns a string argument, or `None` if it was left out or the call is invalid.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.argument(name)?.as_str()
    }

    /// Returns the call as the model wrote it, on one line.
    pub fn describe(&self) -> String {
        format!("{} {}", self.tool, self.raw.fn_arguments)
    }
}

/// Returns the built-in tool of this name, with its JSON schema.
///
/// # Panics
///
/// Panics if `tools.yaml` has no such tool.
pub(super) fn built_in(name: &str) -> Tool {
    let definition = &DEFINITIONS[name];

    let mut properties = Map::new();
    for (argument, entry) in definition.required.iter().chain(&definition.optional) {
        properties.insert(argument.clone(), argument_schema(entry));
    }
    let required: Vec<&String> = definition.required.keys().collect();

    let mut schema = json!({"type": "object", "properties": properties});
    if !required.is_empty() {
        schema["required"] = json!(required);
    }
    Tool::new(name)
        .with_description(&definition.description)
        .with_schema(schema)
}

/// Expands the shorthand of `tools.yaml`, where a string argument is given by its description.
fn argument_schema(entry: &Value) -> Value {
    match entry {
        Value::String(description) if description.is_empty() => json!({"type": "string"}),
        Value::String(description) => json!({"type": "string", "description": description}),
        schema => schema.clone(),
    }
}

/// Returns a call's arguments, if it names one of the tools and fits its schema.
///
/// Two slips are forgiven: a null counts as left out, and a number is accepted for a string.
fn validate(
    offered: &[Tool],
    call: &genai::chat::ToolCall,
) -> Result<Map<String, Value>, InvalidCall> {
    let schema = offered
        .iter()
        .find(|tool| tool.name.to_string() == call.fn_name)
        .and_then(|tool| tool.schema.as_ref())
        .ok_or(InvalidCall::UnknownTool)?;
    let mut arguments = match &call.fn_arguments {
        Value::Object(arguments) => arguments.clone(),
        Value::Null => Map::new(),
        _ => return Err(InvalidCall::NotAnObject),
    };

    arguments.retain(|_, value| !value.is_null());
    for (name, value) in &mut arguments {
        let Some(property) = schema["properties"].get(name) else {
            return Err(InvalidCall::UnknownArgument(name.clone()));
        };
        if property["type"] == "string" && value.is_number() {
            *value = value.to_string().into();
        }
    }

    jsonschema::validate(schema, &Value::Object(arguments.clone()))
        .map_err(|error| InvalidCall::SchemaViolation(error.to_string()))?;
    Ok(arguments)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_must_fit_the_schema_of_its_tool() {
        let tools: Vec<Tool> = DEFINITIONS.keys().map(|name| built_in(name)).collect();
        let check = |name: &str, fn_arguments| {
            let call = genai::chat::ToolCall {
                call_id: "1".into(),
                fn_name: name.into(),
                fn_arguments,
                thought_signatures: None,
            };
            validate(&tools, &call).map(Value::Object)
        };

        let filled = check(
            "fill",
            json!({"target": "e1", "with": 13, "optional": null}),
        );
        assert_eq!(filled, Ok(json!({"target": "e1", "with": "13"})));
        assert_eq!(check("finish", Value::Null), Ok(json!({})));

        for (name, arguments, expected) in [
            ("tap", json!({}), "no such tool"),
            ("fill", json!({"target": "e1"}), "\"with\" is a required"),
            ("finish", json!({"price": "$4"}), "takes no `price`"),
            ("go", json!({"direction": "up"}), "is not one of"),
            ("click", json!("e1"), "JSON object"),
        ] {
            let error = check(name, arguments).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }
}
