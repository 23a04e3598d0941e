//! A first contract, from what a person typed, recorded or brought. It is a draft until they have read it.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use minijinja::value::Serde;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Contract, Files, scalar_text};
use crate::diagnostic::{Diagnostic, Source};
use crate::template::{Template, documents};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Sketch {
    pub goal: String,
    /// It may be a template, as may the texts to see.
    pub site: Option<String>,
    pub inputs: IndexMap<String, String>,
    pub secrets: Vec<String>,
    pub session: Option<String>,
    pub see: Vec<String>,
    pub outputs: Vec<String>,
    pub checks: Vec<OutputCheck>,
    /// What the last address must contain.
    pub url: Option<String>,
    pub hosts: IndexSet<String>,
    pub tags: Vec<String>,
    pub viewport: Option<String>,
    pub schema: Option<Value>,
    pub forbid: Vec<String>,
    /// Its author chose what it expects and saw that hold, so it is no draft.
    pub is_settled: bool,
}

/// Such as `price`, `matches` and a pattern.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OutputCheck {
    pub output: String,
    pub rule: String,
    pub value: String,
}

impl Sketch {
    /// The text of `check.yaml`.
    pub fn text(&self) -> String {
        let mut templates = documents();
        templates.add_filter("yaml", |text: &str| scalar_text(text));
        let schema = self
            .schema
            .as_ref()
            .map(|schema| serde_saphyr::to_string(schema).expect("JSON is YAML"));
        templates.add_global("schema_text", schema.unwrap_or_default());
        templates.add_filter("literal", |text: &str| Template::literal(text).to_string());
        templates
            .render_str(include_str!("sketch.yaml.j2"), Serde(self))
            .expect("the built-in template renders")
    }

    /// `files` with this as their contract.
    pub fn over(&self, files: Files) -> Result<Arc<Files>, Diagnostic> {
        let source = Source::new(files.path_of("check.yaml"), self.text());
        Ok(Arc::new(Files {
            contract: Arc::new(Contract::parse(&source)?),
            contract_source: Some(source),
            ..files
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_was_typed_is_read_back_as_it_was() {
        let sketch = Sketch {
            goal: "Find: a price # today\nand more \u{7f}\u{92}\u{ffff}".into(),
            site: Some("{{ env.SHOP }}".into()),
            inputs: [
                ("code".to_owned(), "007".to_owned()),
                ("note".to_owned(), "{{ secret.X }}".to_owned()),
            ]
            .into(),
            see: vec!["no".into()],
            outputs: vec!["price".into()],
            ..Sketch::default()
        };
        let files = sketch
            .over(Files::parse("new", None, None).unwrap())
            .unwrap();
        let inputs: Vec<String> = files
            .contract
            .inputs
            .values()
            .map(|value| value.outline(""))
            .collect();
        assert_eq!(
            (&files.contract.goal, inputs),
            (&sketch.goal, vec!["007".into(), "{{ secret.X }}".into()])
        );
        assert_eq!(
            (files.contract.expect.len(), files.contract.draft),
            (2, true)
        );
    }
}
