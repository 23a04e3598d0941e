//! A new skill, taken down step by step from a person at a browser or from another tool's recording.

use std::sync::Arc;

use indexmap::IndexMap;
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use super::{Action, Bundle, Route, Sketch, Step};
use crate::http::is_web;
use crate::secret::Vault;
use crate::template::{self, Expr, Part, Template};

/// A shorter one turns up in other words by chance.
const SHORTEST_CONCEALED: usize = 4;
const LONGEST_SLUG: usize = 60;

#[derive(Default)]
pub struct Transcript {
    pub sketch: Sketch,
    pub steps: Vec<Step>,
    /// By the names of their secrets. They are never written.
    pub passwords: IndexMap<String, String>,
    /// With this, no secret takes a name that already has another value.
    pub vault: Arc<Vault>,
    site: Option<Url>,
}

impl Transcript {
    /// The first page gives the site, and later ones the hosts.
    pub fn visit(&mut self, url: &Url) {
        let Some(host) = url.host_str().filter(|_| is_web(url)) else {
            return;
        };
        let site = self.site.get_or_insert_with(|| url.clone());
        self.sketch
            .site
            .get_or_insert_with(|| url.origin().ascii_serialization());
        self.sketch
            .hosts
            .extend((site.host_str() != Some(host)).then(|| host.to_owned()));
        if let Some(written) = url.password() {
            let secret =
                Template::from(self.password(&percent_decode_str(written).decode_utf8_lossy()));
            self.sketch.site = self.sketch.site.take().map(|site| {
                match site.split_once("://").zip(site.rsplit_once('@')) {
                    Some(((scheme, _), (_, host))) => {
                        format!("{scheme}://{}:{secret}@{host}", url.username())
                    }
                    None => site,
                }
            });
        }
    }

    /// With its secret in place of each password.
    pub fn conceal(&self, text: &str) -> String {
        let long = self
            .passwords
            .iter()
            .filter(|(_, password)| password.len() >= SHORTEST_CONCEALED);
        long.fold(text.to_owned(), |text, (name, password)| {
            text.replace(password, &format!("{{{{ secret.{name} }}}}"))
        })
    }

    /// As a path if it is on the site, and never with credentials.
    pub fn local(&self, url: &Url) -> String {
        let path = &url[Position::BeforePath..];
        match self
            .site
            .as_ref()
            .is_some_and(|site| site.origin() == url.origin())
            && !path.starts_with("//")
        {
            true => path.to_owned(),
            false => url.origin().ascii_serialization() + path,
        }
    }

    pub fn open(&mut self, url: &Url) -> Result<(), &'static str> {
        if !is_web(url) {
            return Err("it is not a web address");
        }
        self.visit(url);
        let address = match url.password() {
            None => Template::literal(&self.local(url)),
            Some(password) => {
                let text = |span: &str| Part::Text(span.to_owned());
                let (before, after) = (
                    &url[..Position::BeforePassword],
                    &url[Position::AfterPassword..],
                );
                [
                    text(before),
                    Part::Value(self.password(&percent_decode_str(password).decode_utf8_lossy())),
                    text(after),
                ]
                .into_iter()
                .collect()
            }
        };
        self.steps.push(Action::Open(address).into());
        Ok(())
    }

    /// The same password is the same secret. It is named after the site, so that skills of one site share it.
    pub fn password(&mut self, value: &str) -> Expr {
        if let Some((name, _)) = self.passwords.iter().find(|(_, known)| *known == value) {
            return Expr::Secret(name.clone());
        }
        let name = self.secret("PASSWORD", Some(value));
        self.passwords.insert(name.clone(), value.to_owned());
        Expr::Secret(name)
    }

    /// Declares one more secret, such as `SHOP_PASSWORD`.
    pub fn secret(&mut self, kind: &str, value: Option<&str>) -> String {
        let domain = self
            .site
            .as_ref()
            .and_then(Url::domain)
            .and_then(psl::domain_str);
        let owner = domain
            .and_then(|domain| domain.split('.').next())
            .filter(|name| template::is_name(name));
        let stem = format!(
            "{}_{kind}",
            owner.unwrap_or("site").to_uppercase().replace('-', "_")
        );
        let name = unused(&stem, |name| {
            let has_another_value = self
                .vault
                .secret(name)
                .ok()
                .zip(value)
                .is_some_and(|(set, own)| set.expose() != own);
            has_another_value || self.sketch.secrets.iter().any(|taken| taken == name)
        });
        self.sketch.secrets.push(name.clone());
        name
    }

    pub fn input(&mut self, label: &str, value: &str) -> Expr {
        let name = self.new_name(label);
        self.sketch.inputs.insert(name.clone(), value.to_owned());
        Expr::Name(name)
    }

    /// For an input or an output. A label that is a free name already is kept as it is.
    pub fn new_name(&self, label: &str) -> String {
        let stem = match template::is_name(label) && !label.contains('-') {
            true => label.to_owned(),
            false => slug(label).replace('-', "_"),
        };
        let stem = if template::is_name(&stem) {
            stem
        } else {
            format!("value_{stem}")
        };
        unused(stem.trim_end_matches('_'), |name| {
            template::RESERVED.contains(&name)
                || !template::is_name(name)
                || self.sketch.inputs.contains_key(name)
                || self
                    .steps
                    .iter()
                    .any(|step| step.action.outputs().contains(&name))
        })
    }

    /// Expects what a check will read. With anything to expect, the contract is then no draft.
    pub fn settle(&mut self) {
        let checked = self.steps.iter().take_while(|step| !step.irreversible);
        self.sketch.outputs = checked
            .flat_map(|step| step.action.outputs())
            .map(String::from)
            .collect();
        self.sketch.is_settled = !self.sketch.see.is_empty() || !self.sketch.outputs.is_empty();
    }

    pub fn bundle(&self) -> Bundle {
        let mut bundle = Bundle::default();
        bundle.add("check.yaml", self.sketch.text());
        bundle.add("route.yaml", Route::text_of(&self.steps));
        bundle
    }
}

