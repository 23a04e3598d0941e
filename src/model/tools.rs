//! The tools of `healing/prompts/tools.yaml`, and the checking of calls to them.

use std::sync::LazyLock;

use genai::chat::{Tool, ToolCall};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value, json};

#[derive(Deserialize)]
struct Described {
    does: String,
    #[serde(default)]
    needs: Map<String, Value>,
    #[serde(default)]
    takes: Map<String, Value>,
}

static DESCRIBED: LazyLock<IndexMap<String, Described>> = LazyLock::new(|| {
    serde_saphyr::from_str(include_str!("../../healing/prompts/tools.yaml"))
        .expect("the built-in tools parse")
});

pub fn named(name: &str) -> Tool {
    let Described { does, needs, takes } = &DESCRIBED[name];
    // Most arguments are text, and are given by their description alone.
    let property = |(name, schema): (&String, &Value)| match schema {
        Value::String(about) if about.is_empty() => (name.clone(), json!({"type": "string"})),
        Value::String(about) => (
            name.clone(),
            json!({"type": "string", "description": about}),
        ),
        schema => (name.clone(), schema.clone()),
    };
    let properties: Map<String, Value> = needs.iter().chain(takes).map(property).collect();
    let schema = json!({"type": "object", "properties": properties, "required": Vec::from_iter(needs.keys())});
    Tool::new(name).with_description(does).with_schema(schema)
}

/// A call's arguments, if it names one of the tools and fits its schema.
pub fn checked(tools: &[Tool], call: &ToolCall) -> Result<Map<String, Value>, String> {
    let tool = tools
        .iter()
        .find(|tool| tool.name.to_string() == call.fn_name);
    let schema = tool
        .and_then(|tool| tool.schema.as_ref())
        .ok_or("There is no such tool.")?;
    let mut arguments = match &call.fn_arguments {
        Value::Object(arguments) => arguments.clone(),
        Value::Null => Map::new(),
        _ => return Err("The arguments must be a JSON object.".into()),
    };
    arguments.retain(|_, value| !value.is_null());
    for (name, value) in &mut arguments {
        let property = schema["properties"]
            .get(name)
            .ok_or_else(|| format!("It takes no `{name}`."))?;
        if property["type"] == "string" && value.is_number() {
            *value = value.to_string().into();
        }
    }
    jsonschema::validate(schema, &Value::Object(arguments.clone()))
        .map_err(|error| format!("{error}."))?;
    Ok(arguments)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_held_to_its_tool() {
        let tools: Vec<Tool> = DESCRIBED.keys().map(|name| named(name)).collect();
        let check = |name: &str, fn_arguments| {
            let call = ToolCall {
                call_id: "1".into(),
                fn_name: name.into(),
                fn_arguments,
                thought_signatures: None,
            };
            checked(&tools, &call).map(Value::Object)
        };
        let filled = check(
            "fill",
            json!({"target": "e1", "with": 13, "optional": null}),
        );
        assert_eq!(filled, Ok(json!({"target": "e1", "with": "13"})));
        assert_eq!(check("finish", Value::Null), Ok(json!({})));
        for (name, arguments, says) in [
            ("tap", json!({}), "no such tool"),
            ("fill", json!({"target": "e1"}), "\"with\" is a required"),
            ("finish", json!({"price": "$4"}), "takes no `price`"),
            ("go", json!({"direction": "up"}), "is not one of"),
            ("click", json!("e1"), "JSON object"),
        ] {
            let error = check(name, arguments).unwrap_err();
            assert!(error.contains(says), "{error}");
        }
    }
}
