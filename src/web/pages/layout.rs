//! Adds the values that `layout.html` shows around every page.

use std::convert::Infallible;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::Html;
use serde_json::{Value, json};

use super::render::render;
use crate::web::auth::AccessLevel;
use crate::web::problem::Problem;
use crate::web::state::AppState;

/// An extractor that renders a page for the visitor who has asked for it.
pub struct Layout {
    app: AppState,

    /// Whether to show the buttons and forms that change something.
    may_act: bool,
}

impl FromRequestParts<AppState> for Layout {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, app: &AppState) -> Result<Self, Infallible> {
        Ok(Self {
            app: app.clone(),
            may_act: parts.extensions.get() == Some(&AccessLevel::Act),
        })
    }
}

impl Layout {
    /// Renders a template with `values`, to which it adds `layout` and, in the demo, `demo`.
    pub async fn render(&self, template: &str, mut values: Value) -> Result<Html<String>, Problem> {
        let services = self.app.services();

        let folder_name = services.workspace().root.file_name();
        values["layout"] = json!({
            "workspace": folder_name.map(|name| name.to_string_lossy()),
            "may_act": self.may_act,
        });

        if let Some(demo) = &self.app.demo {
            let buttons = demo.buttons(&services).await?;
            let site_url = demo.site_url();
            values["demo"] = json!({"site_url": site_url, "buttons": buttons});
        }

        render(template, &values).map(Html)
    }
}
