//! From a tool call to a route step: a ref becomes a lasting target, and this run's values become templates.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::attempt::Setback;
use super::doer::Doer;
use crate::browser::Handle;
use crate::diagnostic::Source;
use crate::locator::generator::{Use, name_anew, templated, values_of};
use crate::locator::similarity::mentions;
use crate::locator::syntax::Target;
use crate::model::Call;
use crate::skills::{Action, Read, Route, Step};
use crate::template::{Expr, Part, Template, escape};

/// The argument of a tool that is its step's own value.
const MAIN: [&str; 7] = ["target", "url", "direction", "text", "key", "name", "skill"];

impl Doer<'_, '_> {
    pub(super) async fn phrase(&mut self, call: &Call) -> Result<Step, Setback> {
        self.execution.scope.bindings = self
            .planned(Action::Open(Template::default()).into())
            .bindings;
        let arguments = call.arguments.as_ref().map_err(String::as_str)?;
        let purpose = match (call.tool.as_str(), arguments.get("all")) {
            ("read", Some(Value::Bool(true))) => Use::ReadAll,
            ("read", _) => Use::Read,
            _ => Use::Act,
        };
        let mut keys = Map::new();
        for (key, value) in arguments {
            let value = match (key.as_str(), value) {
                ("target" | "to", Value::String(text)) => {
                    self.target(text, purpose).await?.to_string().into()
                }
                ("url", Value::String(text)) => self.address(text)?.to_string().into(),
                ("with" | "text" | "body" | "inputs", value) => self.with_templates(value)?,
                _ => value.clone(),
            };
            keys.insert(
                if MAIN.contains(&key.as_str()) {
                    call.tool.clone()
                } else {
                    key.clone()
                },
                value,
            );
        }
        let step = Route::parse(Source::new("", json!({"steps": [keys]}).to_string()))?
            .steps
            .remove(0)
            .step;
        self.check_secrets(&step)?;
        Ok(step)
    }

    /// The one element that a ref or a written target means.
    pub(super) async fn handle(&self, text: &str) -> Result<Handle, Setback> {
        if let Some(handle) = self.view.referred(text) {
            return Ok(handle?);
        }
        let found = self.execution.find(&text.parse()?).await?;
        let count = found.len();
        <[Handle; 1]>::try_from(found)
            .map(|[only]| only)
            .map_err(|_| format!("It matches {count} elements.").into())
    }

    async fn target(&self, text: &str, purpose: Use) -> Result<Target, Setback> {
        match self.view.referred(text) {
            Some(handle) => self.name(&handle?, purpose).await,
            None => Ok(text
                .parse::<Target>()?
                .map_names(|name| templated(name, &self.values()))),
        }
    }

    pub(super) async fn name(&self, handle: &Handle, purpose: Use) -> Result<Target, Setback> {
        let target = name_anew(self.execution, handle, &handle.describe().await?, purpose).await;
        target.ok_or_else(|| "No lasting target was found for that ref. Write one.".into())
    }

    /// As a path if it is on the site. A value in it may have been escaped either way.
    fn address(&self, text: &str) -> Result<Template, Setback> {
        let origin = self
            .execution
            .site
            .base()
            .map(|base| base.origin().ascii_serialization() + "/");
        let path = origin.and_then(|origin| Some(format!("/{}", text.strip_prefix(&origin)?)));
        let escaped = self.values().into_iter().flat_map(|(value, expr)| {
            let form = escape::form("", &value);
            [form.replace("%20", "+"), form, value].map(|text| (text, expr.clone()))
        });
        Ok(templated_address(
            &path.as_deref().unwrap_or(text).parse()?,
            &escaped.collect(),
        ))
    }

    fn with_templates(&self, value: &Value) -> Result<Value, Setback> {
        Ok(match value {
            Value::String(text) => templated(&text.parse()?, &self.values()).to_string().into(),
            Value::Object(fields) => {
                let fields = fields
                    .iter()
                    .map(|(name, value)| Ok((name.clone(), self.with_templates(value)?)));
                Value::Object(fields.collect::<Result<_, Setback>>()?)
            }
            other => other.clone(),
        })
    }

    pub(super) fn values(&self) -> IndexMap<String, Expr> {
        values_of(&self.execution.scope)
    }

