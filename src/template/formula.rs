//! The expression of a `compute` step, which MiniJinja evaluates.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use minijinja::machinery::ast::Expr as Node;
use minijinja::value::Serde;
use minijinja::{Environment, ErrorKind, UndefinedBehavior};
use serde_json::{Map, Value};

use super::numbers::{DecimalMark, number_in};
use crate::diagnostic::Diagnostic;

/// How many of MiniJinja's instructions an expression may take.
const FUEL: u64 = 1_000_000;

/// Up to here, a float holds every whole number.
const MAX_EXACT_INTEGER: f64 = (1_u64 << 53) as f64;

const TRUSTED_DIGITS: usize = 14;

/// An expression over inputs and outputs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Formula {
    source: String,

    /// The inputs and outputs that it names.
    names: Vec<String>,
}

/// Why a formula gave no value.
#[derive(Debug, thiserror::Error)]
pub enum FormulaError {
    /// It would fail with any values.
    #[error("{0}")]
    Mistake(String),

    #[error("{0}")]
    UnfitValues(String),
}

impl Formula {
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Returns the expression's syntax tree.
    pub fn tree(&self) -> Node<'_> {
        minijinja::machinery::parse_expr(&self.source).expect("it has been compiled")
    }

    /// Evaluates the expression. Its `number` filter reads texts with `mark`.
    pub fn evaluate(
        &self,
        values: &Map<String, Value>,
        mark: DecimalMark,
    ) -> Result<Value, FormulaError> {
        let environment = environment(mark);
        let result = environment
            .compile_expression(&self.source)
            .and_then(|expression| expression.eval(Serde(values)))
            .map_err(explain)?;

        let value = serde_json::to_value(&result).unwrap_or_default();
        if value.is_null() && !result.is_none() {
            return Err(FormulaError::UnfitValues("gives no value".into()));
        }
        Ok(without_float_error(value))
    }
}

/// Rounds each float to the digits that it can be trusted with, so that 0.1 + 0.2 is 0.3.
fn without_float_error(value: Value) -> Value {
    match value {
        Value::Number(number) if number.is_f64() => {
            let rounded = format!(
                "{:.*e}",
                TRUSTED_DIGITS - 1,
                number.as_f64().unwrap_or_default()
            );
            rounded
                .parse::<f64>()
                .map_or(Value::Number(number), Value::from)
        }
        Value::Array(items) => items.into_iter().map(without_float_error).collect(),
        other => other,
    }
}

fn environment(mark: DecimalMark) -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_fuel(Some(FUEL));
    environment.add_filter(
        "number",
        move |value: minijinja::Value, field: Option<&str>| match field {
            Some(field) => with_field_as_number(&value, field, mark),
            None => to_number(value, mark),
        },
    );
    environment
}

/// Returns a record with a number in place of one field's text, so that records can be sorted by it.
fn with_field_as_number(
    record: &minijinja::Value,
    field: &str,
    mark: DecimalMark,
) -> Result<minijinja::Value, minijinja::Error> {
    let number = to_number(record.get_attr(field)?, mark)?;
    let mut fields = serde_json::to_value(record).unwrap_or_default();
    if let Some(text) = fields.get_mut(field) {
        *text = serde_json::to_value(number).unwrap_or_default();
    }
    Ok(Serde(fields).into())
}

fn to_number(
    value: minijinja::Value,
    mark: DecimalMark,
) -> Result<minijinja::Value, minijinja::Error> {
    if value.is_number() {
        return Ok(value);
    }

    let number = number_in(&value.to_string(), mark)
        .map_err(|error| minijinja::Error::new(ErrorKind::InvalidOperation, error.to_string()))?;
    if number.fract() == 0.0 && number.abs() < MAX_EXACT_INTEGER {
        return Ok((number as i64).into());
    }
    Ok(number.into())
}

fn explain(error: minijinja::Error) -> FormulaError {
    let reason = describe(&error);
    match error.kind() {
        ErrorKind::InvalidOperation | ErrorKind::UndefinedError => {
            FormulaError::UnfitValues(reason)
        }
        _ => FormulaError::Mistake(reason),
    }
}

/// Returns MiniJinja's words for an error, without its place in a template.
fn describe(error: &minijinja::Error) -> String {
    error
        .detail()
        .map_or_else(|| error.kind().to_string(), String::from)
}

impl FromStr for Formula {
    type Err = Diagnostic;

    fn from_str(source: &str) -> Result<Self, Diagnostic> {
        let environment = environment(DecimalMark::default());
        let expression = environment.compile_expression(source).map_err(|error| {
            Diagnostic::new(format!("this is not an expression: {}", describe(&error)))
                .help("write it with no braces, as in: prices | map(\"number\") | min")
        })?;

        let is_function = |name: &String| environment.globals().any(|(global, _)| global == name);
        let names = expression.undeclared_variables(false).into_iter();
        Ok(Self {
            source: source.to_owned(),
            names: names.filter(|name| !is_function(name)).sorted().collect(),
        })
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}
