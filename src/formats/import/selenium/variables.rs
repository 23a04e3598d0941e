//! Tracks what each of a test's variables, written `${name}`, stands for in the skill.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::formats::import::steps::SkipReason;
use crate::skills::SkillBuilder;
use crate::template::{Expr, Template, TemplatePart};

static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([^{}]+)\}").expect("a fixed pattern"));

/// The variables as they are at one point of a test.
///
/// A test may store twice under one name. Each value is then an input or an output of its own.
#[derive(Default)]
pub struct Variables {
    values: HashMap<String, Template>,

    /// The inputs for variables that were used without being set. Another test, or a command that
    /// was skipped, would have set them.
    unset_inputs: Vec<String>,
}

/// Returns whether `text` may hold a variable.
pub fn has_variable(text: &str) -> bool {
    text.contains("${")
}

/// Returns the names of the variables in `text`.
pub fn variable_names(text: &str) -> impl Iterator<Item = String> {
    VARIABLE
        .captures_iter(text)
        .map(|found| found[1].to_owned())
}

impl Variables {
    pub fn set(&mut self, variable: &str, value: Template) {
        self.values.insert(variable.to_owned(), value);
    }

    pub fn unset_inputs(&self) -> &[String] {
        &self.unset_inputs
    }

    /// Returns the name of the input or output that a variable stands for, if it is just that.
    pub fn input_or_output(&self, variable: &str) -> Option<&str> {
        self.values.get(variable).and_then(sole_name)
    }

    /// Converts `text` to a template, with what each variable stands for in its place.
    pub fn template(&mut self, text: &str, builder: &mut SkillBuilder) -> Template {
        let mut parts = Vec::new();
        let mut converted_up_to = 0;
        for found in VARIABLE.captures_iter(text) {
            let variable = found.get_match();
            parts.push(TemplatePart::Text(
                text[converted_up_to..variable.start()].to_owned(),
            ));
            parts.extend_from_slice(self.resolve(&found[1], builder).parts());
            converted_up_to = variable.end();
        }

        parts.push(TemplatePart::Text(text[converted_up_to..].to_owned()));
        parts.into_iter().collect()
    }

    /// Returns `text` with the value of each input that has one. Other variables stay as they are.
    pub fn substitute_inputs(&self, text: &str, builder: &SkillBuilder) -> String {
        let substituted = VARIABLE.replace_all(text, |found: &Captures| {
            if let Some(name) = self.input_or_output(&found[1])
                && let Some(value) = builder.contract.inputs.get(name)
                && !value.is_empty()
            {
                return value.clone();
            }
            found[0].to_owned()
        });
        substituted.into_owned()
    }

    /// Rewrites a script to read its variables from `inputs`, so that no value is ever spliced into
    /// its source.
    pub fn script(
        &mut self,
        source: &str,
        builder: &mut SkillBuilder,
    ) -> Result<String, SkipReason> {
        let mut unsupported = None;
        let rewritten = VARIABLE.replace_all(source, |found: &Captures| {
            let value = self.resolve(&found[1], builder);
            let Some(name) = sole_name(&value) else {
                unsupported = Some(found[1].to_owned());
                return String::new();
            };
            format!("inputs.{name}")
        });

        match unsupported {
            Some(variable) => Err(SkipReason::ScriptVariable(variable)),
            None => Ok(rewritten.into_owned()),
        }
    }

    /// Returns what a variable stands for. One that was never set becomes a new, empty input.
    fn resolve(&mut self, variable: &str, builder: &mut SkillBuilder) -> Template {
        if let Some(value) = self.values.get(variable) {
            return value.clone();
        }

        let input = builder.add_input(variable, "");
        self.unset_inputs.push(input.to_string());

        let value = Template::from(input);
        self.set(variable, value.clone());
        value
    }
}

/// Returns the name in a template that is one input or output and nothing else.
fn sole_name(template: &Template) -> Option<&str> {
    match template.parts() {
        [TemplatePart::Value(Expr::Name(name))] => Some(name),
        _ => None,
    }
}
