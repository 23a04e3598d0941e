//! Templates as JavaScript expressions. Text stays text, and a value is escaped where it lands.

use std::collections::HashSet;

use indexmap::IndexSet;
use serde_json::Value;

use crate::template::{Bindings, Expr, Part, Template};

/// The parts of a date's format that `formatDate` knows.
const DATE_PARTS: &str = "YymdBbAa";

/// Where a text goes, which decides how its values are escaped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Text,
    Address,
    Form,
    Json,
    Pattern,
    Css,
    Pointer,
}

#[derive(Default)]
pub struct Writer<'a> {
    pub inputs: HashSet<&'a str>,
    /// Those that the steps so far give.
    pub outputs: HashSet<&'a str>,
    pub bindings: Option<&'a Bindings>,
    /// The last step that acted accepts a dialog, and the next must not.
    pub is_accepting: bool,
    pub left_out: IndexSet<String>,
    /// `see` must not count text that the route typed and the site never got.
    pub watches_typing: bool,
}

pub fn quote(text: &str) -> String {
    Value::from(text).to_string()
}

/// Such as `outputs.price`.
pub fn member(object: &str, name: &str) -> String {
    let is_plain = name.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
    if is_plain {
        format!("{object}.{name}")
    } else {
        format!("{object}[{}]", quote(name))
    }
}

pub fn object(fields: impl IntoIterator<Item = (impl AsRef<str>, String)>) -> String {
    let key = |name: &str| {
        if name.chars().all(|c| c.is_ascii_alphabetic()) {
            name.to_owned()
        } else {
            quote(name)
        }
    };
    let fields: Vec<String> = fields
        .into_iter()
        .map(|(name, value)| format!("{}: {value}", key(name.as_ref())))
        .collect();
    format!("{{ {} }}", fields.join(", "))
}

impl Writer<'_> {
    pub fn text(&mut self, template: &Template) -> String {
        self.within(template, Place::Text)
    }

    pub fn within(&mut self, template: &Template, place: Place) -> String {
        if template.is_literal() {
            return quote(&template.outline(""));
        }
        let mut pieces = Vec::new();
        for (at, part) in template.parts().iter().enumerate() {
            pieces.push(match part {
                Part::Text(text) => {
                    let quoted = quote(text);
                    quoted[1..quoted.len() - 1]
                        .replace("\\\"", "\"")
                        .replace('`', r"\`")
                        .replace("${", r"\${")
                }
                Part::Value(expr) => {
                    let value = escaped(
                        self.value(expr),
                        if (at, place) == (0, Place::Address) {
                            Place::Text
                        } else {
                            place
                        },
                    );
                    // An output may be a number or a list, and must become text.
                    if template.parts().len() == 1 && !value.starts_with("outputs") {
                        return value;
                    }
                    format!("${{{value}}}")
                }
            });
        }
        format!("`{}`", pieces.concat())
    }

    /// Data whose strings are templates.
    pub fn data(&mut self, data: &Value) -> String {
        match data {
            Value::String(text) => self.text(&text.parse().unwrap_or_default()),
            Value::Array(items) => {
                format!(
                    "[{}]",
                    Vec::from_iter(items.iter().map(|item| self.data(item))).join(", ")
                )
            }
            Value::Object(fields) => {
                object(fields.iter().map(|(name, value)| (name, self.data(value))))
            }
            other => other.to_string(),
        }
    }

    pub fn value(&mut self, expr: &Expr) -> String {
        match expr {
            Expr::Name(name) => self.name(name),
            Expr::Secret(name) | Expr::Env(name) => format!("env({})", quote(name)),
            Expr::Totp(name) => {
                self.left_out.insert(format!(
                    "one-time codes: the test takes a current one from {name}_CODE"
                ));
                format!("env({})", quote(&format!("{name}_CODE")))
            }
            Expr::RunId => "runId()".into(),
            Expr::Next(day) => format!("nextWeekday({})", day.num_days_from_sunday()),
            Expr::InDays(days) => format!("inDays({days})"),
            Expr::Date(date, format) => {
                if !format.split('%').skip(1).all(|rest| {
                    rest.trim_start_matches('-')
                        .starts_with(|c| DATE_PARTS.contains(c))
                }) {
                    self.left_out
                        .insert(format!("part of the date format {format}"));
                }
                format!("formatDate({}, {})", self.value(date), quote(format))
            }
        }
    }

    fn name(&mut self, name: &str) -> String {
        if let Some(bindings) = self.bindings {
            self.bindings = bindings.outer.as_deref();
            let value = match bindings.inputs.get(name) {
                Some(template) => self.text(template),
                None => self.name(name),
            };
            self.bindings = Some(bindings);
            return value;
        }
        match crate::template::named_offset(name) {
            _ if self.outputs.contains(name) => member("outputs", name),
            Some(days) if !self.inputs.contains(name) => format!("inDays({days})"),
            _ => member("inputs", name),
        }
    }
}

fn escaped(value: String, place: Place) -> String {
    match place {
        Place::Text => value,
        Place::Address | Place::Form => format!("encodeURIComponent({value})"),
        Place::Json => format!("inJson({value})"),
        Place::Pattern => format!("inPattern({value})"),
        Place::Css => format!("inCss({value})"),
        Place::Pointer => format!("inPointer({value})"),
    }
}
