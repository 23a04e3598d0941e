//! From a tool call to a route step: a ref becomes a lasting target, and this run's values become templates.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::attempt::Setback;
use super::doer::Doer;
use crate::browser::{Element, Handle};
use crate::diagnostic::Source;
use crate::model::Call;
use crate::naming::text::{mentions, same};
use crate::naming::{Namer, Use, put_back};
use crate::skills::{Action, Read, Route, Step, Target};
use crate::template::{Expr, Part, Template, escape};

/// The argument of a tool that is its step's own value.
const MAIN: [&str; 7] = ["target", "url", "direction", "text", "key", "name", "skill"];
/// A shorter value turns up by chance, so it is put back only where it is the whole text.
const SHORTEST_PART: usize = 3;

impl Doer<'_, '_> {
    pub(super) async fn phrase(&mut self, call: &Call) -> Result<Step, Setback> {
        self.execution.scope.bindings = self.planned(Action::Open(Template::default()).into()).bindings;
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
            keys.insert(if MAIN.contains(&key.as_str()) { call.tool.clone() } else { key.clone() }, value);
        }
        let step = Route::parse(Source::new("", json!({"steps": [keys]}).to_string()))?.steps.remove(0).step;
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
            None => Ok(text.parse::<Target>()?.map_names(|name| templated(name, &self.values()))),
        }
    }

    /// It holds each value that singles the element out: first those of its row, then those in its own words.
    pub(super) async fn name(&self, handle: &Handle, purpose: Use) -> Result<Target, Setback> {
        let element = handle.describe().await?;
        let shown_in = |pieces: &[&String]| {
            let is_shown = |value: &String| {
                pieces.iter().any(|piece| {
                    same(piece, value) || (value.len() >= SHORTEST_PART && mentions(piece, value))
                })
            };
            self.values().into_iter().filter(|(value, _)| is_shown(value)).collect::<IndexMap<_, _>>()
        };
        let own: Vec<&String> =
            [&element.name, &element.text].into_iter().filter(|_| purpose == Use::Act).collect();
        let is_one_of_many = purpose != Use::ReadAll && !element.editable;
        let row = element.record.iter().filter(|piece| is_one_of_many && **piece != element.text);
        let (in_own, in_row) = (shown_in(&own), shown_in(&row.collect::<Vec<_>>()));
        let mut choices = vec![if in_own.is_empty() { in_row } else { in_own }, IndexMap::new()];
        choices.dedup();
        let namers = choices.into_iter().map(|required| Namer {
            execution: self.execution,
            purpose,
            old: None,
            required,
            known_as: "",
        });
        let namers: Vec<Namer> = namers.collect();
        for namer in &namers {
            let mut targets = namer.targets(handle, &element).await;
            let best = if purpose == Use::ReadAll {
                self.most_alike(targets, &element).await
            } else {
                targets.pop()
            };
            if let Some(target) = best {
                return Ok(target);
            }
        }
        for namer in namers.iter().filter(|_| purpose != Use::ReadAll) {
            if let Some(target) = namer.by_position(handle, &element).await {
                return Ok(target);
            }
        }
        Err("No lasting target was found for that ref. Write one.".into())
    }

    /// The first target that gives a list of things like this one: in the same column, or at the same place in their items.
    async fn most_alike(&self, targets: Vec<Target>, element: &Element) -> Option<Target> {
        const SAMPLE: usize = 12;
        let kind = |element: &Element| {
            (
                element.path.replace(|c: char| c.is_ascii_digit(), ""),
                element.in_column.then(|| element.caption.clone()),
            )
        };
        let mut lone = None;
        for target in targets {
            let found = self.execution.find(&target).await.ok()?;
            let sample = found.iter().take(SAMPLE).chain(found.last()).map(Handle::describe);
            if futures::future::try_join_all(sample)
                .await
                .ok()?
                .iter()
                .all(|other| kind(other) == kind(element))
            {
                if found.len() > 1 {
                    return Some(target);
                }
                lone.get_or_insert(target);
            }
        }
        lone
    }

    /// As a path if it is on the site. A value in it may have been escaped either way.
    fn address(&self, text: &str) -> Result<Template, Setback> {
        let origin = self.execution.site.base().map(|base| base.origin().ascii_serialization() + "/");
        let path = origin.and_then(|origin| Some(format!("/{}", text.strip_prefix(&origin)?)));
        let escaped = self.values().into_iter().flat_map(|(value, expr)| {
            let form = escape::form("", &value);
            [form.replace("%20", "+"), form, value].map(|text| (text, expr.clone()))
        });
        Ok(templated_address(&path.as_deref().unwrap_or(text).parse()?, &escaped.collect()))
    }

    fn with_templates(&self, value: &Value) -> Result<Value, Setback> {
        Ok(match value {
            Value::String(text) => templated(&text.parse()?, &self.values()).to_string().into(),
            Value::Object(fields) => {
                let fields =
                    fields.iter().map(|(name, value)| Ok((name.clone(), self.with_templates(value)?)));
                Value::Object(fields.collect::<Result<_, Setback>>()?)
            }
            other => other.clone(),
        })
    }

    /// What belongs to this run, by its text. An input comes before a date or an output that equals it.
    pub(super) fn values(&self) -> IndexMap<String, Expr> {
        let scope = &self.execution.scope;
        let named = scope.named_values().into_iter().map(|(name, value)| (value, Expr::Name(name)));
        let others = [Expr::RunId, Expr::Name("today".into()), Expr::Name("tomorrow".into())];
        let others = others
            .into_iter()
            .filter_map(|expr| Some((scope.text(&Template::from(expr.clone())).ok()?, expr)));
        let mut values = IndexMap::new();
        for (text, expr) in named.chain(others).filter(|(text, _)| !text.trim().is_empty()) {
            values.entry(text).or_insert(expr);
        }
        values
    }

    /// The vault has every secret of the workspace. A step gets its own skill's, and never in an address or a target.
    fn check_secrets(&self, step: &Step) -> Result<(), Setback> {
        let (skill, scope) = (self.execution.skill, &self.execution.scope);
        for template in step.action.templates() {
            let is_declared = |name: &str| skill.secrets().any(|(_, declared)| declared.as_str() == name);
            let is_entered = match &step.action {
                Action::Fill(_, value) | Action::Type(value) => *value == template,
                Action::Request(request) => request.url != template,
                _ => false,
            };
            if !template.secrets().all(is_declared)
                || template.values().any(|expr| matches!(expr, Expr::Env(_)))
            {
                return Err("That is not one of this skill's secrets.".into());
            } else if !is_entered && scope.holds_secret(&template) {
                return Err("A secret can only be typed into its field.".into());
            }
        }
        Ok(())
    }
}

