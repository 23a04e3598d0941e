//! The part of a contract that is about outputs. It is a pure function of them.

use itertools::Itertools;
use serde_json::Value;

use crate::diagnostic::{Diagnostic, Located, quoted};
use crate::runner::fault::Fault;
use crate::skills::{Case, Contract, Expectation, OutputRule, strings_in};
use crate::template::{DecimalMark, NumberError, Scope, number_in};

/// The limit on the size of one output, as JSON.
pub const MAX_OUTPUT_BYTES: usize = 1 << 20;

/// Checks the outputs against a case's expectations, the `forbid` patterns and the schema.
pub fn judge(contract: &Contract, case: &Case, scope: &Scope) -> Result<(), Fault> {
    for expectation in &case.expect {
        check_expectation(expectation, scope)?;
    }
    if let Some(fault) = forbidden_matches(contract, scope)?.into_iter().next() {
        return Err(fault);
    }
    check_schema(contract, scope)
}

/// Checks an expectation about an output. Any other kind passes.
pub fn check_expectation(expectation: &Located<Expectation>, scope: &Scope) -> Result<(), Fault> {
    let Expectation::Output(name, rules) = &expectation.value else {
        return Ok(());
    };
    let unmet = |message| Fault::Unmet {
        message,
        span: expectation.span.clone(),
    };

    let Some(value) = scope.outputs.get(name).filter(|value| !value.is_null()) else {
        return Err(unmet(format!("there is no output `{name}`")));
    };
    if rules.is_empty() && texts_in(value).iter().all(String::is_empty) {
        return Err(unmet(format!("`{name}` is empty")));
    }

    for rule in rules {
        let operand = scope.text(rule.template())?;
        let mark = scope.decimal_mark_of(std::slice::from_ref(name));
        if let Some(ambiguity) = find_ambiguity(value, rule, mark) {
            return Err(unmet(format!("in `{name}`, {ambiguity}")));
        }
        if !satisfies(value, rule, &operand, (scope, mark))? {
            let actual = describe_value(value);
            let required = describe_rule(rule, &operand, value);
            return Err(unmet(format!(
                "`{name}` is {actual}, and should {required}"
            )));
        }
    }
    Ok(())
}

/// Returns one fault for each text of an output that matches a `forbid` pattern.
pub fn forbidden_matches(contract: &Contract, scope: &Scope) -> Result<Vec<Fault>, Diagnostic> {
    let mut faults = Vec::new();
    for pattern in &contract.forbid {
        for (name, value) in &scope.outputs {
            // A record is matched as JSON, and so is each text in it.
            let texts = texts_in(value)
                .into_iter()
                .chain(strings_in(value).into_iter().map(String::from));
            for text in texts.unique() {
                if pattern.extract(scope, &text)?.is_none() {
                    continue;
                }
                faults.push(Fault::Unmet {
                    message: format!(
                        "`{name}` is {}, which matches the forbidden /{}/",
                        quoted(&text),
                        pattern.value
                    ),
                    span: pattern.span.clone(),
                });
            }
        }
    }
    Ok(faults)
}

fn check_schema(contract: &Contract, scope: &Scope) -> Result<(), Fault> {
    let Some(schema) = &contract.schema else {
        return Ok(());
    };

    let outputs = Value::Object(scope.outputs.clone());
    jsonschema::validate(schema, &outputs).map_err(|error| Fault::Unmet {
        message: format!(
            "the outputs do not fit the schema at `{}`: {}",
            error.instance_path(),
            quoted(&error.to_string())
        ),
        span: schema.span.clone(),
    })
}

/// Returns whether a value satisfies a rule, whose filled-in template is `operand`.
///
/// Of a list, `contains` asks for a member, `equals` for a single one, and the other rules must
/// hold for every member. An empty list satisfies no rule.
fn satisfies(
    value: &Value,
    rule: &OutputRule,
    operand: &str,
    (scope, mark): (&Scope, DecimalMark),
) -> Result<bool, Diagnostic> {
    let texts = texts_in(value);
    let holds = match rule {
        OutputRule::Equals(_) => texts == [operand],
        OutputRule::Contains(_) if value.is_array() => texts.iter().any(|text| text == operand),
        OutputRule::Contains(_) => texts.iter().any(|text| text.contains(operand)),
        OutputRule::Matches(pattern) => {
            let mut all_match = true;
            for text in &texts {
                all_match &= pattern.extract(scope, text)?.is_some();
            }
            all_match
        }
        OutputRule::Min(_) => {
            let min = parse_bound(operand)?;
            all_numbers(&texts, mark, |number| number >= min)
        }
        OutputRule::Max(_) => {
            let max = parse_bound(operand)?;
            all_numbers(&texts, mark, |number| number <= max)
        }
    };
    Ok(holds && !texts.is_empty())
}

