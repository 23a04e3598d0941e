//! Writes a new skill's first `check.yaml`. It is marked as a draft until a person has read it.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use minijinja::value::Serde;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::diagnostic::{Diagnostic, Source};
use crate::skills::contract::Contract;
use crate::skills::files::SkillSources;
use crate::skills::yaml_text::yaml_string;
use crate::template::{Template, document_environment};

const CONTRACT_TEMPLATE: &str = include_str!("contract_draft.yaml.j2");

/// The content of a contract that is yet to be written. Most fields become the key of the same
/// name in a [`Contract`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ContractDraft {
    pub goal: String,

    /// The site's URL, which may be a template.
    pub site: Option<String>,

    /// The inputs, whose values are literal text.
    pub inputs: IndexMap<String, String>,

    pub secrets: Vec<String>,
    pub session: Option<String>,

    /// Texts that the final page must show. They may be templates.
    pub see: Vec<String>,

    /// Outputs that must exist and not be empty.
    pub outputs: Vec<String>,

    /// Rules that outputs must meet.
    pub checks: Vec<OutputCheck>,

    /// Literal text that the final URL must contain.
    pub url: Option<String>,

    pub hosts: IndexSet<String>,
    pub tags: Vec<String>,
    pub viewport: Option<String>,
    pub schema: Option<Value>,
    pub forbid: Vec<String>,

    /// Whether the author chose the expectations and saw them hold. If so, the contract is written
    /// without `draft: true`.
    pub is_settled: bool,
}

/// An expectation about an output, such as that `price` `matches` a pattern.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OutputCheck {
    pub output: String,

    /// The rule's key in a contract, such as `matches` or `equals`.
    pub rule: String,

    pub value: String,
}

impl ContractDraft {
    /// Returns the text of `check.yaml`.
    pub fn to_yaml(&self) -> String {
        let schema_text = match &self.schema {
            Some(schema) => serde_saphyr::to_string(schema).expect("JSON is YAML"),
            None => String::new(),
        };

        let mut environment = document_environment();
        environment.add_filter("yaml", |text: &str| yaml_string(text));
        environment.add_filter("literal", |text: &str| Template::literal(text).to_string());
        environment.add_global("schema_text", schema_text);
        environment
            .render_str(CONTRACT_TEMPLATE, Serde(self))
            .expect("the built-in template renders")
    }

    /// Returns `files` with this as their contract.
    pub fn apply_to(&self, files: SkillSources) -> Result<Arc<SkillSources>, Diagnostic> {
        let source = Source::new(files.path_of("check.yaml"), self.to_yaml());
        let contract = Contract::parse(&source)?;

        Ok(Arc::new(SkillSources {
            contract: Arc::new(contract),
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
        let draft = ContractDraft {
            goal: "Find: a price # today\nand more \u{7f}\u{92}\u{ffff}".into(),
            site: Some("{{ env.SHOP }}".into()),
            inputs: IndexMap::from([
                ("code".to_owned(), "007".to_owned()),
                ("note".to_owned(), "{{ secret.X }}".to_owned()),
            ]),
            see: vec!["no".into()],
            outputs: vec!["price".into()],
            ..ContractDraft::default()
        };

        let no_files = SkillSources::parse("new", None, None).unwrap();
        let contract = &draft.apply_to(no_files).unwrap().contract;
        let inputs: Vec<String> = contract
            .inputs
            .values()
            .map(|value| value.with_placeholder(""))
            .collect();

        assert_eq!(contract.goal, draft.goal);
        assert_eq!(inputs, ["007", "{{ secret.X }}"]);
        assert_eq!(contract.expect.len(), 2);
        assert!(contract.draft);
    }
}