fn templated(template: &Template, values: &IndexMap<String, Expr>) -> Template {
    let whole = template.outline("");
    if let Some(expr) = values.get(&whole).filter(|_| template.is_literal()) {
        return expr.clone().into();
    }
    let long = values.iter().filter(|(value, _)| value.len() >= SHORTEST_PART);
    let long = long.map(|(value, expr)| (value.clone(), expr.clone())).collect();
    template.expand_text(|text| put_back(text, &long))
}

/// A whole segment or parameter is put back however short it is.
fn templated_address(address: &Template, values: &IndexMap<String, Expr>) -> Template {
    address.expand_text(|text| {
        let pieces = text.split_inclusive(['/', '?', '=', '&', '#']).flat_map(|piece| {
            let (word, mark) = piece.split_at(piece.trim_end_matches(['/', '?', '=', '&', '#']).len());
            let word = Template::literal(word);
            let word = if mark == "=" { word } else { templated(&word, values) };
            [word.parts(), &[Part::Text(mark.into())]].concat()
        });
        pieces.collect()
    })
}

/// A read that names its own value could never read another.
pub(super) fn holds_value(read: &Read, value: &Value) -> Result<(), &'static str> {
    let value = value.as_str().or_else(|| value.get(0)?.as_str()).unwrap_or_default();
    let names = read.target.parts.iter().filter(|part| !part.is_selector());
    let names = names.flat_map(|part| part.name.iter().chain(part.filters.iter().map(|(_, words)| words)));
    let templates = names.map(|words| words.template()).chain(read.pattern.iter().map(|pattern| &pattern.0));
    // Without escapes, and without the counts of a pattern such as `\d{2}`.
    let syntax = regex::Regex::new(r"\\[dwsDWSb]|\\|\{\d+,?\d*\}|\[[^\]]*\]").expect("a fixed pattern");
    let mut texts = templates.map(|template| syntax.replace_all(&template.outline(" "), "").into_owned());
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
        [("Tea Pot", "product"), ("Tea+Pot", "product"), ("2", "count")]
            .map(|(text, name)| (text.into(), Expr::Name(name.into())))
            .into()
    }

    #[test]
    fn values_of_this_run_become_templates() {
        let text = |text: &str| templated(&text.parse().unwrap(), &values()).to_string();
        assert_eq!(text("2"), "{{ count }}");
        assert_eq!(text("2 of the Tea Pot, {{ name }}"), "2 of the {{ product }}, {{ name }}");
        assert_eq!(text("Tea Pots"), "Tea Pots");
        let address = templated_address(&"/v2/find?q=Tea+Pot&2=x&n=2".parse().unwrap(), &values());
        assert_eq!(address.to_string(), "/v2/find?q={{ product }}&2=x&n={{ count }}");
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
            let pattern = pattern.map(|pattern| crate::skills::Pattern(Template::literal(pattern)));
            let read = Read {
                target: target.parse().unwrap(),
                output: "x".into(),
                attribute: None,
                pattern,
                all: false,
            };
            assert_eq!(holds_value(&read, &value.into()).is_ok(), is_fit, "{target}");
        }
    }
}