    /// The vault has every secret of the workspace. A step gets its own skill's, and never in an address or a target.
    fn check_secrets(&self, step: &Step) -> Result<(), Setback> {
        let (skill, scope) = (self.execution.skill, &self.execution.scope);
        for template in step.action.templates() {
            let is_declared = |name: &str| {
                skill
                    .secrets()
                    .any(|(_, declared)| declared.as_str() == name)
            };

            if !template.secrets().all(is_declared)
                || template.values().any(|expr| matches!(expr, Expr::Env(_)))
            {
                return Err("That is not one of this skill's secrets.".into());
            } else if !step.action.enters(&template) && scope.holds_secret(&template) {
                return Err("A secret can only be typed into its field.".into());
            }
        }
        Ok(())
    }
}

/// A whole segment or parameter is put back however short it is.
fn templated_address(address: &Template, values: &IndexMap<String, Expr>) -> Template {
    address.expand_text(|text| {
        let pieces = text
            .split_inclusive(['/', '?', '=', '&', '#'])
            .flat_map(|piece| {
                let (word, mark) =
                    piece.split_at(piece.trim_end_matches(['/', '?', '=', '&', '#']).len());
                let word = Template::literal(word);
                let word = if mark == "=" {
                    word
                } else {
                    templated(&word, values)
                };
                [word.parts(), &[Part::Text(mark.into())]].concat()
            });
        pieces.collect()
    })
}

/// A read that names its own value could never read another.
pub(super) fn holds_value(read: &Read, value: &Value) -> Result<(), &'static str> {
    let value = value
        .as_str()
        .or_else(|| value.get(0)?.as_str())
        .unwrap_or_default();
    let names = read.target.parts.iter().filter(|part| !part.is_selector());
    let names = names.flat_map(|part| {
        part.name
            .iter()
            .chain(part.filters.iter().map(|(_, words)| words))
    });
    let templates = names
        .map(|words| words.template())
        .chain(read.pattern.iter().map(|pattern| &pattern.0));
    // Without escapes, and without the counts of a pattern such as `\d{2}`.
    let syntax =
        regex::Regex::new(r"\\[dwsDWSb]|\\|\{\d+,?\d*\}|\[[^\]]*\]").expect("a fixed pattern");
    let mut texts =
        templates.map(|template| syntax.replace_all(&template.outline(" "), "").into_owned());
    match () {
        () if value.is_empty() => Err("It is empty. Read another element, or wait for the value."),
        () if texts.any(|text| mentions(&text, value)) => {
            Err("That finds the value by its own text. Use its ref, or what stands beside it.")
        }
        () => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values() -> IndexMap<String, Expr> {
        [
            ("Tea Pot", "product"),
            ("Tea+Pot", "product"),
            ("2", "count"),
        ]
        .map(|(text, name)| (text.into(), Expr::Name(name.into())))
        .into()
    }

    #[test]
    fn values_of_this_run_become_templates() {
        let text = |text: &str| templated(&text.parse().unwrap(), &values()).to_string();
        assert_eq!(text("2"), "{{ count }}");
        assert_eq!(
            text("2 of the Tea Pot, {{ name }}"),
            "2 of the {{ product }}, {{ name }}"
        );
        assert_eq!(text("Tea Pots"), "Tea Pots");
        let address = templated_address(&"/v2/find?q=Tea+Pot&2=x&n=2".parse().unwrap(), &values());
        assert_eq!(
            address.to_string(),
            "/v2/find?q={{ product }}&2=x&n={{ count }}"
        );
    }

    #[test]
    fn a_read_may_not_name_its_own_value() {
        let cases = [
            (r#"text "$4.25""#, None, "$4.25", false),
            (r"text /\$4\.25/", None, "$4.25", false),
            ("status", Some(r"(12) left"), "12", false),
            ("status", None, "", false),
            ("status", Some(r"(\d{2}) left"), "2", true),
            (r#"css "td:nth-child(2)""#, None, "2", true),
            (r#"text "{{ count }}""#, None, "2", true),
        ];
        for (target, pattern, value, is_fit) in cases {
            let pattern =
                pattern.map(|pattern| crate::template::Pattern(Template::literal(pattern)));
            let read = Read {
                target: target.parse().unwrap(),
                output: "x".into(),
                attribute: None,
                pattern,
                all: false,
            };
            assert_eq!(
                holds_value(&read, &value.into()).is_ok(),
                is_fit,
                "{target}"
            );
        }
    }
}
