//! Writes a contract as Playwright's assertions.

use serde_json::Value;

use super::expressions::ExpressionWriter;
use super::javascript::{member, quote};
use crate::skills::{Case, Contract, Expectation, OutputRule};

/// Whether text that the route itself typed can satisfy `see`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TypedText {
    Counts,

    /// Typed text counts only if the site was sent it. The test must watch the typing for this.
    CountsIfSent,
}

/// Returns the statements that check one case at the end of the route.
pub fn assertions(
    writer: &mut ExpressionWriter,
    contract: &Contract,
    case: &Case,
    typed_text: TypedText,
) -> Vec<String> {
    // A contract uses the skill's own names, even if the last step came from a `use`.
    writer.bindings = None;

    let mut lines = Vec::new();
    for expectation in case.expect.iter() {
        lines.extend(assert_expectation(writer, expectation, typed_text));
    }

    for forbidden in &contract.forbid {
        let pattern = writer.pattern(&forbidden.0);
        let for_each_output = "for (const text of texts(Object.values(outputs)))";
        lines.push(format!(
            "{for_each_output} expect(text).not.toMatch({pattern});"
        ));
    }

    if let Some(schema) = &contract.schema {
        writer.leave_out("`schema`, but for the outputs that it requires");
        if let Some(required) = schema["required"].as_array() {
            for name in required.iter().filter_map(Value::as_str) {
                lines.push(format!(
                    "expect(outputs).toHaveProperty([{}]);",
                    quote(name)
                ));
            }
        }
    }
    lines
}

fn assert_expectation(
    writer: &mut ExpressionWriter,
    expectation: &Expectation,
    typed_text: TypedText,
) -> Vec<String> {
    match expectation {
        Expectation::See(text) => {
            let shown = match typed_text {
                TypedText::Counts => "shown(page)",
                TypedText::CountsIfSent => "shownBySite(page, sent)",
            };
            let text = writer.text(text);
            vec![format!("expect(await {shown}).toContain(fold({text}));")]
        }
        Expectation::Absent(text) => {
            let text = writer.text(text);
            vec![format!(
                "expect(await shown(page)).not.toContain(fold({text}));"
            )]
        }
        Expectation::Url(text) => {
            let text = writer.text(text);
            vec![format!(
                "expect(addressOf(page, {text})).toContain({text});"
            )]
        }
        Expectation::Output(name, rules) => {
            let output = member("outputs", name);
            if rules.is_empty() {
                return vec![format!(r#"expect(texts({output}).join("")).not.toBe("");"#)];
            }
            rules
                .iter()
                .map(|rule| assert_rule(writer, &output, rule))
                .collect()
        }
    }
}

/// Returns the statement that checks one rule. `output` is the expression for the output.
fn assert_rule(writer: &mut ExpressionWriter, output: &str, rule: &OutputRule) -> String {
    let for_each = format!("for (const text of someTexts({output}))");
    match rule {
        OutputRule::Equals(text) => {
            let text = writer.text(text);
            format!("expect(texts({output})).toEqual([{text}]);")
        }
        OutputRule::Contains(text) => {
            let text = writer.text(text);
            let actual = format!("Array.isArray({output}) ? texts({output}) : texts({output})[0]");
            format!("expect({actual}).toContain({text});")
        }
        OutputRule::Matches(pattern) => {
            let pattern = writer.pattern(&pattern.0);
            format!("{for_each} expect(text).toMatch({pattern});")
        }
        OutputRule::Min(min) => {
            let min = writer.text(min);
            format!(
                "{for_each} expect(numberIn(text)).toBeGreaterThanOrEqual(numberIn({min}, \"en\"));"
            )
        }
        OutputRule::Max(max) => {
            let max = writer.text(max);
            format!(
                "{for_each} expect(numberIn(text)).toBeLessThanOrEqual(numberIn({max}, \"en\"));"
            )
        }
    }
}
