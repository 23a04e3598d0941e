//! Writes templates as JavaScript expressions.
//!
//! A template's own text stays as it is, and each value is escaped for the place where it lands.

use std::collections::HashSet;

use indexmap::IndexSet;
use itertools::Itertools;
use serde_json::Value;

use super::javascript::{escape_for_template_literal, member, object, quote};
use crate::template::{Bindings, Expr, Template, TemplatePart, days_from_today};

/// The letters after `%` in a date's format that the helper `formatDate` knows.
const SUPPORTED_DATE_SPECIFIERS: &str = "YymdBbAa";

/// How the values in a template are escaped, which depends on what the template is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escape {
    None,
    Url,
    Form,
    Json,
    Pattern,
    Css,
    JsonPointer,
}

/// Writes expressions, and knows what each name means at this point of the route.
#[derive(Default)]
pub struct ExpressionWriter<'a> {
    pub inputs: HashSet<&'a str>,

    /// The outputs of the steps that have been written so far.
    pub outputs: HashSet<&'a str>,

    /// The inputs that `use` gave to the route that the present step comes from.
    pub bindings: Option<&'a Bindings>,

    /// Whether the locator that is being written may match nothing, and so is not waited for.
    pub looks_once: bool,

    /// What could not be carried over so far, without repeats.
    pub left_out: IndexSet<String>,
}

impl ExpressionWriter<'_> {
    /// Notes something that the test does not carry over.
    pub fn leave_out(&mut self, description: impl Into<String>) {
        self.left_out.insert(description.into());
    }

    /// Returns an expression for plain text, in which nothing is escaped.
    pub fn text(&mut self, template: &Template) -> String {
        self.escaped(template, Escape::None)
    }

    /// Returns an expression for a regular expression.
    pub fn pattern(&mut self, source: &Template) -> String {
        format!("pattern({})", self.escaped(source, Escape::Pattern))
    }

    /// Returns an expression for a string, with the template's values escaped.
    pub fn escaped(&mut self, template: &Template, escape: Escape) -> String {
        if template.is_literal() {
            return quote(&template.with_placeholder(""));
        }

        let mut content = String::new();
        for (index, part) in template.parts().iter().enumerate() {
            match part {
                TemplatePart::Text(text) => content.push_str(&escape_for_template_literal(text)),
                TemplatePart::Value(expr) => {
                    let mut value = self.value(expr);

                    // A value at the start of a URL is itself a URL, or the first part of one.
                    let starts_url = index == 0 && escape == Escape::Url;
                    if !starts_url {
                        value = escape.apply(value);
                    }

                    // A value on its own needs no template literal, unless it is an output. That
                    // may be a number or a list, and must become text.
                    if template.parts().len() == 1 && !value.starts_with("outputs") {
                        return value;
                    }
                    content.push_str(&format!("${{{value}}}"));
                }
            }
        }
        format!("`{content}`")
    }

    /// Returns an expression for JSON data whose strings are templates.
    pub fn data(&mut self, data: &Value) -> String {
        match data {
            Value::String(text) => self.text(&text.parse().unwrap_or_default()),
            Value::Array(items) => {
                let items = items.iter().map(|item| self.data(item)).join(", ");
                format!("[{items}]")
            }
            Value::Object(fields) => {
                object(fields.iter().map(|(name, value)| (name, self.data(value))))
            }
            other => other.to_string(),
        }
    }

    /// Returns an expression for the input, output or named date that `name` means at this point.
    pub fn name(&mut self, name: &str) -> String {
        if let Some(bindings) = self.bindings {
            // What `use` gave is written in the names of the route that has the `use`.
            self.bindings = bindings.outer.as_deref();
            let value = match bindings.inputs.get(name) {
                Some(template) => self.text(template),
                None => self.name(name),
            };
            self.bindings = Some(bindings);
            return value;
        }

        if self.outputs.contains(name) {
            return member("outputs", name);
        }
        if !self.inputs.contains(name)
            && let Some(days) = days_from_today(name)
        {
            return format!("inDays({days})");
        }
        member("inputs", name)
    }

    fn value(&mut self, expr: &Expr) -> String {
        match expr {
            Expr::Name(name) => self.name(name),
            Expr::Secret(name) | Expr::Env(name) => format!("env({})", quote(name)),
            Expr::Totp(name) => {
                let variable = format!("{name}_CODE");
                self.leave_out(format!(
                    "one-time codes: the test takes a current one from {variable}"
                ));
                format!("env({})", quote(&variable))
            }
            Expr::RunId => "runId()".into(),
            Expr::Next(weekday) => format!("nextWeekday({})", weekday.num_days_from_sunday()),
            Expr::InDays(days) => format!("inDays({days})"),
            Expr::Date(date, format) => {
                if !is_supported_date_format(format) {
                    self.leave_out(format!("part of the date format {format}"));
                }
                format!("formatDate({}, {})", self.value(date), quote(format))
            }
        }
    }
}

impl Escape {
    /// Wraps the expression `value` in a call that escapes it.
    fn apply(self, value: String) -> String {
        let function = match self {
            Self::None => return value,
            Self::Url | Self::Form => "encodeURIComponent",
            Self::Json => "inJson",
            Self::Pattern => "inPattern",
            Self::Css => "inCss",
            Self::JsonPointer => "inPointer",
        };
        format!("{function}({value})")
    }
}

fn is_supported_date_format(format: &str) -> bool {
    format.split('%').skip(1).all(|after_percent| {
        let specifier = after_percent.trim_start_matches('-');
        specifier.starts_with(|letter| SUPPORTED_DATE_SPECIFIERS.contains(letter))
    })
}
