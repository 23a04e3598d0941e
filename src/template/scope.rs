//! Renders templates, by holding the values that their names stand for.

use std::collections::HashMap;
use std::sync::Arc;

use chrono::NaiveDate;
use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::bindings::Bindings;
use super::dates;
use super::escape::{self, Escape};
use super::expr::Expr;
use super::numbers::DecimalMark;
use super::text::{Template, TemplatePart};
use crate::clock;
use crate::diagnostic::{Diagnostic, text_of};
use crate::secret::{Vault, holds_credential};

/// Everything that a template can refer to at one point of a run.
#[derive(Clone, Debug)]
pub struct Scope {
    vault: Arc<Vault>,
    today: NaiveDate,
    pub run_id: String,
    pub inputs: IndexMap<String, String>,

    /// The values of a test's own variables. A step can name one only through its bindings.
    pub variables: IndexMap<String, String>,

    /// What the steps so far have read.
    pub outputs: Map<String, Value>,

    /// How the page wrote numbers, for each output that was read from one.
    pub page_marks: HashMap<String, DecimalMark>,

    /// How the contract's locale writes numbers.
    pub locale_mark: DecimalMark,

    /// One-time codes by the names of their secrets. Each is generated just before the step that
    /// types it.
    pub codes: HashMap<String, String>,

    /// The inputs of the used route that the current step belongs to, if it belongs to one.
    pub bindings: Option<Arc<Bindings>>,
}

impl Scope {
    pub fn new(vault: Arc<Vault>, today: NaiveDate, run_id: String) -> Self {
        Self {
            vault,
            today,
            run_id,
            inputs: IndexMap::new(),
            variables: IndexMap::new(),
            outputs: Map::new(),
            page_marks: HashMap::new(),
            locale_mark: DecimalMark::Unknown,
            codes: HashMap::new(),
            bindings: None,
        }
    }

    /// Returns a scope for settings, which can use secrets and variables but belong to no run.
    pub fn for_settings(vault: Arc<Vault>) -> Self {
        Self::new(vault, clock::now().date_naive(), String::new())
    }

    pub fn today(&self) -> NaiveDate {
        self.today
    }

    /// Returns all the values that a run was given or has made up, by name.
    pub fn inputs_and_variables(&self) -> IndexMap<String, String> {
        let mut values = self.inputs.clone();
        values.extend(self.variables.clone());
        values
    }

    /// Renders `template` as plain text, with no escaping.
    pub fn text(&self, template: &Template) -> Result<String, Diagnostic> {
        self.render(template, escape::none)
    }

    /// Renders `template`, and passes each value through `escape`.
    pub fn render(&self, template: &Template, escape: Escape) -> Result<String, Diagnostic> {
        self.render_with(self.bindings.as_deref(), template, escape)
    }

    /// Returns whether `template` yields a secret or a one-time code, directly or through an input.
    pub fn holds_secret(&self, template: &Template) -> bool {
        if template.secrets().next().is_some() {
            return true;
        }
        if template.is_literal() {
            return false;
        }
        self.text(template)
            .is_ok_and(|text| holds_credential(&text))
    }

    /// Returns the decimal mark with which to read the texts in these inputs and outputs.
    pub fn decimal_mark_of(&self, names: &[String]) -> DecimalMark {
        let on_pages = names.iter().filter_map(|name| self.page_marks.get(name));
        match on_pages.copied().reduce(DecimalMark::and) {
            Some(on_pages) => on_pages.and(self.locale_mark),
            None => DecimalMark::Point,
        }
    }

    /// Returns the value of a name. Unlike a template, it leaves an output's lists and numbers as they are.
    pub fn value_of(&self, name: &str) -> Result<Value, Diagnostic> {
        let text = self.look_up(self.bindings.as_deref(), name)?;
        let output = self
            .outputs
            .get(name)
            .filter(|output| text_of(output) == text);
        Ok(output.cloned().unwrap_or(Value::String(text)))
    }

    /// Returns every input and output that the current step can name, with its value.
    pub fn named_values(&self) -> IndexMap<String, String> {
        let mut names = Vec::new();
        let mut next_bindings = self.bindings.as_deref();
        while let Some(bindings) = next_bindings {
            names.extend(bindings.inputs.keys());
            next_bindings = bindings.outer.as_deref();
        }
        names.extend(self.inputs.keys());
        names.extend(self.outputs.keys());

        let mut values = IndexMap::new();
        for name in names {
            if let Ok(value) = self.look_up(self.bindings.as_deref(), name) {
                values.insert(name.clone(), value);
            }
        }
        values
    }

    fn render_with(
        &self,
        bindings: Option<&Bindings>,
        template: &Template,
        escape: Escape,
    ) -> Result<String, Diagnostic> {
        let mut text = String::new();
        for part in template.parts() {
            match part {
                TemplatePart::Text(fixed) => text.push_str(fixed),
                TemplatePart::Value(expr) => {
                    let value = self.evaluate(bindings, expr)?;
                    text += &escape(&text, &value);
                }
            }
        }
        Ok(text)
    }

    fn evaluate(&self, bindings: Option<&Bindings>, expr: &Expr) -> Result<String, Diagnostic> {
        match expr {
            Expr::Name(name) => self.look_up(bindings, name),
            Expr::Secret(name) => Ok(self.vault.secret(name)?.expose().to_owned()),
            Expr::Env(name) => Ok(self.vault.variable(name)?),
            Expr::Totp(name) => self.codes.get(name).cloned().ok_or_else(|| {
                Diagnostic::new("a one-time code is drawn when a step needs it")
                    .help("write totp(…) in the step itself")
            }),
            Expr::RunId => Ok(self.run_id.clone()),
            Expr::Next(weekday) => Ok(dates::next_weekday(self.today, *weekday).to_string()),
            Expr::InDays(days) => Ok(dates::in_days(self.today, *days).to_string()),
            Expr::Date(date, format) => {
                let iso_date = self.evaluate(bindings, date)?;
                dates::reformat(&iso_date, format).ok_or_else(|| {
                    Diagnostic::new(format!("`{date}` cannot be written as the date {format}"))
                        .help("give a date as 2031-03-09, and a format with no time of day")
                })
            }
        }
    }

    /// Returns the value of `name`. Bindings come first, from the innermost outwards, then outputs,
    /// then inputs, and then the built-in dates.
    fn look_up(&self, bindings: Option<&Bindings>, name: &str) -> Result<String, Diagnostic> {
        if let Some(bindings) = bindings {
            let outer = bindings.outer.as_deref();
            return match bindings.inputs.get(name) {
                Some(template) => self.render_with(outer, template, escape::none),
                None => self.look_up(outer, name),
            };
        }

        if let Some(output) = self.outputs.get(name) {
            return Ok(text_of(output));
        }
        if let Some(input) = self.inputs.get(name).or(self.variables.get(name)) {
            return Ok(input.clone());
        }
        if let Some(days) = dates::days_from_today(name) {
            return Ok(dates::in_days(self.today, days).to_string());
        }

        let known = self.inputs.keys().chain(self.outputs.keys());
        let error = Diagnostic::new(format!("`{name}` has no value here"));
        Err(error.suggest(name, known.map(String::as_str)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns a scope in which today is a Saturday.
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
