//! Renders the templates that are built into the program.

use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};
use serde_json::Value;

use super::filters;
use crate::secret::Scrubbed;
use crate::template::document_environment;
use crate::web::problem::Problem;

static TEMPLATE_FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/web/pages/templates");

static TEMPLATES: LazyLock<Environment<'static>> = LazyLock::new(load_templates);

/// Renders a template. Secrets are scrubbed from the values, and the template escapes them as HTML.
pub fn render(template_name: &str, values: &Value) -> Result<String, Problem> {
    let values = Scrubbed::new(values);
    TEMPLATES
        .get_template(template_name)
        .and_then(|template| template.render(Serde(&values)))
        .map_err(|error| Problem::internal(format!("a page of ours has a bug: {error}")))
}

fn load_templates() -> Environment<'static> {
    let mut templates = document_environment();
    templates.set_auto_escape_callback(|_| AutoEscape::Html);
    filters::register(&mut templates);

    for file in TEMPLATE_FILES.files() {
        let name = file.path().to_str().unwrap_or_default();
        let source = file.contents_utf8().unwrap_or_default();
        templates
            .add_template(name, source)
            .expect("the built-in templates parse");
    }
    templates
}
