//! Adds the values that `layout.html` shows around every page.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::Html;
use serde_json::{Value, json};

use super::render::render;
use crate::web::auth::AccessLevel;
use crate::web::environment::InEnvironment;
use crate::web::problem::Problem;
use crate::web::state::AppState;

/// An extractor that renders a page for the visitor who has asked for it.
pub struct Layout {
    app: AppState,

    /// Whether to show the buttons and forms that change something.
    may_act: bool,
}

impl FromRequestParts<AppState> for Layout {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &AppState) -> Result<Self, Problem> {
        let InEnvironment(app) = InEnvironment::from_request_parts(parts, app).await?;
        Ok(Self {
            app,
            may_act: parts.extensions.get() == Some(&AccessLevel::Act),
        })
    }
}

impl Layout {
    /// Shows the page as part of another environment than the request names.
    pub fn in_environment(self, name: Option<String>) -> Result<Self, Problem> {
        Ok(Self {
            app: self.app.in_environment(name)?,
            ..self
        })
    }

    /// Renders a template with `values`, to which it adds `layout`, `env_query` and, in the demo, `demo`.
    pub async fn render(&self, template: &str, mut values: Value) -> Result<Html<String>, Problem> {
        let services = self.app.services();

        let workspace = services.workspace();

        let folder_name = workspace.root.file_name();
        values["layout"] = json!({
            "workspace": folder_name.map(|name| name.to_string_lossy()),
            "may_act": self.may_act,
            "environments": workspace.environment_names(),
            "environment": workspace.environment(),
        });

        // A link to another page ends with this, so that it stays in the environment.
        let query = workspace.environment().map(|name| format!("?env={name}"));
        values["env_query"] = json!(query.unwrap_or_default());

        if let Some(demo) = &self.app.demo {
            let buttons = demo.buttons(&services).await?;
            let site_url = demo.site_url();
            values["demo"] = json!({"site_url": site_url, "buttons": buttons});
        }

        render(template, &values).map(Html)
    }
}
