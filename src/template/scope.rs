//! What the names in a template stand for.

use std::collections::HashMap;
use std::sync::Arc;

use chrono::NaiveDate;
use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::escape::{self, Escape};
use super::{Expr, Part, Template, dates};
use crate::diagnostic::{Diagnostic, text_of};
use crate::secret::{Vault, holds_credential};

/// The inputs that a `use` step gives to the route that it brings in.
#[derive(Debug, PartialEq, Eq)]
pub struct Bindings {
    pub inputs: IndexMap<String, Template>,
    /// The inputs that the step left out, which have the used skill's example values.
    pub examples: Vec<String>,
    pub outer: Option<Arc<Bindings>>,
}

impl Bindings {
    /// The first input through which `template` gets a used skill's example value.
    pub fn example_in(&self, template: &Template) -> Option<String> {
        template.names().find_map(|name| self.example_behind(name))
    }

    fn example_behind(&self, name: &str) -> Option<String> {
        if self.examples.iter().any(|example| example == name) {
            return Some(name.to_owned());
        }
        let outer = self.outer.as_ref()?;
        match self.inputs.get(name) {
            Some(given) => outer.example_in(given),
            None => outer.example_behind(name),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Scope {
    vault: Arc<Vault>,
    today: NaiveDate,
    pub run_id: String,
    pub inputs: IndexMap<String, String>,
    pub outputs: Map<String, Value>,
    /// One-time codes, drawn before the step that types them.
    pub codes: HashMap<String, String>,
    pub bindings: Option<Arc<Bindings>>,
}

impl Scope {
    pub fn new(vault: Arc<Vault>, today: NaiveDate, run_id: String) -> Self {
        let (inputs, outputs, codes) = Default::default();
        Self {
            vault,
            today,
            run_id,
            inputs,
            outputs,
            codes,
            bindings: None,
        }
    }

    /// For settings, which have secrets and variables but no run.
    pub fn of_settings(vault: Arc<Vault>) -> Self {
        Self::new(vault, crate::clock::now().date_naive(), String::new())
    }

    pub fn today(&self) -> NaiveDate {
        self.today
    }

    pub fn text(&self, template: &Template) -> Result<String, Diagnostic> {
        self.render(template, escape::none)
    }

    pub fn render(&self, template: &Template, escape: Escape) -> Result<String, Diagnostic> {
        self.render_under(self.bindings.as_deref(), template, escape)
    }

    /// Whether it gives a secret or a one-time code, by itself or through an input.
    pub fn holds_secret(&self, template: &Template) -> bool {
        template.secrets().next().is_some()
            || (!template.is_literal()
                && self
                    .text(template)
                    .is_ok_and(|text| holds_credential(&text)))
    }

    /// Every input and output that the current step can name, with its value.
    pub fn named_values(&self) -> IndexMap<String, String> {
        let bound = std::iter::successors(self.bindings.as_deref(), |bindings| {
            bindings.outer.as_deref()
        });
        let names = bound
            .flat_map(|bindings| bindings.inputs.keys())
            .chain(self.inputs.keys());
        let value = |name: &String| {
            Some((
                name.clone(),
                self.name(self.bindings.as_deref(), name).ok()?,
            ))
        };
        names.chain(self.outputs.keys()).filter_map(value).collect()
    }

    fn render_under(
        &self,
        bindings: Option<&Bindings>,
        template: &Template,
        escape: Escape,
    ) -> Result<String, Diagnostic> {
        let mut text = String::new();
        for part in template.parts() {
            match part {
                Part::Text(fixed) => text.push_str(fixed),
                Part::Value(expr) => text += &escape(&text, &self.value(bindings, expr)?),
            }
        }
        Ok(text)
    }

    fn value(&self, bindings: Option<&Bindings>, expr: &Expr) -> Result<String, Diagnostic> {
        match expr {
            Expr::Name(name) => self.name(bindings, name),
            Expr::Secret(name) => Ok(self.vault.secret(name)?.expose().to_owned()),
            Expr::Env(name) => Ok(self.vault.variable(name)?),
            Expr::Totp(name) => self.codes.get(name).cloned().ok_or_else(|| {
                Diagnostic::new("a one-time code is drawn when a step needs it")
                    .help("write totp(…) in the step itself")
            }),
            Expr::RunId => Ok(self.run_id.clone()),
            Expr::Next(day) => Ok(dates::next(self.today, *day).to_string()),
            Expr::InDays(days) => Ok(dates::in_days(self.today, *days).to_string()),
            Expr::Date(date, format) => dates::reformat(&self.value(bindings, date)?, format)
                .ok_or_else(|| {
                    Diagnostic::new(format!("`{date}` cannot be written as the date {format}"))
                        .help("give a date as 2031-03-09, and a format with no time of day")
                }),
        }
    }

    fn name(&self, bindings: Option<&Bindings>, name: &str) -> Result<String, Diagnostic> {
        if let Some(Bindings { inputs, outer, .. }) = bindings {
            return match inputs.get(name) {
                Some(template) => self.render_under(outer.as_deref(), template, escape::none),
                None => self.name(outer.as_deref(), name),
            };
        }
        let output = self.outputs.get(name).map(text_of);
        let date =
            || dates::named_offset(name).map(|days| dates::in_days(self.today, days).to_string());
        output
            .or_else(|| self.inputs.get(name).cloned())
            .or_else(date)
            .ok_or_else(|| {
                let known = self.inputs.keys().chain(self.outputs.keys());
                Diagnostic::new(format!("`{name}` has no value here"))
                    .suggest(name, known.map(String::as_str))
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On a Saturday.
    fn scope() -> Scope {
        Scope::new(Arc::default(), "2031-03-08".parse().unwrap(), "r1".into())
    }

    fn text(scope: &Scope, template: &str) -> String {
        scope.text(&template.parse().unwrap()).unwrap()
    }

    #[test]
    fn dates_count_from_today() {
        let dates = r#"{{ today }} {{ next("saturday") }} {{ next("sunday") }} {{ in_days(-8) | date("%d/%m") }}"#;
        assert_eq!(
            text(&scope(), dates),
            "2031-03-08 2031-03-15 2031-03-09 28/02"
        );
    }

    #[test]
    fn an_input_shadows_a_built_in_and_is_never_read_again() {
        let mut scope = scope();
        scope.inputs.insert("today".into(), "{{ run.id }}".into());
        assert_eq!(text(&scope, "{{ today }}"), "{{ run.id }}");
    }

    #[test]
    fn a_binding_is_written_in_the_callers_names() {
        let mut scope = scope();
        scope.inputs.insert("user".into(), "ada".into());
        let inputs = IndexMap::from([("user".to_owned(), "{{ user }}@shop".parse().unwrap())]);
        scope.bindings = Some(Arc::new(Bindings {
            inputs,
            examples: Vec::new(),
            outer: None,
        }));
        assert_eq!(text(&scope, "{{ user }}"), "ada@shop");
    }
}