fn parse_bound(operand: &str) -> Result<f64, Diagnostic> {
    number_in(operand, DecimalMark::Point)
        .map_err(|_| Diagnostic::new(format!("{} is not a number", quoted(operand))))
}

/// Returns whether every text has exactly one number, and that number is in range.
fn all_numbers(texts: &[String], mark: DecimalMark, is_in_range: impl Fn(f64) -> bool) -> bool {
    texts
        .iter()
        .all(|text| number_in(text, mark).is_ok_and(&is_in_range))
}

/// Returns why a number that the rule compares can be read in two ways, if one can.
fn find_ambiguity(value: &Value, rule: &OutputRule, mark: DecimalMark) -> Option<NumberError> {
    if !matches!(rule, OutputRule::Min(_) | OutputRule::Max(_)) {
        return None;
    }
    texts_in(value)
        .iter()
        .filter_map(|text| number_in(text, mark).err())
        .find(|error| !matches!(error, NumberError::NotOneNumber(_)))
}

/// Says what a rule requires of a value, in words that follow "should".
fn describe_rule(rule: &OutputRule, operand: &str, value: &Value) -> String {
    match rule {
        OutputRule::Equals(_) => format!("be {}", quoted(operand)),
        OutputRule::Contains(_) if value.is_array() => {
            format!("have the member {}", quoted(operand))
        }
        OutputRule::Contains(_) => format!("contain {}", quoted(operand)),
        OutputRule::Matches(pattern) => format!("match /{pattern}/"),
        OutputRule::Min(_) => format!("be one number, at least {operand}"),
        OutputRule::Max(_) => format!("be one number, at most {operand}"),
    }
}

/// Writes a value for a message. Only a text is put in quotes.
fn describe_value(value: &Value) -> String {
    match value {
        Value::String(text) => quoted(text),
        other => quoted(&other.to_string()).trim_matches('"').to_owned(),
    }
}

/// Returns the text of a value, or of each member if it is a list.
fn texts_in(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        other => vec![other.to_string()],
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::diagnostic::Source;

    #[test]
    fn each_rule_can_hold_and_can_fail() {
        for (contract, good, bad) in [
            ("expect: [{output: a}]", json!("x"), json!("")),
            (
                "expect: [{output: a, equals: 1.10}]",
                json!("1.10"),
                json!("1.1"),
            ),
            ("expect: [{output: a, equals: 7}]", json!(7), json!(null)),
            (
                "expect: [{output: a, contains: Red}]",
                json!(["Red", "Blue"]),
                json!(["Dark Red"]),
            ),
            (
                "expect: [{output: a, matches: '^R'}]",
                json!(["Red", "Rose"]),
                json!(["Red", "Blue"]),
            ),
            (
                "expect: [{output: a, min: 2, max: 3}]",
                json!("$2.50"),
                json!("$12"),
            ),
            ("expect: [{output: a, max: 3}]", json!([1]), json!([])),
            ("forbid: [NaN]", json!(["1"]), json!(["1", "NaN"])),
            (
                "schema: {properties: {a: {type: integer}}}",
                json!(1),
                json!("1"),
            ),
        ] {
            let parsed = Contract::parse(&Source::new("check.yaml", contract)).unwrap();
            let holds = |value: &Value| {
                let mut scope = Scope::for_settings(std::sync::Arc::default());
                scope.outputs.insert("a".into(), value.clone());
                judge(&parsed, &parsed.all_cases()[0], &scope).is_ok()
            };

            assert!(holds(&good), "{contract}");
            assert!(!holds(&bad), "{contract}");
        }
    }
}
