//! The prompts. A file in the workspace's `healing/prompts/` overrides the built-in one of its name.

use std::path::Path;
use std::sync::Arc;

use minijinja::value::Serde;
use minijinja::{Environment, Value, context};
use serde::Serialize;

use super::{Chat, tools};
use crate::diagnostic::{Diagnostic, Source};
use crate::secret::scrub;
use crate::template::{documents, mistake_in};

macro_rules! built_in {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../../healing/prompts/", $name, ".md")))),*] };
}

/// For each part, what it is always told, and a template of the job at hand.
const BUILT_IN: [(&str, &str); 6] =
    built_in!("doer" "doer-brief" "teacher" "teacher-brief" "reviewer" "reviewer-brief");

#[derive(Clone, Debug)]
pub struct Prompts(Arc<Environment<'static>>);

impl Prompts {
    pub fn load(root: &Path) -> Result<Self, Diagnostic> {
        let mut templates = documents();
        for (name, built_in) in BUILT_IN {
            let text = Source::read(root, &path_of(name))?.map_or(built_in.to_owned(), |own| {
                own.text[own.body_start()..].replace("\r\n", "\n")
            });
            // What a part is always told shows route templates, so it is no template itself.
            let text = if name.ends_with("-brief") {
                text
            } else {
                format!("{{% raw %}}{text}{{% endraw %}}")
            };
            templates
                .add_template_owned(path_of(name), text)
                .map_err(mistake_in)?;
        }
        Ok(Self(Arc::new(templates)))
    }

    /// A fresh chat. The template of the brief has the filter `fenced`, and the fence's name as `fence`.
    pub fn chat(
        &self,
        part: &str,
        brief: &impl Serialize,
        tools: &[&str],
    ) -> Result<Chat, Diagnostic> {
        let mut templates = Environment::clone(&self.0);
        let system = templates
            .get_template(&path_of(part))
            .and_then(|system| system.render(()))
            .map_err(mistake_in)?;
        let mut chat = Chat::new(
            scrub(system),
            tools.iter().map(|name| tools::named(name)).collect(),
        );
        let fence = chat.fence.clone();
        let values = context!(fence => fence.0.clone(), ..Value::from(Serde(brief)));
        templates.add_filter("fenced", move |text: &str| fence.around(text));
        let brief = templates
            .get_template(&path_of(&format!("{part}-brief")))
            .and_then(|brief| brief.render(values));
        chat.say(scrub(brief.map_err(mistake_in)?.trim()));
        Ok(chat)
    }
}

fn path_of(name: &str) -> String {
    format!("healing/prompts/{name}.md")
}
