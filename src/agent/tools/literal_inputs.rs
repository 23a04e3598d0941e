//! Asks the doer about an input's value that code cannot safely turn into a template.
//!
//! The `17` in `link "Order 17"` may be the input `order`, and the `2` in `tab "Step 2"` may equal a
//! quantity by chance. Neither the page nor a replay tells the two apart.

use serde_json::Value;

use super::error::{Refusal, ToolResult};
use super::session::BrowserSession;
use crate::locator::generator::is_short_value;
use crate::skills::{Action, Step};

/// Refuses, once, a step that has a short input as a word, or any input as a number in a JSON body.
pub(super) fn ensure_no_input_is_literal(
    session: &mut BrowserSession<'_, '_>,
    step: &Step,
) -> ToolResult<()> {
    if !session.assignment.is_recorded() {
        return Ok(());
    }

    let old_steps = &session.execution.skill.steps;
    for (input, value) in &session.execution.scope.inputs {
        let is_in_old_route = old_steps
            .iter()
            .any(|old| has_literal(&old.step.action, value));
        if has_literal(&step.action, value)
            && !is_in_old_route
            && session
                .doubted_literals
                .insert((step.describe(), input.clone()))
        {
            let refusal = Refusal::HasLiteralInput {
                step: step.describe(),
                input: input.clone(),
            };
            return Err(refusal.into());
        }
    }
    Ok(())
}

fn has_literal(action: &Action, value: &str) -> bool {
    if let Action::Request(request) = action
        && let Some(body) = &request.body
        && has_number(body, value)
    {
        return true;
    }
    is_short_value(value) && action.has_word(value)
}

fn has_number(json: &Value, wanted: &str) -> bool {
    match json {
        Value::Number(number) => number.to_string() == wanted,
        Value::Array(items) => items.iter().any(|item| has_number(item, wanted)),
        Value::Object(fields) => fields.values().any(|field| has_number(field, wanted)),
        Value::Null | Value::Bool(_) | Value::String(_) => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::skills::Skill;

    #[test]
    fn a_value_is_found_where_no_template_replaced_it() {
        for (step, value, expected) in [
            ("click: link \"Order 17\"", "17", true),
            ("click: link \"Order 170\"", "17", false),
            ("click: link \"Contact us\"", "US", false),
            ("click: tab nth 2", "2", false),
            ("open: /orders/order-17", "17", true),
            ("type: order 17", "17", true),
            ("{request: POST /find, body: {ids: [4711]}}", "4711", true),
            ("{request: POST /find, body: {ids: [47110]}}", "4711", false),
        ] {
            let route = format!("steps:\n- {step}");
            let skill = Skill::from_texts(&[("a", "", &route)]).unwrap();
            let action = &skill.steps[0].step.action;
            assert_eq!(has_literal(action, value), expected, "{step}");
        }
    }
}
