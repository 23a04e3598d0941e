//! Decides which fields the doer may type a secret into.

use crate::browser::Element;
use crate::locator::similarity::split_words;
use crate::template::{Expr, Template};

/// Returns whether a field is meant for the secret in `value`.
///
/// A secret may go into a password field, into a field that is named like it, or into another field
/// of a sign-in form. A one-time code may go into any `<input>`.
pub(super) fn is_meant_for(field: &Element, value: &Template) -> bool {
    if field.attribute("type") == "password" {
        return true;
    }
    if field.tag != "input" {
        return false;
    }

    value.expressions().all(|expr| match expr {
        Expr::Totp(_) => true,
        Expr::Secret(name) | Expr::Name(name) => suits_secret(field, name),
        _ => false,
    })
}

/// Returns whether a field that is not a password field suits the secret of this name.
fn suits_secret(field: &Element, secret_name: &str) -> bool {
    // The last word says what the secret is, as `key` does in `SHOP_API_KEY`.
    let secret_kind = split_words(secret_name).pop().unwrap_or_default();

    let labels = [
        &field.name,
        field.attribute("name"),
        field.attribute("autocomplete"),
    ];
    if labels.join(" ").to_lowercase().contains(&secret_kind) {
        return true;
    }
    is_in_sign_in_form(field) && !secret_kind.contains("pass")
}

fn is_in_sign_in_form(field: &Element) -> bool {
    let Some(form) = &field.form else {
        return false;
    };
    form.fields
        .iter()
        .any(|name| name.to_lowercase().contains("pass"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::browser::Form;

    /// Returns a field in a form that also has a field named `sibling`.
    fn field(tag: &str, input_type: &str, name: &str, sibling: &str) -> Element {
        Element {
            tag: tag.into(),
            name: name.into(),
            attributes: [("type".to_owned(), input_type.to_owned())].into(),
            form: Some(Form {
                fields: vec![sibling.into()],
                ..Form::default()
            }),
            ..Element::default()
        }
    }

    fn accepts(field: &Element, secret: &str) -> bool {
        is_meant_for(field, &format!("{{{{ {secret} }}}}").parse().unwrap())
    }

    #[test]
    fn a_secret_goes_only_into_a_field_that_is_meant_for_it() {
        let password = field("input", "password", "Anything", "");
        let sign_in_email = field("input", "text", "Email", "password");
        let api_key = field("input", "text", "Your API key", "");
        let code = field("input", "text", "Code", "");
        let search = field("input", "search", "Search the shop", "q");
        let comment = field("textarea", "", "Comment with your password", "");

        assert!(accepts(&password, "secret.SHOP_PASSWORD"));
        assert!(accepts(&sign_in_email, "secret.SHOP_USER"));
        assert!(accepts(&api_key, "secret.API_KEY"));
        assert!(accepts(&code, "totp(secret.SEED)"));

        assert!(!accepts(&sign_in_email, "secret.SHOP_PASSWORD"));
        assert!(!accepts(&search, "secret.SHOP_PASSWORD"));
        assert!(!accepts(&comment, "secret.SHOP_PASSWORD"));
    }
}
