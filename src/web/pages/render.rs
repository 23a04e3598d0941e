//! From values to a page. They are scrubbed, and the templates escape them.

use std::sync::LazyLock;

use axum::http::StatusCode;
use include_dir::{Dir, include_dir};
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};
use serde_json::Value;

use super::filters;
use crate::secret::Scrubbed;
use crate::template::documents;
use crate::web::problem::Problem;

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/web/pages/templates");

static TEMPLATES: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut templates = documents();
    templates.set_auto_escape_callback(|_| AutoEscape::Html);
    filters::add_to(&mut templates);
    for file in FILES.files() {
        let (name, text) = (
            file.path().to_str().unwrap_or_default(),
            file.contents_utf8().unwrap_or_default(),
        );
        templates
            .add_template(name, text)
            .expect("the built-in templates parse");
    }
    templates
});

pub fn render(name: &str, values: &Value) -> Result<String, Problem> {
    let page = TEMPLATES
        .get_template(name)
        .and_then(|template| template.render(Serde(&Scrubbed::new(values))));
    page.map_err(|error| {
        Problem::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            format!("a page of ours has a bug: {error}"),
        )
    })
}
