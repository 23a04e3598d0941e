//! The part of a contract that is about outputs. It is a pure function of them.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::Fault;
use crate::diagnostic::{Diagnostic, Located, quoted};
use crate::skills::{Case, Contract, Expectation, OutputRule};
use crate::template::Scope;

pub const LARGEST_OUTPUT: usize = 1 << 20;

pub fn meet(expectation: &Located<Expectation>, scope: &Scope) -> Result<(), Fault> {
    let Expectation::Output(name, rules) = &expectation.value else {
        return Ok(());
    };
    let unmet = |message| {
        Err(Fault::Unmet {
            message,
            span: expectation.span.clone(),
        })
    };
    let Some(value) = scope.outputs.get(name).filter(|value| !value.is_null()) else {
        return unmet(format!("there is no output `{name}`"));
    };
    if rules.is_empty() && texts(value).iter().all(String::is_empty) {
        return unmet(format!("`{name}` is empty"));
    }
    for rule in rules {
        if let Some(wanted) = broken(rule, value, scope)? {
            return unmet(format!("`{name}` is {}, and should {wanted}", shown(value)));
        }
    }
    Ok(())
}

/// One fault for each match of a `forbid`.
pub fn forbidden(contract: &Contract, scope: &Scope) -> Result<Vec<Fault>, Diagnostic> {
    let mut faults = Vec::new();
    for pattern in &contract.forbid {
        for (name, text) in scope
            .outputs
            .iter()
            .flat_map(|(name, value)| texts(value).into_iter().map(move |text| (name, text)))
        {
            if pattern.extract(scope, &text)?.is_some() {
                let message = format!(
                    "`{name}` is {}, which matches the forbidden /{}/",
                    quoted(&text),
                    pattern.value
                );
                faults.push(Fault::Unmet {
                    message,
                    span: pattern.span.clone(),
                });
            }
        }
    }
    Ok(faults)
}

pub fn judge(contract: &Contract, case: &Case, scope: &Scope) -> Result<(), Fault> {
    case.expect
        .iter()
        .try_for_each(|expectation| meet(expectation, scope))?;
    forbidden(contract, scope)?.into_iter().try_for_each(Err)?;
    let Some(schema) = &contract.schema else {
        return Ok(());
    };
    jsonschema::validate(schema, &Value::Object(scope.outputs.clone())).map_err(|error| {
        Fault::Unmet {
            message: format!(
                "the outputs do not fit the schema at `{}`: {}",
                error.instance_path(),
                quoted(&error.to_string())
            ),
            span: schema.span.clone(),
        }
    })
}

/// What the value should do and does not. Of a list, `contains` asks for a member, and the rest hold for each.
fn broken(rule: &OutputRule, value: &Value, scope: &Scope) -> Result<Option<String>, Diagnostic> {
    let (wanted, items) = (scope.text(rule.template())?, texts(value));
    let each =
        |holds: &dyn Fn(&str) -> bool| !items.is_empty() && items.iter().all(|item| holds(item));
    let bound = || {
        number_in(&wanted)
            .ok_or_else(|| Diagnostic::new(format!("{} is not a number", quoted(&wanted))))
    };
    let (holds, should) = match rule {
        OutputRule::Equals(_) => (
            each(&|item| item == wanted) && items.len() == 1,
            format!("be {}", quoted(&wanted)),
        ),
        OutputRule::Contains(_) if value.is_array() => (
            items.contains(&wanted),
            format!("have the member {}", quoted(&wanted)),
        ),
        OutputRule::Contains(_) => (
            items.iter().any(|item| item.contains(&wanted)),
            format!("contain {}", quoted(&wanted)),
        ),
        OutputRule::Matches(pattern) => {
            let found = items
                .iter()
                .map(|item| pattern.extract(scope, item))
                .collect::<Result<Vec<_>, _>>()?;
            (
                !found.is_empty() && found.iter().all(Option::is_some),
                format!("match /{pattern}/"),
            )
        }
        OutputRule::Min(_) | OutputRule::Max(_) => {
            let (bound, is_min) = (bound()?, matches!(rule, OutputRule::Min(_)));
            let within = |item: &str| {
                number_in(item).is_some_and(|number| {
                    if is_min {
                        number >= bound
                    } else {
                        number <= bound
                    }
                })
            };
            (
                each(&within),
                format!(
                    "be one number, at {} {wanted}",
                    if is_min { "least" } else { "most" }
                ),
            )
        }
    };
    Ok((!holds).then_some(should))
}

/// The text of a value, or of each thing in it.
fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        other => vec![other.to_string()],
    }
}

pub fn shown(value: &Value) -> String {
    match value {
        Value::String(text) => quoted(text),
        other => quoted(&other.to_string()).trim_matches('"').to_owned(),
    }
}

/// The one number in a text such as `$1,299.50` or `1.299,50 €`.
fn number_in(text: &str) -> Option<f64> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?:\B([-−])\p{Sc}?)?([0-9]+(?:[.,][0-9]+|[ '’][0-9]{3}\b)*|\B\.[0-9]+)([eE][-+]?[0-9]+\b)?",
        )
        .expect("a fixed pattern")
    });
    let mut numbers = NUMBER.captures_iter(text);
    let number = numbers.next().filter(|_| numbers.next().is_none())?;
    let digits = number[2].replace([' ', '\'', '’'], "");
    // The last mark is the decimal one, unless it repeats or is a lone comma before three digits.
    let decimal = digits.rfind(['.', ',']).filter(|&at| {
        let mark = &digits[at..=at];
        let groups = mark == ","
            && digits.len() - at == 4
            && !digits.contains('.')
            && !digits.starts_with('0');
        digits.matches(mark).count() == 1 && !groups
    });
    let (whole, fraction) =
        decimal.map_or((&*digits, "0"), |at| (&digits[..at], &digits[at + 1..]));
    let (sign, exponent) = (
        number.get(1).map_or("", |_| "-"),
        number.get(3).map_or("", |found| found.as_str()),
    );
    format!(
        "{sign}0{}.{fraction}{exponent}",
        whole.replace(['.', ','], "")
    )
    .parse()
    .ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::diagnostic::Source;

    #[test]
    fn numbers_are_read_as_sites_write_them() {
        for (text, wanted) in [
            ("$1,299.50", Some(1299.5)),
            ("1.299,50 €", Some(1299.5)),
            ("1 299 left", Some(1299.0)),
            ("1,200", Some(1200.0)),
            ("4,5", Some(4.5)),
            ("-$3.00", Some(-3.0)),
            ("SKU-12", Some(12.0)),
            ("3 of 10", None),
            ("NaN", None),
        ] {
            assert_eq!(number_in(text), wanted, "{text}");
        }
    }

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
                let mut scope = Scope::of_settings(std::sync::Arc::default());
                scope.outputs.insert("a".into(), value.clone());
                judge(&parsed, &parsed.every_case()[0], &scope).is_ok()
            };
            assert!(holds(&good) && !holds(&bad), "{contract}");
        }
    }
}