/// Its words in lower case, joined by hyphens.
pub fn slug(text: &str) -> String {
    let lower = text.to_lowercase();
    let words: Vec<&str> = lower
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let joined = words.join("-");
    joined[..joined.floor_char_boundary(LONGEST_SLUG)]
        .trim_end_matches('-')
        .to_owned()
}

fn unused(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut names =
        std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}_{number}")));
    names
        .find(|name| !is_taken(name))
        .expect("there is always another number")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_local_and_passwords_are_never_written() {
        let mut transcript = Transcript::default();
        for address in [
            "https://www.my-shop.co.uk/a?b",
            "https://ada:hunter2@sso.test/in",
            "https://www.my-shop.co.uk//c",
        ] {
            transcript.open(&address.parse().unwrap()).unwrap();
        }
        assert!(
            transcript
                .open(&"chrome://newtab".parse().unwrap())
                .is_err()
        );
        assert_eq!(
            transcript.password("hunter2").to_string(),
            "secret.MY_SHOP_PASSWORD"
        );
        assert_eq!(
            transcript.password("other").to_string(),
            "secret.MY_SHOP_PASSWORD_2"
        );
        let steps: Vec<String> = transcript.steps.iter().map(Step::describe).collect();
        let second = "open: https://ada:{{ secret.MY_SHOP_PASSWORD }}@sso.test/in";
        assert_eq!(
            steps,
            ["open: /a?b", second, "open: https://www.my-shop.co.uk//c"]
        );
        assert_eq!(Vec::from_iter(&transcript.sketch.hosts), ["sso.test"]);
        assert!(
            transcript
                .bundle()
                .0
                .values()
                .all(|text| !String::from_utf8_lossy(text).contains("hunter2"))
        );
    }

    #[test]
    fn a_password_in_the_site_is_a_secret_of_its_own() {
        let (mut transcript, site) = (Transcript::default(), "https://ada:p%40ss@shop.test/app");
        Arc::make_mut(&mut transcript.vault).suggest("SHOP_PASSWORD", "of another account");
        transcript.sketch.site = Some(site.into());
        transcript.visit(&site.parse().unwrap());
        assert_eq!(
            transcript.sketch.site.as_deref(),
            Some("https://ada:{{ secret.SHOP_PASSWORD_2 }}@shop.test/app")
        );
        assert_eq!(
            transcript.conceal("Type p@ss."),
            "Type {{ secret.SHOP_PASSWORD_2 }}."
        );
    }

    #[test]
    fn every_label_gives_a_name_of_its_own() {
        let mut transcript = Transcript::default();
        let names = [
            "E-mail address:",
            "e mail address",
            "run",
            "2nd",
            "",
            "_",
            "myVar",
        ]
        .map(|label| transcript.input(label, "").to_string());
        assert_eq!(
            names,
            [
                "e_mail_address",
                "e_mail_address_2",
                "run_2",
                "value_2nd",
                "value",
                "_2",
                "myVar"
            ]
        );
    }
}
