//! Makes names for new skills, inputs, outputs and secrets.

use itertools::Itertools;
use url::Url;

use crate::template;

const MAX_SLUG_BYTES: usize = 60;

/// Returns the words of `text` in lower case, joined by hyphens.
pub fn slug(text: &str) -> String {
    let mut slug = text
        .to_lowercase()
        .split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .join("-");

    slug.truncate(slug.floor_char_boundary(MAX_SLUG_BYTES));
    slug.trim_end_matches('-').to_owned()
}

/// Turns a field's label into the name of an input or an output, such as `e_mail_address`. A label
/// that is already a name with no hyphens is kept.
pub(super) fn value_name(label: &str) -> String {
    let mut name = if template::is_name(label) && !label.contains('-') {
        label.to_owned()
    } else {
        slug(label).replace('-', "_")
    };

    if !template::is_name(&name) {
        name = format!("value_{name}");
    }
    name.trim_end_matches('_').to_owned()
}

/// Returns a secret's name, such as `SHOP_PASSWORD` for the kind `PASSWORD` at `www.shop.co.uk`.
pub(super) fn secret_name(site: Option<&Url>, kind: &str) -> String {
    let prefix = site.and_then(site_name).unwrap_or("site");
    format!("{}_{kind}", prefix.to_uppercase().replace('-', "_"))
}

/// Returns the first label of the site's registered domain, if it can start a name.
fn site_name(site: &Url) -> Option<&str> {
    let registered_domain = psl::domain_str(site.domain()?)?;
    let label = registered_domain.split('.').next()?;
    template::is_name(label).then_some(label)
}

/// Returns the first of `stem`, `stem_2`, `stem_3` and so on that is not taken.
pub(super) fn first_free_name(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = stem.to_owned();
    let mut number = 1;
    while is_taken(&name) {
        number += 1;
        name = format!("{stem}_{number}");
    }
    name
}
