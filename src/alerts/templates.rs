//! Loads and renders the alert templates: the built-in ones, and the workspace's overrides.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use include_dir::{Dir, include_dir};
use minijinja::Environment;
use minijinja::value::Serde;
use serde_json::{Value, json};

use super::message::Payload;
use crate::diagnostic::{Diagnostic, Source, printable};
use crate::secret::{Scrubbed, scrub};
use crate::template::{document_environment, explain_document_error};

/// The folder of templates, both in this repository and in a workspace.
pub const FOLDER: &str = "alerts/templates";

const EXTENSIONS: [&str; 3] = [".txt", ".html", ".json"];

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/alerts/templates");

/// A set of templates. Each is known by its path, such as `alerts/templates/body.txt`.
#[derive(Debug)]
pub struct Templates {
    environment: Environment<'static>,
}

impl Templates {
    pub fn built_in() -> Self {
        let mut environment = document_environment();
        environment.add_filter("clip", clip);

        for file in BUILT_IN.files() {
            let path = format!("{FOLDER}/{}", file.path().display());
            let text = file.contents_utf8().unwrap_or_default();
            environment
                .add_template_owned(path, text)
                .expect("the built-in templates parse");
        }
        Self { environment }
    }

    /// Loads the workspace's templates. Each overrides the built-in one of the same name.
    pub fn load(root: &Path) -> Result<Self, Diagnostic> {
        let mut templates = Self::built_in();
        let Ok(entries) = fs::read_dir(root.join(FOLDER)) else {
            return Ok(templates);
        };

        for entry in entries.flatten() {
            let path = format!("{FOLDER}/{}", entry.file_name().display());
            if !EXTENSIONS.iter().any(|extension| path.ends_with(extension)) {
                continue;
            }
            let Some(source) = Source::read(root, &path)? else {
                continue;
            };

            let text = source.text[source.body_start()..].replace("\r\n", "\n");
            templates
                .environment
                .add_template_owned(path, text)
                .map_err(explain_document_error)?;
        }
        Ok(templates)
    }

    /// Renders the template with this file name.
    pub fn render(&self, file_name: &str, values: &Value) -> Result<String, Diagnostic> {
        let text = self
            .environment
            .get_template(&format!("{FOLDER}/{file_name}"))
            .and_then(|template| template.render(Serde(values)))
            .map_err(explain_document_error)?;
        Ok(printable(&text))
    }

    /// Returns the path of the template for a webhook format, if there is one.
    pub fn find_format(&self, format: &str) -> Option<String> {
        let candidates = [
            format!("{FOLDER}/{format}.json"),
            format!("{FOLDER}/{format}.txt"),
        ];
        candidates
            .into_iter()
            .find(|path| self.environment.get_template(path).is_ok())
    }

    /// Renders a webhook's payload with the template at `path`.
    ///
    /// The template may `set` a map called `query`, whose entries are added to the webhook's URL.
    pub fn render_payload(&self, path: &str, values: &Value) -> Result<Payload, Diagnostic> {
        let rendered = self
            .environment
            .get_template(path)
            .and_then(|template| template.render_captured(Serde(values)))
            .map_err(explain_document_error)?;

        let body = if path.ends_with(".json") {
            serde_json::from_str(rendered.output())
                .map_err(|error| Diagnostic::new(format!("{path} gives no JSON: {error}")))?
        } else {
            Value::from(rendered.output().trim())
        };

        let parameters: BTreeMap<String, Value> =
            serde_json::from_value(json!(rendered.state().lookup("query"))).unwrap_or_default();
        let mut query = Vec::new();
        for (name, value) in parameters {
            let text = match value {
                Value::Null => continue,
                Value::String(text) => text,
                other => other.to_string(),
            };
            if !text.is_empty() {
                query.push((name, scrub(text)));
            }
        }

        Ok(Payload {
            body: Scrubbed::new(&body),
            query,
            is_page_event: false,
        })
    }
}

/// The `clip` filter, which shortens a text and ends it with an ellipsis.
///
/// The limit is in bytes, so the result fits however a service counts characters.
pub(super) fn clip(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }

    let available = max_bytes.saturating_sub('…'.len_utf8());
    let end = text.floor_char_boundary(available);
    format!("{}…", &text[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_takes_numbers_and_leaves_out_empty_values() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join(FOLDER);
        let template = r#"{% set query = {"priority": 4, "title": "Down", "click": ""} %}Hello"#;
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join("pager.txt"), template).unwrap();

        let templates = Templates::load(root.path()).unwrap();
        let payload = templates
            .render_payload(&format!("{FOLDER}/pager.txt"), &json!({}))
            .unwrap();

        let expected = [
            ("priority".into(), scrub("4")),
            ("title".into(), scrub("Down")),
        ];
        assert_eq!(payload.query, expected);
    }
}
