//! The prompts of the chooser, the doer, the teacher and the reviewer.
//!
//! Each role has a system prompt, such as `doer.md`, and a template for the job at hand, such as
//! `doer-brief.md`. A file in the workspace's `healing/prompts/` overrides the built-in one of the
//! same name.

use std::path::Path;
use std::sync::Arc;

use minijinja::value::Serde;
use minijinja::{Environment, Value, context};
use serde::Serialize;

use super::chat::Chat;
use super::tools;
use crate::diagnostic::{Diagnostic, Source};
use crate::secret::scrub;
use crate::template::{document_environment, explain_document_error};

/// Pairs a prompt's name with its built-in text.
macro_rules! built_in {
    ($name:literal) => {
        (
            $name,
            include_str!(concat!("../../healing/prompts/", $name, ".md")),
        )
    };
}

const BUILT_IN: [(&str, &str); 8] = [
    built_in!("chooser"),
    built_in!("chooser-brief"),
    built_in!("doer"),
    built_in!("doer-brief"),
    built_in!("teacher"),
    built_in!("teacher-brief"),
    built_in!("reviewer"),
    built_in!("reviewer-brief"),
];

const BRIEF_SUFFIX: &str = "-brief";

/// The prompts of one workspace, compiled.
#[derive(Clone, Debug)]
pub struct Prompts(Arc<Environment<'static>>);

impl Prompts {
    /// Loads the built-in prompts, and the overrides of the workspace at `root`.
    pub fn load(root: &Path) -> Result<Self, Diagnostic> {
        let mut templates = document_environment();
        for (name, built_in) in BUILT_IN {
            let mut text = match Source::read(root, &path_of(name))? {
                Some(file) => file.text[file.body_start()..].replace("\r\n", "\n"),
                None => built_in.to_owned(),
            };

            // A system prompt shows examples of route templates, which must not be evaluated.
            if !name.ends_with(BRIEF_SUFFIX) {
                text = format!("{{% raw %}}{text}{{% endraw %}}");
            }
            templates
                .add_template_owned(path_of(name), text)
                .map_err(explain_document_error)?;
        }
        Ok(Self(Arc::new(templates)))
    }

    /// Starts a chat with a role's system prompt, and its brief as the first message.
    ///
    /// Besides the fields of `brief`, the brief's template has the filter `fenced`, and the name of
    /// the chat's fence as `fence`.
    pub fn start_chat(
        &self,
        role: &str,
        brief: &impl Serialize,
        tool_names: &[&str],
    ) -> Result<Chat, Diagnostic> {
        let mut templates = Environment::clone(&self.0);
        let system_prompt = templates
            .get_template(&path_of(role))
            .and_then(|template| template.render(()))
            .map_err(explain_document_error)?;
        let tools = tool_names.iter().copied().map(tools::built_in).collect();
        let mut chat = Chat::new(scrub(system_prompt), tools);

        let fence = chat.fence.clone();
        let values = context!(fence => fence.name.clone(), ..Value::from(Serde(brief)));
        templates.add_filter("fenced", move |text: &str| fence.wrap(text));
        let first_message = templates
            .get_template(&path_of(&format!("{role}{BRIEF_SUFFIX}")))
            .and_then(|template| template.render(values))
            .map_err(explain_document_error)?;

        chat.add_user_message(scrub(first_message.trim()));
        Ok(chat)
    }
}

fn path_of(name: &str) -> String {
    format!("healing/prompts/{name}.md")
}
