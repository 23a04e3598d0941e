//! Recognises the steps that enter a password or a one-time code.

use crate::browser::Element;
use crate::locator::control_words::names_a_password;
use crate::secret::is_credential_name;
use crate::skills::{Action, Step};
use crate::template::{Expr, Scope, Template};

/// What a step enters in order to sign in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Credential {
    Password,
    OneTimeCode,
}

/// Returns the kind of credential that a step enters, if any. `element` is the step's element.
pub fn credential_in(step: &Step, element: Option<&Element>, scope: &Scope) -> Option<Credential> {
    let templates = templates_outside_headers(&step.action);
    let has_code = templates
        .iter()
        .flat_map(Template::expressions)
        .any(|value| matches!(value, Expr::Totp(_)));
    if has_code {
        return Some(Credential::OneTimeCode);
    }

    let signs_in = match &step.action {
        // Any other secret in a request is an API key, which goes with every request.
        Action::Request(request) => {
            sends_password(step) || request.read.keys().any(|name| is_credential_name(name))
        }
        _ => templates
            .iter()
            .any(|template| scope.holds_secret(template)),
    };
    if signs_in || element.is_some_and(is_current_password_field) {
        return Some(Credential::Password);
    }
    None
}

/// Returns whether a step sends a secret that is called a password, by its name or its field's.
pub fn sends_password(step: &Step) -> bool {
    let has_secret = templates_outside_headers(&step.action)
        .iter()
        .any(|template| template.secrets().next().is_some());
    has_secret && names_a_password(&step.describe())
}

/// Returns whether a field asks for an existing password, and not for a new one.
pub fn is_current_password_field(field: &Element) -> bool {
    field.attribute("type") == "password" && field.attribute("autocomplete") != "new-password"
}

/// Returns the templates that say what an action is about. Headers say only who sends a request.
pub fn templates_outside_headers(action: &Action) -> Vec<Template> {
    let mut templates = action.templates();
    if let Action::Request(request) = action {
        templates.retain(|template| !request.headers.values().any(|header| header == template));
    }
    templates
}
